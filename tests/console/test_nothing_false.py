"""What is erased, hidden, blank or still loading is never shown as something else."""

import asyncio

from playwright.async_api import expect

import statelayer
from tests.console.using import is_accessible, press, shows, use_key, visit
from tests.rig.working import nodes, only_run, working

PHONE = {"width": 390, "height": 860}
AS_AN_OLDER_BROWSER = """() => {
  const { parse } = JSON;
  JSON.parse = (text, reviver) => parse(text, reviver && ((name, value) => reviver(name, value)));
  delete JSON.rawJSON;
  delete JSON.isRawJSON;
}"""


async def test_a_trajectory_tells_an_erased_value_from_null(state, browse):
    secrets = [f"/tasks/T/{name}" for name in ("steps/a", "steps/a/decision", "batches/b")]
    for path in secrets:
        await state.write(path, "secret")
    await state.write("/tasks/T/steps/empty", None)
    await state.write("/tasks/T/steps/wordy", {"status": "z" * 400})
    async with browse(viewport=PHONE) as page:
        await visit(page, "task?namespace=/tasks/T&tab=trajectory", "secret")
        await is_accessible(page)
        for path in secrets:
            await state.redact(path, reason="asked")
        await expect(page.get_by_text("Erased", exact=True)).to_have_count(3)
        await expect(page.get_by_text("null", exact=True)).to_have_count(1)


async def test_blank_and_look_alike_options_are_told_apart_and_an_answer_of_null_is_shown(state, page):
    app = statelayer.App()
    app.subscribe("s", "/tasks/*/go", workflow="w")

    @app.workflow("w")
    async def choose(run):
        await run.ask({"question": " ", "options": ["", 0, "0", None]})

    async with working(state, app) as scratch:
        await state.write("/tasks/T/go", 1)
        await scratch.run_until_idle()
        await visit(page, f"run?id={(await only_run(state)).id}", "This question has no text.")
        await expect(page.locator(".asked .actions button")).to_have_text(['""', "0", '"0"', "null"])
        await is_accessible(page)
        await press(page, "null")
        await shows(page, "The run completed")
        given = page.locator("section:has(> h2:text-is('What people did')) td:last-child")
        await expect(given).to_have_text("null")


async def test_what_a_key_may_not_read_is_not_said_to_be_absent(state, browse):
    app = statelayer.App()
    app.subscribe("s", "/tasks/*/go", workflow="w")

    @app.workflow("w")
    async def settle(run):
        run.write("/tasks/T/steps/settle", 1)

    async with working(state, app) as scratch:
        await state.write("/tasks/T/go", 1)
        await state.write("/tasks/secret/go", 1)
        await scratch.run_until_idle()
    hidden = await only_run(state, namespace="/tasks/secret")
    await state.create_key("ops", admin=True)
    key = await state.create_key("clerk", read=["/tasks/T/go"])
    async with browse(allowed=["404"]) as page:
        await use_key(page, key)
        await shows(page, "clerk", within="#viewer")
        await visit(page, "task?namespace=/tasks/T&tab=causation", "no write is drawn")
        await visit(page, "task?namespace=/tasks/T&tab=trajectory", "no trajectory that you may read")
        await visit(page, "runs?namespace=/tasks/secret", "No run that you may read matches")
        await visit(page, f"run?id={hidden.id}", "no run that you may read")
        await visit(page, "fact?path=/tasks/T/go", "Latest")
        await expect(page.get_by_role("button", name="Verify")).to_have_count(0)


async def test_an_events_graph_does_not_say_that_a_run_beside_it_wrote_nothing(state, page):
    app = statelayer.App()
    app.subscribe("pay", "/tasks/*/go", workflow="w")
    app.subscribe("ship", "/tasks/*/go", workflow="w")

    @app.workflow("w")
    async def note(run):
        run.write(f"/tasks/T/notes/{run.id}", 1)

    async with working(state, app) as scratch:
        await state.write("/tasks/T/go", 1)
        await scratch.run_until_idle()
    one, _other = await state.facts("/tasks/T/notes/*")
    await visit(page, f"event?id={one.id}", "no write is drawn")
    await expect(page.locator("main")).not_to_contain_text("wrote nothing")


async def test_the_present_does_not_pass_for_an_earlier_seq_while_that_loads(state, page):
    may_answer = asyncio.Event()

    async def hold(route):
        await may_answer.wait()
        await route.continue_()

    for value in ("offered", "released"):
        await state.write("/tasks/T/escrow", value)
    await visit(page, "task?namespace=/tasks/T", "released")
    await page.route(lambda url: "asOfSeq" in url, hold)
    await page.get_by_label("Go to seq").fill("1")
    await press(page, "Go")
    await shows(page, "how it stood at seq 1", "released")
    label = await page.locator(".part[aria-busy]").evaluate("(it) => getComputedStyle(it, '::before').content")
    assert "still the previous view" in label
    may_answer.set()
    await shows(page, "offered")


async def test_a_browser_that_would_round_a_number_neither_shows_nor_sends_it(state, page):
    await state.write("/tasks/T/escrow", {"cents": 2**53 + 1})
    ask = {"id": "amount", "ask": {"prompt": "How many cents?"}}
    async with working(state, nodes(statelayer.App(), "w", "/tasks/*/go", ask)):
        await state.write("/tasks/U/go", 1)
    await page.evaluate(AS_AN_OLDER_BROWSER)
    await visit(page, "fact?path=/tasks/T/escrow", "This browser is too old")
    await visit(page, "inbox")
    await page.get_by_label("Send it as").select_option("json")
    await page.get_by_role("textbox", name="Answer").fill(str(2**53 + 1))
    await press(page, "Send answer")
    await shows(page, "This browser is too old")
    assert (await only_run(state)).status == "needs_input"


async def test_a_fact_that_a_run_wrote_under_errors_is_not_taken_for_its_failure(state, page):
    note = {"id": "note", "stateWrites": [{"path": "/tasks/T/errors/typo", "value": 1}]}
    async with working(state, nodes(statelayer.App(), "w", "/tasks/*/go", note)):
        await state.write("/tasks/T/go", 1)
    await visit(page, "task?namespace=/tasks/T&tab=causation", "errors/typo")
    assert "failed" not in await page.locator(".canvas").inner_text()


async def test_a_list_offers_no_more_when_it_has_read_as_far_as_it_can(state, page):
    # Pages of one fact stand for the short pages of a filter that few of over 100,000 facts pass.
    await page.route("**/v1/facts?*limit=100", lambda route: route.continue_(url=route.request.url.removesuffix("00")))
    await state.write_many([statelayer.Write(f"/tasks/T/lines/{n}", n) for n in range(60)])
    await visit(page, "facts?pattern=/tasks/T/lines/*", "There is more than this page can show")
    await expect(page.get_by_role("button", name="Show more")).to_have_count(0)
