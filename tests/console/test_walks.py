"""What an operator comes to the console to do."""

import asyncio

from playwright.async_api import expect

import statelayer
from examples.research_assistant import research_assistant
from statelayer.model.evidence_check import verify_lines
from tests.console.using import follow, press, search, shows, visit
from tests.rig.models import scripted_model
from tests.rig.working import nodes, only_run, working


async def test_a_dispute_is_walked_from_search_to_diff_and_proof(staged, state, page):
    await search(page, "disputed", "/tasks/disputed")
    await shows(page, '"accepted":false', "These are not the codes")
    await page.get_by_role("slider").fill("7")
    await shows(page, "seq 7 of 14", '"accepted":true')
    await expect(page.locator("main")).not_to_contain_text("disputes/X1")
    await page.reload()
    await shows(page, "seq 7 of 14")

    await follow(page, "Causation")
    await press(page, "deliveries/R1/acceptance")
    await shows(page, "workflow:accept", "on-acceptance", "fired", within="aside")
    await page.get_by_text("deliveries/R1 v1").click()
    await shows(page, "8471.30", within="aside details[open]")
    await page.get_by_role("slider").fill("14")
    await page.get_by_role("button", name="deliveries/R1/acceptance").nth(1).click()
    await shows(page, "did not fire", "$event.value.accepted is false", within="aside")

    await search(page, "/tasks/disputed/deliveries/R1", "deliveries/R1")
    await expect(page.locator("del")).to_have_text(['"laptop": "8471.30",', '"cotton T-shirt": "6109.10"'])
    await expect(page.locator("ins")).to_have_text(['"laptop": "8471.41",', '"cotton T-shirt": null'])
    await page.get_by_label("From").select_option("2")
    await shows(page, "The two values are the same.")

    await press(page, "Verify")
    await shows(page, "all 14 events", (await state.verify("/tasks/disputed")).hash)
    async with page.expect_download() as download:
        await press(page, "Export evidence")
    [(namespace, checked)] = verify_lines((await (await download.value).path()).read_bytes().splitlines(True))
    assert (namespace, checked.ok, checked.seq) == ("/tasks/disputed", True, 14)


async def test_one_box_finds_a_pattern_an_event_and_a_run(staged, state, page):
    run = await only_run(state, status="failed")
    await search(page, "/tasks/*/settlement", "/tasks/*/settlement")
    await expect(page.locator("tbody tr")).to_have_count(2)
    await search(page, run.event_id, "parties/seller v1")
    await shows(page, "failed", within=".canvas")
    await search(page, run.id, "on-party")
    await shows(page, "The sanctions list did not answer.", "normalise the name", "ACME EXPORTS")
    await search(page, "nobody", "nobody")
    await shows(page, "Nothing that you may read has this name.")


async def test_a_waiting_run_is_answered_from_the_inbox(staged, state, page):
    await follow(page, "Inbox")
    await shows(page, "Grant a discount of 15%?")
    await page.get_by_label("Send it as").select_option("json")
    await page.get_by_label("Another answer").fill("yes")
    await press(page, "Send answer")
    await shows(page, "The answer is not JSON")
    await page.get_by_label("Another answer").fill('"yes"')
    await press(page, "Send answer")
    assert (await state.wait_for("/tasks/needs-an-answer/discounts/D1/decision", timeout=20)).value == {"granted": True}


async def test_a_run_is_cancelled_and_retried(staged, state, page):
    run = await only_run(state, status="needs_input")
    page.on("dialog", lambda dialog: dialog.accept())
    await visit(page, f"run?id={run.id}")
    await press(page, "Cancel")
    await press(page, "Retry")
    await shows(page, "Grant a discount", "What people did")
    assert [act.kind for act in (await state.run(run.id)).interventions] == ["cancel", "retry"]


async def test_a_task_is_updated_live_with_its_numbers_as_they_were_written(state, page):
    await state.write("/tasks/T/first", 1)
    await visit(page, "task?namespace=/tasks/T", "live")
    await state.write("/tasks/T/second", [12345678901234567890123, 1.0])
    await shows(page, "[12345678901234567890123,1.0]", "now, seq 2")


async def test_a_rule_is_paused_tried_and_mapped(staged, state, page):
    await follow(page, "Rules")
    await shows(page, "It may trigger itself", "1 suppressed", "1 failed")
    await shows(page, "on-request", "seen 2×", "on-delivery", "loops back", within=".canvas")
    await follow(page, "on-delivery")
    await press(page, "Dry run")
    await shows(page, "It matches 3 past events.")
    await press(page, "Pause")
    await shows(page, "paused")
    await state.write("/tasks/T/deliveries/D", {"codes": {}}, actor="seller:S1")
    await visit(page, "health", "1 pending", "Workers")
    await visit(page, "rule?id=on-delivery")
    await press(page, "Publish")
    await shows(page, "published")
    assert (await state.definition("subscriptions", "on-delivery"))["version"] == 3


async def test_the_graph_of_a_thousand_events_folds_and_goes_by_keyboard(state, page):
    cause = root = await state.write("/tasks/T/root", 0)
    await asyncio.gather(*(state.write(f"/tasks/T/wide/{n}", n, caused_by=root.id) for n in range(700)))
    for n in range(300):
        cause = await state.write(f"/tasks/U/deep/{n}", n, caused_by=cause.id)
    await visit(page, f"event?id={root.id}", "1,001 events", "697 more")
    await page.get_by_label("Find").fill("deep/299")
    await page.keyboard.press("Enter")
    await expect(page.locator(".node[aria-current]")).to_be_in_viewport()
    for key in ("Tab", "ArrowUp", "Enter"):
        await page.keyboard.press(key)
    await shows(page, "/tasks/U/deep/298", within="aside")


async def test_a_key_sees_only_what_it_may_and_is_signed_out_when_revoked(staged, state, browse):
    await state.create_key("platform:ops", admin=True)
    key = await state.create_key("buyer:B1", read=["/tasks/settled/**"])
    async with browse(allowed=["401", "403"]) as page:
        await page.get_by_label("Key").fill(key.key)
        await expect(page.locator("main")).not_to_contain_text("single sign-on")
        await press(page, "Sign in")
        await shows(page, "/tasks/settled")
        await expect(page.locator("body")).not_to_contain_text("disputed")
        await expect(page.get_by_role("link", name="Rules")).to_be_hidden()
        await visit(page, "health", "Only an admin")
        await visit(page, "task?namespace=/tasks/settled&tab=causation", "live")
        assert key.key not in page.url
        await state.revoke_key(key.id)
        await shows(page, "That key was refused")


async def test_hostile_text_in_a_path_an_actor_a_value_and_an_error_is_plain_text(state, page):
    hostile = "<img src=x onerror=alert(1)>\"'&#?%41"
    app = statelayer.App()
    app.subscribe(hostile, "/tasks/*/*", workflow="fail")
    nodes(app, "ask", "/tasks/*/*", {"id": hostile, "ask": {"prompt": hostile}})

    @app.workflow("fail")
    async def fail(run):
        raise statelayer.BusinessError(hostile, hostile)

    async with working(state, app):
        await state.write(f"/tasks/{hostile}/{hostile}", {hostile: hostile}, actor=hostile)
    as_json = hostile.replace('"', '\\"')
    await search(page, hostile, f"/tasks/{hostile}")
    await shows(page, f'{{"{as_json}":"{as_json}"}}')
    await expect(page.locator(".fact .muted").first).to_have_text(hostile)
    for link in ("Timeline", hostile, f"/tasks/{hostile}", "Causation", "Runs", hostile, "Inbox", "Rules", hostile):
        await follow(page, link)
        await expect(page.locator("main")).to_be_focused()
        await shows(page, hostile)
        await expect(page.locator("main img")).to_have_count(0)
        await page.evaluate("document.activeElement.blur()")
    await visit(page, f"run?id={(await only_run(state, status='failed')).id}")
    await expect(page.locator(".said")).to_have_text(hostile)


async def test_an_empty_database_says_what_to_do_and_the_api_page_needs_no_other_host(page):
    for link, text in [("runs", "No run matches"), ("rules", "statelayer apply"), ("health", "No worker is alive")]:
        await visit(page, link, text)
    await visit(page, "", "statelayer write")
    await page.goto("/docs")
    await shows(page, "/v1/facts/{path}", within="body")


async def test_an_agents_decisions_calls_and_cost_are_shown(state, page):
    answer = {"text": "19%.", "cites": ["/notes/vat/germany"]}
    with scripted_model(("read_notes", {"path": "/notes/**"}), ("final_answer", answer)) as model:
        async with working(state, research_assistant(**model.model)):
            await state.write("/notes/vat/germany", "The standard rate is 19%.")
            await state.write("/research/Q/question", "What is the rate?")
    await visit(page, f"run?id={(await only_run(state)).id}", "2 decisions, 1 tool call, 220 tokens, cost 0.00028")
    await shows(page, 'read_notes {"path": "/notes/**"}', "The standard rate is 19%.", "final_answer")
