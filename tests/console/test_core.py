"""What every page relies on: drawing that keeps the reader's place, and buttons that act once."""

import asyncio

from playwright.async_api import expect

from tests.console.using import in_firefox_too, press, shows, use_key, visit
from tests.rig.outages import define, failing, ids, pending
from tests.rig.working import only_run

DRAW = """async (names) => {
  const { h, patch } = await import("./console/core/dom.js");
  const place = (window.place ??= document.body.appendChild(document.createElement("aside")));
  patch(place, names.map((name) => h("div", { key: name },
    h("input", { "aria-label": name, value: "as drawn" }),
    h("details", h("summary", `Open ${name}`), h("pre.json", { id: name }, "line\\n".repeat(200))))));
}"""
READY_WHILE_ANOTHER_ACT_IS_FETCHED = """async () => {
  const { actNamed, carryOut, readinessOf } = await import("./console/core/acts.js");
  const isReady = readinessOf("other", "other"), act = actNamed("one");
  while (!isReady()) await new Promise((resolve) => setTimeout(resolve, 50));
  carryOut(act, "one", () => "replied", true);
  while (!act.result) await null;
  return isReady();
}"""
KEEP_THE_ACT = """async (name) => { window.act = (await import("./console/core/acts.js")).actNamed(name); }"""
END_OF_THE_ACT = "async () => { while (act.isBusy) await new Promise((resolve) => setTimeout(resolve, 50)); }"


@in_firefox_too
async def test_typing_focus_an_opened_value_and_its_scrolling_survive_changes_around_them(page):
    await page.evaluate(DRAW, ["a", "b", "c"])
    await page.get_by_text("Open b").click()
    await page.locator("#b").evaluate("(it) => { it.scrollTop = 300; }")
    await page.get_by_label("b", exact=True).fill("typed")

    await page.evaluate(DRAW, ["new", "b", "c", "last"])
    assert await page.locator("#b").evaluate("(it) => it.scrollTop") == 300
    await page.evaluate(DRAW, ["c", "last", "b"])
    await expect(page.locator("aside summary")).to_have_text(["Open c", "Open last", "Open b"])
    await expect(page.get_by_label("b", exact=True)).to_have_value("typed")
    await expect(page.get_by_label("b", exact=True)).to_be_focused()
    await expect(page.locator("aside details[open] summary")).to_have_text(["Open b"])


async def test_an_act_whose_reply_is_lost_says_so_and_is_repeated_under_the_same_key(staged, state, browse):
    run, keys, sent = await only_run(state, status="failed"), [], asyncio.Queue()

    async def lose_the_request(route):
        keys.append(route.request.post_data_json["idempotencyKey"])
        await (route.abort() if len(keys) == 1 else route.continue_())
        sent.put_nowait(None)

    async with browse(["net::ERR_FAILED"]) as page:
        await page.route("**/retry?", lose_the_request)
        await visit(page, f"run?id={run.id}")
        await press(page, "Retry")
        await shows(page, "No answer", "It may have been done")
        await visit(page, "runs")
        await visit(page, f"run?id={run.id}", "It may have been done")
        await press(page, "Retry")
        await expect(page.locator("main")).not_to_contain_text("It may have been done")
        for _ in range(2):
            await sent.get()
    assert len(keys) == 2 and keys[0] == keys[1]


async def test_no_button_works_while_the_page_fetches_the_effect_of_another(page):
    await visit(page, "runs")
    assert await page.evaluate(READY_WHILE_ANOTHER_ACT_IS_FETCHED) is False


async def test_what_a_key_may_no_longer_read_leaves_the_page(state, browse):
    await state.create_key("platform:ops", admin=True)
    key = await state.create_key("buyer:B1", read=["/tasks/**"])
    await state.write("/tasks/T/price", "a secret price")
    async with browse(["403", "404"]) as page:
        await use_key(page, key)
        await visit(page, "fact?path=/tasks/T/price", "a secret price")
        await state.update_key(key.id, read=["/other/**"])
        await shows(page, "No access")
        await expect(page.locator("main")).not_to_contain_text("a secret price")


async def test_a_cancel_whose_reply_was_lost_does_not_swallow_the_cancel_after_a_retry(state, browse):
    async def lose_the_reply(route):
        await route.fetch()
        await route.abort()

    await define(state, "carrier")
    await pending(state, "carrier", 1)
    run = await only_run(state)
    async with browse(["net::ERR_FAILED"]) as page:
        page.on("dialog", lambda dialog: dialog.accept())
        await page.route("**/cancel?", lose_the_reply, times=1)
        await visit(page, f"run?id={run.id}")
        await press(page, "Cancel")
        await shows(page, "It may have been done", "The run was cancelled")
        await press(page, "Retry")
        await press(page, "Cancel")
        await expect(page.get_by_role("button", name="Retry")).to_be_enabled()
    assert [it.kind for it in (await state.run(run.id)).interventions] == ["cancel", "retry", "cancel"]


async def test_an_act_of_many_requests_ends_when_its_viewer_signs_out(state, browse):
    await define(state, "carrier")
    await failing(state, "carrier", 1)
    key, held = await state.create_key("platform:ops", admin=True), asyncio.Queue()
    async with browse() as page:
        await use_key(page, key)
        await visit(page, "runs?status=failed")
        await press(page, "Retry many")
        await shows(page, "Retry 1 run?")
        await page.route("**/runs/retry?", held.put)
        await press(page, "Retry 1 run")
        await held.get()
        await press(page, "Sign out")
        await use_key(page, key)
        await shows(page, "You were signed out", "Not finished", within=".bulk")
    assert await ids(state, status="pending") == []


async def test_an_act_that_is_refused_while_its_viewer_is_on_another_page_says_so_on_their_return(state, browse):
    await define(state, "carrier")
    [run_id], held = await failing(state, "carrier", 1), asyncio.Queue()
    async with browse(["409"]) as page:
        await page.route("**/retry?", held.put)
        await visit(page, f"run?id={run_id}")
        await page.evaluate(KEEP_THE_ACT, "retry")
        await press(page, "Retry")
        request = await held.get()
        await visit(page, "namespaces")
        await state.retry(run_id)
        await request.continue_()
        await page.evaluate(END_OF_THE_ACT)

        await visit(page, f"run?id={run_id}", "You can retry only a run that has ended")
        await visit(page, "namespaces")
        await visit(page, f"run?id={run_id}", "What people did")
        await expect(page.locator("main .notice.bad")).to_have_count(0)
