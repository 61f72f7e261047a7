"""The `serve` command, which runs the API, the console and a worker in one process."""

import asyncio
from contextlib import AsyncExitStack

import click

from statelayer.app import App
from statelayer.connecting import connect
from statelayer_cli.options import database_url, url_option
from statelayer_cli.process import app_option, load_app, log_if_database_is_new, log_level_option, run_until_stopped


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="Beyond loopback, make an admin key first.")
@click.option("--port", type=click.IntRange(0, 65535), default=8700, metavar="PORT", help="0 picks a free one. [8700]")
@app_option
@click.option("--no-worker", is_flag=True, help="Leave the runs to other processes.")
@log_level_option
@url_option
def serve(host: str, port: int, app: str | None, no_worker: bool, log_level: str) -> None:
    """Migrate if need be, then run the API, the console and a worker."""
    url, loaded = database_url(), load_app(app)
    run_until_stopped(lambda stop: _serve(url, loaded, host, port, not no_worker, stop), log_level)


async def _serve(url: str, app: App | None, host: str, port: int, with_worker: bool, stop: asyncio.Event) -> None:
    import statelayer_api
    from statelayer.logs import logger
    from statelayer.operations.embedded import Embedded

    def announce(address: str) -> None:
        logger(__name__).info("serving", url=address, worker=with_worker)

    log_if_database_is_new()
    async with connect(url, schema="upgrade") as state, AsyncExitStack() as running:
        # The app's definitions are applied before serving starts, so that no write can miss its subscriptions.
        if with_worker:
            from statelayer_workers import Worker

            await running.enter_async_context(Worker(state, app))
        elif app:
            assert isinstance(state, Embedded)
            await state.apply_app_definitions(app.definitions)
        await statelayer_api.serve(state, host=host, port=port, stop=stop, on_ready=announce)
