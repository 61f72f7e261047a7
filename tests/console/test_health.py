from playwright.async_api import expect

from tests.client.projected import projecting
from tests.console.using import visit
from tests.rig.working import working


async def test_projections_show_their_lag_and_their_error_as_text_and_stay_current(state, browse):
    hostile = "<img src=x onerror=alert(1)>" + "w" * 200
    async with browse(viewport={"width": 390, "height": 860}) as page:
        await visit(page, "health")
        await expect(page.locator("main")).not_to_contain_text("Projections")
        for task, value in enumerate([1, hostile, 3]):
            await state.write(f"/tasks/{task}/paid", value)
        async with working(state, projecting("<b>seen")):
            pass
        cells = page.get_by_role("row").filter(has_text="<b>seen").get_by_role("cell")
        await expect(cells).to_contain_text(["<b>seen", "3", "1", "2 events", f"ValueError: {hostile}"])
        await expect(page.locator("main img, main b")).to_have_count(0)
        assert await page.evaluate("document.documentElement.scrollWidth") <= 390
        await state.reset_projection("<b>seen")
        await expect(cells).to_contain_text(["<b>seen", "3", "0", "3 events", "none"])
