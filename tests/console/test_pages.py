"""Every page, at both widths and in both schemes."""

import asyncio
import re

import httpx
import pytest

from tests.console.using import is_accessible, visit
from tests.rig.processes import COMMAND
from tests.rig.working import only_run


@pytest.mark.parametrize(("width", "scheme"), [(1366, "light"), (390, "dark")])
async def test_axe_finds_nothing_serious_and_no_page_is_wider_than_the_screen(staged, state, browse, width, scheme):
    run, task = await only_run(state, status="failed"), "task?namespace=/tasks/disputed"
    links = [f"{task}&tab={tab}" for tab in ("facts", "timeline", "causation", "trajectory", "runs")]
    links += [f"event?id={run.event_id}", f"run?id={run.id}", "fact?path=/tasks/disputed/deliveries/R1"]
    links += ["", "search?q=/tasks/*/escrow", "runs", "inbox", "rules", "rule?id=on-quote", "health", "erase"]
    async with browse(viewport={"width": width, "height": 860}, color_scheme=scheme) as page:
        for link in links:
            await visit(page, link)
            await is_accessible(page)


async def test_the_demo_serves_the_console_under_a_strict_policy():
    demo = await asyncio.create_subprocess_exec(COMMAND, "demo", "--serve", "--port", "0", stdout=-1)
    try:
        address = re.search(r"http\S+", (await demo.stdout.readline()).decode())[0]
        async with httpx.AsyncClient(base_url=address, trust_env=False) as http:
            page, tasks = await http.get("/"), await http.get("/v1/namespaces?pattern=/tasks/*")
            again = await http.get("/", headers={"If-None-Match": page.headers["etag"]})
    finally:
        demo.terminate()
    policy = page.headers["content-security-policy"]
    assert "default-src 'none'" in policy and "trusted-types 'none'" in policy and "unsafe" not in policy
    assert (len(tasks.json()["items"]), again.status_code, await demo.wait()) == (5, 304, 0)
