"""Seals and proofs, archived namespaces and pruned runs."""

import json

import pytest
from playwright.async_api import expect

import statelayer
from statelayer.model.seals import new_key
from tests.console.using import follow, is_accessible, press, search, shows, visit
from tests.rig.working import nodes, only_run, working

KEY = new_key("example.com/<b>log")


@pytest.fixture
async def state(sqlite_url):
    async with statelayer.connect(sqlite_url, seal_key=KEY.secret_text()) as connected:
        yield connected


@pytest.fixture
async def old_run(state):
    async with working(state, nodes(statelayer.App(), "w", "/tasks/*/go", {"id": "n"})):
        await state.write("/tasks/old/go", 1)
    state.engine.clock.shift += 7200 * 10**6
    return await only_run(state)


async def downloaded(page, button):
    async with page.expect_download() as download:
        await press(page, button)
    return (await (await download.value).path()).read_text(encoding="utf-8")


async def test_a_proof_and_the_latest_seal_are_downloaded_once_there_is_a_seal(state, browse):
    event = await state.write("/tasks/T/settlement", [12345678901234567890123, 1.0])
    async with browse(allowed=["404", "409"], viewport={"width": 390, "height": 860}) as page:
        await visit(page, f"event?id={event.id}")
        await press(page, "Download proof")
        await shows(page, "no seal yet", within="aside")
        await visit(page, "task?namespace=/tasks/T")
        await press(page, "Latest seal")
        await shows(page, "no seal yet")

        seal = await state.sign_seal()
        await press(page, "Latest seal")
        await shows(page, "example.com/<b>log", "covers the first 1 event")
        await is_accessible(page)
        assert await downloaded(page, "Download seal") == seal
        await visit(page, f"event?id={event.id}")
        proof = json.loads(await downloaded(page, "Download proof"))
    assert repr(statelayer.verify_proof(proof, str(KEY.verifier)).value) == repr(event.value)


async def test_an_archived_namespace_never_looks_empty(state, old_run, browse, tmp_path):
    [archive] = await state.archive("/tasks/*", idle="1h", to=str(tmp_path / "old"))
    async with browse(allowed=["410"], viewport={"width": 390, "height": 860}) as page:
        for link in ("", "runs", "search?q=/tasks/*/go"):
            await visit(page, link, "1 archived namespace may hold more")
            await expect(page.locator(".empty")).to_have_count(0)
        await visit(page, "inbox", "No run is waiting")
        await state.write("/tasks/new/note", 1)
        await visit(page, "search?q=/tasks/**", "/tasks/new", "1 archived namespace may hold more")
        await follow(page, "See the namespaces")
        await expect(page.get_by_role("row").filter(has_text="archived")).to_contain_text(["/tasks/old"])
        await is_accessible(page)
        await follow(page, "/tasks/old")
        await shows(page, "is archived", archive.file)
        await is_accessible(page)
        for link in ("fact?path=/tasks/old/go", f"event?id={old_run.event_id}", f"run?id={old_run.id}"):
            await visit(page, link, "is archived", archive.file)
        for text in ("old", old_run.event_id, old_run.id):
            await visit(page, f"search?q={text}", "is archived")
        await state.restore("/tasks/old")
        await search(page, "old", "/tasks/old")
        await shows(page, "go", "live")


async def test_a_pruned_run_says_so(state, old_run, page):
    await state.prune(before="1h")
    await visit(page, "runs", "pruned")
    await follow(page, "w")
    await shows(page, "This run was pruned")
    await expect(page.locator("main")).not_to_contain_text("recorded no step")
