"""What a scrape says when the database is down, hangs or is slow, or when the process itself is in trouble."""

import asyncio
import socket
from contextlib import closing

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

import statelayer
from statelayer.metrics import Metrics
from statelayer.testing import Scratch
from statelayer_api import create_app
from statelayer_cli.metrics_port import serving_metrics
from tests.rig import outages
from tests.rig.postgres import free_port
from tests.rig.processes import Processes, eventually
from tests.rig.proxy import Proxy

UP = "statelayer_database_up"


def totals(reply):
    """The sum of each metric's samples, by its name."""
    assert reply.status_code == 200, reply.text
    return {it.name: sum(sample.value for sample in it.samples) for it in text_string_to_metric_families(reply.text)}


def scrape(port, **query):
    """What the port gives, or nothing if it is not open yet."""
    try:
        return totals(httpx.get(f"http://127.0.0.1:{port}/metrics", params=query, trust_env=False, timeout=30))
    except httpx.ConnectError:
        return {}


@pytest.fixture
def processes(sqlite_url, tmp_path):
    with closing(Processes(sqlite_url, tmp_path)) as started:
        yield started


@pytest.mark.plain_postgres
@pytest.mark.parametrize("outage", ["refuses", "hangs"])
async def test_both_routes_report_a_lost_database_and_its_return(postgres_url, outage):
    port = free_port()
    # The database's own timeout is beyond the client's, so no reply can have waited for it.
    async with Proxy(postgres_url) as proxy, statelayer.connect(proxy.url, database_timeout_seconds=120) as state:
        app, key = create_app(state), (await state.create_key("prometheus", admin=True)).key
        api = httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://127.0.0.1")

        async def both():
            keyed = api.get("/metrics", headers={"authorization": f"Bearer {key}"})
            reply, keyless = await asyncio.gather(asyncio.wait_for(keyed, 30), asyncio.to_thread(scrape, port))
            return totals(reply), keyless

        async def until_well():
            while not all(it.get(UP) and "statelayer_workers" in it for it in await both()):
                await asyncio.sleep(0.02)

        async with api, serving_metrics(app.state.metrics, "127.0.0.1", port):
            await until_well()
            with socket.create_server(("127.0.0.1", 0)) as silent:
                database = proxy.target
                elsewhere = silent.getsockname()[1] if outage == "hangs" else free_port()
                proxy.target = database._replace(netloc=f"127.0.0.1:{elsewhere}")
                proxy.cut()
                state.engine.keyring.forget()
                keyed, keyless = await both()
                assert keyed == {UP: 0}
                assert keyless[UP] == 0 and "statelayer_commits" in keyless and "statelayer_workers" not in keyless
                assert (await api.get("/metrics")).status_code == 401
                proxy.target = database
            state.engine.keyring.forget()
            await until_well()


async def test_a_slow_count_is_no_outage_and_its_figures_reach_a_later_scrape(sqlite_url, monkeypatch):
    async with statelayer.connect(sqlite_url) as state:
        metrics, may_answer, status = Metrics(state), asyncio.Event(), state.status

        async def slow_status():
            await may_answer.wait()
            return await status()

        monkeypatch.setattr(state, "status", slow_status)
        await metrics.refresh()
        assert metrics.registry.get_sample_value(UP) is None
        may_answer.set()
        await metrics.refresh()
        assert [metrics.registry.get_sample_value(it) for it in (UP, "statelayer_workers")] == [1, 0]


async def test_a_process_that_saw_no_run_end_reports_those_of_the_last_ten_minutes(state):
    async def recent_failures():
        await (metrics := Metrics(state)).refresh()
        assert metrics.registry.get_sample_value("statelayer_runs_ended_total", {"status": "failed"}) == 0
        return metrics.registry.get_sample_value("statelayer_recent_runs", {"status": "failed"})

    await outages.define(state, "shop")
    await outages.failing(state, "shop", 2)
    await Scratch(state).advance(400)
    assert await recent_failures() == 2
    await Scratch(state).advance(200)
    assert await recent_failures() == 0


def test_the_port_of_serve_has_the_requests_too_and_still_answers_while_a_handler_blocks(processes):
    port = free_port()
    server = processes.serve("--app", "tests.deploy.troubled:app", "--metrics-port", port)
    assert eventually(lambda: scrape(port, **{"name[]": UP}) == {UP: 1})
    assert scrape(port)["statelayer_http_request_seconds"] > 0
    assert processes.run("write", "/tasks/T/block", "1").returncode == 0
    eventually((processes.folder / "blocked").exists)
    blocked = scrape(port)
    assert "statelayer_commits" in blocked and UP not in blocked
    (processes.folder / "mended").touch()
    assert eventually(lambda: scrape(port).get(UP)) == 1
    server.terminate()
    assert server.wait(60) == 0


def test_a_metrics_port_that_is_taken_is_named(processes):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        refused = processes.run("serve", "--port", 0, "--no-worker", "--metrics-port", port)
    assert refused.returncode == 1 and f"127.0.0.1:{port}" in refused.stderr and "--metrics-port" in refused.stderr
