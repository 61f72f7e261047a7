"""The `serve` command, which runs the API, the console and a worker in one process."""

import asyncio
from contextlib import AsyncExitStack

import click

from statelayer.app import App
from statelayer.connecting import connect
from statelayer_cli.metrics_port import metrics_host_option, metrics_port_option, serving_metrics
from statelayer_cli.options import database_url, url_option
from statelayer_cli.process import app_option, load_app, log_if_database_is_new, log_level_option, run_until_stopped

Address = tuple[str, int]


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="Beyond loopback, make an admin key first.")
@click.option("--port", type=click.IntRange(0, 65535), default=8700, metavar="PORT", help="0 picks a free one. [8700]")
@app_option
@click.option("--no-worker", is_flag=True, help="Leave the runs to other processes.")
@metrics_port_option
@metrics_host_option
@log_level_option
@url_option
def serve(
    host: str, port: int, app: str | None, no_worker: bool, metrics_port: int | None, metrics_host: str, log_level: str
) -> None:
    """Migrate if need be, then run the API, the console and a worker."""
    url, loaded, metrics_address = database_url(), load_app(app), (metrics_host, metrics_port) if metrics_port else None
    run_until_stopped(lambda stop: _serve(url, loaded, (host, port), metrics_address, not no_worker, stop), log_level)


async def _serve(
    url: str, app: App | None, address: Address, metrics_address: Address | None, with_worker: bool, stop: asyncio.Event
) -> None:
    from statelayer.logs import logger
    from statelayer.operations.embedded import Embedded
    from statelayer_api.app import create_app
    from statelayer_api.serving import serve_app

    def announce(base_url: str) -> None:
        logger(__name__).info("serving", url=base_url, worker=with_worker)

    log_if_database_is_new()
    async with connect(url, schema="upgrade") as state, AsyncExitStack() as running:
        # The API holds the metrics. It is made first, so that they count the worker's first runs too.
        api = create_app(state)
        # The app's definitions are applied before serving starts, so that no write can miss its subscriptions.
        if with_worker:
            from statelayer_workers import Worker

            await running.enter_async_context(Worker(state, app))
        elif app:
            assert isinstance(state, Embedded)
            await state.apply_app_definitions(app.definitions)
        if metrics_address:
            await running.enter_async_context(serving_metrics(api.state.metrics, *metrics_address))
        await serve_app(api, *address, stop, announce)
