"""Rules and other definitions."""

import asyncio
import re
from contextlib import asynccontextmanager

from playwright.async_api import expect

from tests.console.using import follow, has_loaded, in_firefox_too, is_accessible, press, shows, use_key, visit
from tests.seals.sealing import drop_triggers

RULE = {"pattern": "/orders/*/ship", "action": {"type": "execute_agent", "agentId": "far"}}
HOSTILE = "<img src=x onerror=alert(1)>"
PHONE = {"viewport": {"width": 390, "height": 860}, "color_scheme": "dark"}


async def ready(page, name):
    button = page.get_by_role("button", name=name, exact=True)
    await expect(button).to_be_enabled()
    return button


async def stored(state, kind, id, field):
    definition = await state.definition(kind, id)
    return definition["version"], definition[field]


@asynccontextmanager
async def overtaking(page, route, change):
    """Lets somebody else make a change between a press and the arrival of its request."""
    is_done = asyncio.Event()

    async def overtake(request):
        await change()
        await request.continue_()
        is_done.set()

    await page.route(route, overtake, times=1)
    yield
    await asyncio.wait_for(is_done.wait(), 20)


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


@in_firefox_too
async def test_however_pause_is_pressed_the_rule_is_paused_in_one_version(state, page):
    async def double_click(button):
        await button.dblclick(delay=80)

    async def two_clicks(button):
        # The second lands as soon as Publish has taken the place of Pause, whatever the speed of the machine.
        await button.evaluate("""(button) => new Promise((resolve) => {
          new MutationObserver((_, observer) => {
            if (button.ariaBusy || button.textContent !== "Publish") return;
            observer.disconnect();
            resolve(button.click());
          }).observe(button, { attributes: true, characterData: true, subtree: true });
          button.click();
        })""")

    async def slow_double_click(button):
        # By the page's own clock, the second comes 900 ms after the first.
        await button.evaluate("""(button) => new Promise((resolve) => {
          const first = performance.now();
          performance.now = () => first;
          new MutationObserver((_, observer) => {
            if (button.ariaBusy || button.textContent !== "Publish") return;
            observer.disconnect();
            performance.now = () => first + 900;
            button.click();
            resolve(delete performance.now);
          }).observe(button, { attributes: true, characterData: true, subtree: true });
          button.click();
        })""")

    async def held_enter(button):
        await button.focus()
        await page.keyboard.down("Enter")
        await expect(await ready(page, "Publish")).to_be_focused()
        for _ in range(3):
            await page.keyboard.down("Enter")
        await page.keyboard.up("Enter")

    await visit(page, "rules", "There are no subscriptions.")
    for number, way in enumerate([double_click, two_clicks, slow_double_click, held_enter], 1):
        await state.define("subscriptions", "ship", {**RULE, "status": "published"})
        await way(await ready(page, "Pause"))
        await ready(page, "Publish")
        assert await stored(state, "subscriptions", "ship", "status") == (2 * number, "paused"), way.__name__


async def test_a_press_never_undoes_what_somebody_else_has_changed(state, browse):
    def edit(limit):
        return lambda: state.define("subscriptions", "ship", {**RULE, "concurrency": limit})

    await edit(1)()
    async with browse(allowed=["409"]) as page:
        page.on("dialog", lambda dialog: dialog.accept())
        await visit(page, "rule?id=ship")
        async with overtaking(page, "**/ship/status*", edit(2)):
            await press(page, "Pause")
        await shows(page, "Somebody changed it first", "At most 2 runs at once.")
        await press(page, "Pause")
        await ready(page, "Publish")
        async with overtaking(page, "**/ship/status*", edit(3)):
            await press(page, "Publish")
        await shows(page, "Somebody changed it first", "At most 3 runs at once.")
        async with overtaking(page, "**/ship/rollback*", edit(4)):
            await press(page, "Roll back to v1")
        await shows(page, "Somebody changed it first", within="tr:has-text('Roll back to v1')")
    rule = await state.definition("subscriptions", "ship")
    assert (rule["version"], rule["status"], rule["concurrency"]) == (5, "paused", 4)


async def test_a_definition_is_compared_rolled_back_deleted_and_brought_back(state, browse):
    schedule = {"cron": "0 9 1 1 *", "period": "%Y", "path": "/years/{period}/begun", "value": 1}
    for hour in (9, 17):
        await state.define("schedules", "new year", {**schedule, "cron": f"0 {hour} 1 1 *"})
    async with browse(allowed=["404"], **PHONE) as page:
        await visit(page, "rules", "-01-01 17:00:00")
        await follow(page, "new year")
        await shows(page, "0 9 1 1 *", "0 17 1 1 *", within=".diff")
        await expect(page.get_by_role("row").filter(has_text="/begun").filter(has_text="17:00:00")).to_have_count(10)
        await is_accessible(page)

        page.once("dialog", lambda dialog: dialog.dismiss())
        await press(page, "Roll back to v1")
        assert await stored(state, "schedules", "new year", "cron") == (2, "0 17 1 1 *")
        page.on("dialog", lambda dialog: dialog.accept())
        await press(page, "Roll back to v1")
        await shows(page, "v1 was stored again as v3.", "-01-01 09:00:00")

        await visit(page, "rules")
        await state.undefine("schedules", "new year")
        await shows(page, "There are no schedules.", "Deleted by")
        await follow(page, "new year")
        await shows(page, "This definition is deleted")
        await is_accessible(page)
        await press(page, "Bring it back")
        await shows(page, "v3 was stored again as v5.", "Next ticks")
        await visit(page, "rules", "-01-01 09:00:00")
        await expect(page.locator("main")).not_to_contain_text("Deleted by")
    assert await stored(state, "schedules", "new year", "cron") == (5, "0 9 1 1 *")


async def test_rules_left_open_gain_every_kind_and_each_has_a_page(state, browse):
    definitions = {
        "subscriptions": {**RULE, "description": HOSTILE},
        "workflows": {"nodes": [{"id": "nap", "sleep": 1}]},
        "agents": {"kind": "pull"},
        "policies": {"pattern": "/orders/*/paid", "writers": ["bank"]},
        "schedules": {"cron": "0 0 30 2 *", "path": "/clock/A", "value": 1},
        "indexes": {"pattern": "/orders/*/paid", "fields": ["$event.value.cents"]},
        "roles": {"actor": "ops:{$token.sub}", "read": ["/orders/**"]},
    }
    async with browse(**PHONE) as page:
        await visit(page, "rules", "There are no roles.")
        await state.apply({kind: {f"<b>{kind}": definition} for kind, definition in definitions.items()})
        await shows(page, *(f"<b>{kind}" for kind in definitions), "1 node", "It will write nothing more.")
        await is_accessible(page)
        for kind in definitions:
            await visit(page, "rules")
            await follow(page, f"<b>{kind}")
            await shows(page, f"<b>{kind}", within="h1")
            await has_loaded(page)
            await shows(page, "in force")
            await expect(page.locator("main img, main b, main .notice.bad")).to_have_count(0)
        await visit(page, "definition?kind=agents&id=nobody", "It has never been defined.")
        await visit(page, "definition?kind=keys&id=a", "No such kind")


async def test_limits_are_put_in_words_and_lead_to_the_runs_that_they_hold(state, browse):
    limits = {
        "concurrency": {"limit": 1, "key": "{$event.value}"},
        "rateLimit": {"limit": 10, "seconds": 100},
        "orderBy": "path",
    }
    quiet = {**RULE, "pattern": "/drafts/*", "debounce": {"seconds": 3600, "maxSeconds": 7200}}
    await state.apply({"agents": {"far": {"kind": "pull"}}, "subscriptions": {"ship": RULE | limits, "quiet": quiet}})
    for order in range(3):
        await state.write(f"/orders/{order}/ship", HOSTILE)
    await state.claim("far")
    async with browse(**PHONE) as page:
        await visit(page, "health", "has been quiet for 1 hour, or 2 hours after the first.")
        for link in ("health", "rule?id=ship"):
            await visit(page, link, "At most 1 run at once for each {$event.value}.", "10 starts in any 100 seconds.")
            await shows(page, "concurrency limit", HOSTILE, "2 runs", within=".held")
            await page.locator(".held summary").click()
            await is_accessible(page)
        await state.write("/orders/3/ship", HOSTILE)
        await shows(page, "3 runs", within=".held")
        await follow(page, "/orders/3/ship")
        [run] = await state.runs(namespace="/orders/3")
        await page.wait_for_url(f"**/run?id={run.id}")


async def test_a_key_that_is_not_an_admins_is_told_so_on_every_page(state, browse):
    await state.define("subscriptions", "ship", RULE)
    await state.create_key("ops", admin=True)
    reader = await state.create_key("reader", read=["/**"])
    async with browse() as page:
        await use_key(page, reader)
        await shows(page, "reader", within="#viewer")
        for link in ("rules", "rule?id=ship", "definition?kind=agents&id=far", "health"):
            await visit(page, link, "No access", "Only an admin")
            await expect(page.locator("main button")).to_have_count(0)


async def test_a_rule_that_will_stay_a_draft_or_paused_is_not_said_to_apply_at_once(state, browse):
    async def outcome_of(button, reply):
        await press(page, button)
        await shows(page, reply)
        return asked.pop(), (await state.definition("subscriptions", "ship"))["status"]

    asked = []
    for status in ("published", "paused", "draft"):
        await state.define("subscriptions", "ship", {**RULE, "status": status})
    async with browse(allowed=["404"]) as page:
        page.on("dialog", lambda dialog: asked.append(dialog.message) or dialog.accept())
        await visit(page, "rule?id=ship")
        question, status = await outcome_of("Roll back to v2", "That changed nothing")
        assert "will be a draft" in question and status == "draft"
        question, status = await outcome_of("Roll back to v1", "v1 was stored again")
        assert "unless it is still paused" in question and status == "paused"
        await state.undefine("subscriptions", "ship")
        question, status = await outcome_of("Bring it back", "v4 was stored again")
        assert "unless it was paused" in question and status == "paused"


async def test_a_damaged_version_of_a_rule_leaves_the_others_to_roll_back_to(state, page, sql, database_url):
    for limit in (1, 2, 3):
        await state.define("subscriptions", "ship", {**RULE, "concurrency": limit})
    drop_triggers(database_url, sql)
    sql("UPDATE state_events SET value = '{' WHERE path = '/$system/subscriptions/ship' AND version = 1")
    await visit(page, "rule?id=ship", "This row of the log is damaged")
    await expect(page.get_by_role("button", name="Roll back")).to_have_text(["Roll back to v2"])


async def test_an_agents_page_finds_its_rule_among_over_a_thousand(state, page):
    other = {**RULE, "action": {"type": "execute_agent", "agentId": "other"}}
    await state.apply({"subscriptions": {f"rule {n}": other for n in range(1000)}})
    await state.apply({"agents": {"far": {"kind": "pull"}}, "subscriptions": {"ship": RULE}})
    await visit(page, "definition?kind=agents&id=far")
    await expect(page.locator("dd").get_by_role("link")).to_have_text(["ship"])


async def test_the_rule_of_a_run_that_an_a2a_message_started_leads_to_its_agent(state, page):
    await state.define("agents", "far", {"kind": "pull", "a2a": True})
    await state.write("/a2a/chat/messages/far/1", {})
    [run] = await state.runs()
    await visit(page, f"run?id={run.id}")
    await follow(page, "$a2a:far v1")
    await expect(page).to_have_url(re.compile(r"#/definition\?kind=agents&id=far$"))
