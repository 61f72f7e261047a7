"""The page on which an admin erases values."""

import asyncio

import pytest
from playwright.async_api import expect

import statelayer
from tests.console.using import follow, in_firefox_too, is_accessible, press, shows, use_key, visit
from tests.rig.forgetting import SECRET
from tests.rig.working import nodes, values, working

HOSTILE = "<img src=x onerror=alert(1)>"
PASSPORT, CARD, LETTER = "/people/P/passport", f"/crm/P/{HOSTILE}", "/mail/P/letter"


@pytest.fixture(autouse=True)
async def copied(state):
    """A run copies the passport to a card, and another, which only reads the card, copies that to a letter."""
    app = nodes(
        statelayer.App(), HOSTILE, PASSPORT, {"id": "n", "stateWrites": [{"path": CARD, "value": "$event.value"}]}
    )
    app.subscribe("mail", "/mail/*/go", workflow="mail")

    @app.workflow("mail")
    async def mail(run):
        run.write(LETTER, (await run.read(CARD)).value)

    async with working(state, app) as scratch:
        await state.write(PASSPORT, SECRET)
        await scratch.run_until_idle()
        await state.write("/mail/P/go", 1)


async def holders(state):
    return {path for path, value in (await values(state, "/**")).items() if value == SECRET}


async def dry_run(page, targets=None):
    if targets:
        await page.get_by_label("Pattern, or paths").fill(targets)
    await page.get_by_label("Reason").fill("asked")
    await press(page, "Dry run")


def box(page, path):
    return page.get_by_role("checkbox", name=f"Erase {path} v1 too")


async def test_a_pattern_is_tried_its_copies_are_chosen_and_it_is_confirmed(state, browse):
    async with browse(viewport={"width": 390, "height": 860}, color_scheme="dark") as page:
        await follow(page, "Erase")
        await dry_run(page, "/people/*/passport")
        await shows(page, "This would erase 1 version and the records of 1 run", "Runs that may hold copies", HOSTILE)
        await expect(page.get_by_role("checkbox", checked=True)).to_have_count(0)
        for path, total in ((CARD, "2 versions"), (LETTER, "3 versions")):
            await box(page, path).check()
            await shows(page, f"This would erase {total}")
            await expect(box(page, path)).to_be_focused()
        await box(page, CARD).uncheck()
        await expect(page.get_by_role("checkbox")).to_have_count(1)
        await box(page, CARD).check()
        await expect(box(page, LETTER)).not_to_be_checked()
        await is_accessible(page)

        page.once("dialog", lambda dialog: dialog.dismiss())
        await press(page, "Erase for good")
        await expect(page.get_by_role("button", name="Erase for good")).to_be_enabled()
        assert await holders(state) == {PASSPORT, CARD, LETTER}
        page.once("dialog", lambda dialog: dialog.accept())
        await press(page, "Erase for good")
        await shows(page, "Erased 2 versions and the records of 2 runs", "may still hold copies", LETTER)
        await expect(page.locator("main img")).to_have_count(0)
        assert await holders(state) == {LETTER}


async def test_facts_are_erased_and_deleted_from_a_facts_page(state, page):
    await state.write("/people/P/age", 40)
    page.on("dialog", lambda dialog: dialog.accept())
    await visit(page, f"fact?path={PASSPORT}")
    await follow(page, "Erase this fact")
    await dry_run(page)
    await shows(page, "This would erase 1 version")
    await page.get_by_label("Pattern, or paths").fill(f"{PASSPORT}\n/people/P/age\n")
    await expect(page.get_by_role("button", name="Erase for good")).to_have_count(0)
    await dry_run(page)
    await shows(page, "Give one path or one pattern.")
    await page.get_by_label("What to do").select_option("erase")
    await dry_run(page)
    await box(page, CARD).check()
    await shows(page, "This would erase 3 versions")
    await press(page, "Erase for good")
    await shows(page, "Erased 3 versions and the records of 2 runs")
    assert (await state.facts("/people/**"), await holders(state)) == ([], {LETTER})


@in_firefox_too
async def test_only_what_was_shown_is_erased_and_only_once(state, page):
    asked = []
    page.on("request", lambda request: "/redact" in request.url and asked.append(request))
    page.on("dialog", lambda dialog: dialog.accept())
    await visit(page, "erase")
    await dry_run(page, "/people/*/passport")
    await shows(page, "This would erase 1 version")
    await state.write("/people/Q/passport", SECRET)
    for _ in range(3):  # The page is refreshed meanwhile, but not its dry run.
        await page.wait_for_event("request", lambda request: "/whoami" in request.url)
    assert len(asked) == 1

    await press(page, "Erase for good")
    await shows(page, "Nothing was erased", "This would erase 2 versions")
    assert await holders(state) == {PASSPORT, CARD, LETTER, "/people/Q/passport"}
    await page.get_by_role("button", name="Erase for good").dblclick()
    await shows(page, "Erased 2 versions")
    await expect(page.get_by_role("button", name="Erase for good")).to_have_count(0)
    assert await holders(state) == {CARD, LETTER}
    assert len(asked) == 4  # Each press made a dry run first, and only the second went on to erase.


async def test_a_refusal_is_shown_and_only_an_admin_is_offered_the_page(state, browse):
    async with browse(allowed=["404", "401"]) as page:
        await visit(page, "erase")
        await dry_run(page, "/people/nobody/passport")
        await shows(page, "has no event to redact")
        await dry_run(page, "/nobody/*/passport")
        await shows(page, "Nothing matches")
        await expect(page.get_by_role("button", name="Erase for good")).to_have_count(0)

        await state.create_key("ops", admin=True)
        key = await state.create_key("clerk", read=["/**"])
        await page.reload()
        await use_key(page, key)
        await shows(page, "Only an admin may erase")
        await visit(page, f"fact?path={PASSPORT}", SECRET)
        await expect(page.get_by_role("link", name="Erase")).to_have_count(0)


async def test_a_new_dry_run_clears_a_tick_whose_own_dry_run_had_not_come(page):
    held = asyncio.Queue()
    await visit(page, "erase")
    await dry_run(page, PASSPORT)
    await shows(page, "This would erase 1 version")
    await page.route("**/redact?", held.put, times=1)
    await box(page, CARD).check()
    request = await held.get()
    await press(page, "Dry run")
    await request.continue_()
    await expect(page.get_by_role("button", name="Erase for good")).to_be_visible()
    await shows(page, "This would erase 1 version")
    assert not await box(page, CARD).is_checked()
