"""`worker`: runs workflows, agents and schedules, with no API."""

import asyncio

import click

from statelayer.app import App
from statelayer.connecting import connect
from statelayer_cli.options import database_url, url_option
from statelayer_cli.process import app_option, load_app, log_level_option, run_until_stopped


@click.command()
@app_option
@log_level_option
@url_option
def worker(app: str | None, log_level: str) -> None:
    """Run a worker alone."""
    url, loaded = database_url(), load_app(app)
    run_until_stopped(lambda stop: _work(url, loaded, stop), log_level)


async def _work(url: str, app: App | None, stop: asyncio.Event) -> None:
    from statelayer.logs import logger
    from statelayer_workers import Worker

    async with connect(url) as state, Worker(state, app):
        logger(__name__).info("worker ready")
        await stop.wait()
