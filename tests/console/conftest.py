"""The console in a real browser. Each test fails if the browser's own console was not left empty."""

import shutil
from contextlib import asynccontextmanager

import pytest
from playwright.async_api import async_playwright, expect

import statelayer
from examples.fulfilment import showcase
from tests.rig.needs import need
from tests.rig.server import serving
from tests.rig.working import working

expect.set_options(timeout=20_000)


@pytest.fixture
async def state(sqlite_url):
    async with statelayer.connect(sqlite_url) as connected:
        yield connected


@pytest.fixture
async def browse(state):
    """Opens the console in a tab, with the options of a browser context."""
    program = need(shutil.which("chromium") or shutil.which("google-chrome"), "Chromium")

    @asynccontextmanager
    async def tab(allowed=(), **options):
        page, said = await browser.new_page(base_url=url, **options), []
        page.on("console", lambda message: said.append(message.text))
        page.on("pageerror", lambda error: said.append(str(error)))
        page.on("request", lambda it: it.url.startswith((url, "blob:", "data:")) or said.append(it.url))
        await page.goto("/")
        yield page
        await page.close()
        assert [line for line in said if not any(word in line for word in allowed)] == []

    async with serving(state) as url, async_playwright() as playwright:
        arguments = ["--disable-background-networking", "--no-proxy-server"]
        browser = await playwright.chromium.launch(executable_path=program, args=arguments)
        yield tab
        await browser.close()


@pytest.fixture
async def page(browse):
    async with browse() as opened:
        yield opened


@pytest.fixture
async def staged(state):
    """The tasks of `statelayer demo --serve`, with their worker."""
    async with working(state, showcase.app) as scratch:
        await showcase.stage(state)
        await scratch.run_until_idle()
        yield scratch
