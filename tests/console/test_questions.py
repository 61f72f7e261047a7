"""Answering and retrying runs in the console, while others act on them too."""

from playwright.async_api import expect

import statelayer
from statelayer.model.access import Caller
from tests.console.using import press, shows, visit
from tests.rig.working import nodes, only_run, working

ASKS = [
    {"id": "accept", "ask": {"prompt": {"question": "Accept the delivery?", "options": ["yes"]}, "timeoutSeconds": 60}},
    {"id": "release", "ask": {"prompt": {"question": "Release the escrow?", "options": ["yes"]}}},
]


async def test_a_form_that_was_left_open_does_not_answer_the_next_question(state, browse):
    hostile = "<img src=x onerror=alert(1)>"
    async with working(state, nodes(statelayer.App(), "w", "/tasks/*/go", *ASKS)) as scratch, browse(["409"]) as page:
        await state.write("/tasks/T/go", 1)
        await scratch.run_until_idle()
        await visit(page, "inbox", "Accept the delivery?", "Answer by")
        await state.acting_as(Caller(hostile, admin=True)).resume((await only_run(state)).id, "no")
        await scratch.run_until_idle()
        await press(page, "yes")
        await shows(page, "Stale question", f"answered by '{hostile}'")
        await expect(page.locator("main img")).to_have_count(0)
    assert (await only_run(state)).prompt["question"] == "Release the escrow?"


async def test_a_runs_page_moves_on_to_the_next_question(state, page):
    async with working(state, nodes(statelayer.App(), "w", "/tasks/*/go", *ASKS)) as scratch:
        await state.write("/tasks/T/go", 1)
        await scratch.run_until_idle()
        run = await only_run(state)
        await visit(page, f"run?id={run.id}", "Accept the delivery?")
        await state.resume(run.id, "no")
        await shows(page, "Release the escrow?")
        await press(page, "yes")
        await shows(page, "completed", within=".heading")


async def test_a_retry_out_of_order_shows_its_warning(state, page):
    app = statelayer.App()
    app.subscribe("s", "/tasks/*/go", workflow="w", order_by="path")

    @app.workflow("w")
    async def copy(run):
        if (run.event.value, run.attempt) == ("older", 1):
            raise statelayer.BusinessError("down")

    async with working(state, app) as scratch:
        for value in ("older", "newer"):
            await state.write("/tasks/T/go", value)
        await scratch.run_until_idle()
        await visit(page, f"run?id={(await only_run(state, status='failed')).id}")
        await press(page, "Retry")
        await shows(page, "completed", within=".heading")
        await shows(page, "older data over newer")
