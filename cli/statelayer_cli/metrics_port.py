"""The port on which `serve` and `worker` give their metrics to a scraper that has no key."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

import click

from statelayer.errors import ConfigurationError

if TYPE_CHECKING:
    from prometheus_client import CollectorRegistry, Metric
    from prometheus_client.registry import Collector

    from statelayer.metrics import Metrics

metrics_port_option = click.option(
    "--metrics-port", type=click.IntRange(1, 65535), metavar="PORT", help="Serve /metrics there, with no key."
)
metrics_host_option = click.option("--metrics-host", default="127.0.0.1", show_default=True, metavar="HOST")


@asynccontextmanager
async def serving_metrics(metrics: "Metrics", host: str, port: int) -> AsyncIterator[None]:
    """Serves the metrics from a thread, so that they can be scraped while a handler blocks the event loop."""
    from prometheus_client import start_http_server

    try:
        server, _ = start_http_server(port, host.strip("[]"), _FreshMetrics(metrics, asyncio.get_running_loop()))
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", "That is not a host's name")
        remedy = "Use another --metrics-port or --metrics-host."
        raise ConfigurationError(f"Cannot listen on {host}:{port}: {cause}. {remedy}") from None
    try:
        yield
    finally:
        await asyncio.to_thread(server.shutdown)
        server.server_close()


class _FreshMetrics:
    """Refreshes the gauges for each scrape. If the event loop is blocked, it leaves them out, since they are stale."""

    def __init__(self, metrics: "Metrics", loop: asyncio.AbstractEventLoop) -> None:
        self._metrics, self._loop = metrics, loop

    def collect(self) -> "Iterable[Metric]":
        return self._refreshed().collect()

    def restricted_registry(self, names: Iterable[str]) -> "Collector":
        """The server calls this for a scrape that asks for some metrics by name."""
        return self._refreshed().restricted_registry(names)

    def _refreshed(self) -> "CollectorRegistry":
        from statelayer.metrics import REFRESH_SECONDS

        refreshed = asyncio.run_coroutine_threadsafe(self._metrics.refresh(), self._loop)
        try:
            refreshed.result(REFRESH_SECONDS + 1)
        except TimeoutError:
            refreshed.cancel()
            self._metrics.forget_gauges()
        return self._metrics.registry
