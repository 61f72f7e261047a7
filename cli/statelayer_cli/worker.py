"""The `worker` command, which runs workflows, agents and schedules without the API."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext
from typing import Any

import click

from statelayer.app import App
from statelayer.connecting import connect
from statelayer.errors import ConfigurationError
from statelayer_cli.options import database_url, url_option
from statelayer_cli.process import app_option, load_app, log_if_database_is_new, log_level_option, run_until_stopped

_REFRESH_SECONDS = 10


@click.command()
@app_option
@click.option("--metrics-port", type=click.IntRange(1, 65535), metavar="PORT", help="Serve /metrics, with no key.")
@click.option("--metrics-host", default="127.0.0.1", show_default=True, metavar="HOST")
@log_level_option
@url_option
def worker(app: str | None, metrics_port: int | None, metrics_host: str, log_level: str) -> None:
    """Run a worker alone."""
    url, loaded = database_url(), load_app(app)
    run_until_stopped(lambda stop: _work(url, loaded, metrics_host, metrics_port, stop), log_level)


async def _work(url: str, app: App | None, host: str, port: int | None, stop: asyncio.Event) -> None:
    from statelayer.logs import logger
    from statelayer_workers import Worker

    log_if_database_is_new()
    # The metrics port opens last, so that it can be used as a readiness probe.
    async with connect(url) as state, Worker(state, app), _metrics(state, host, port) if port else nullcontext():
        logger(__name__).info("worker ready")
        await stop.wait()


@asynccontextmanager
async def _metrics(state: Any, host: str, port: int) -> AsyncIterator[None]:
    """Serves the metrics from a thread, so that they can be scraped while a handler blocks the event loop."""
    from prometheus_client import start_http_server

    from statelayer.logs import logger, traceback_fields
    from statelayer.metrics import Metrics

    async def keep_fresh() -> None:
        while True:
            try:
                await metrics.refresh()
            except Exception as error:
                logger(__name__).error("refreshing the metrics raised", **traceback_fields(error))
            await asyncio.sleep(_REFRESH_SECONDS)

    metrics = Metrics(state)
    try:
        server, _ = start_http_server(port, host, metrics.registry)
    except OSError as error:
        raise ConfigurationError(f"Cannot listen on {host}:{port}: {error.strerror}. Use another.") from None
    refreshing = asyncio.create_task(keep_fresh())
    try:
        yield
    finally:
        refreshing.cancel()
        await asyncio.to_thread(server.shutdown)
        server.server_close()
