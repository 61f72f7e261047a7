"""The `eventsourcing` library: one new aggregate for each write, with a connection for each thread."""

from typing import Any
from urllib.parse import urlsplit

from eventsourcing.application import Application
from eventsourcing.domain import Aggregate, event

from benchmarks.load import Figures, drive_in_threads, value


class Delivery(Aggregate):
    @event("Delivered")
    def __init__(self, content: dict[str, Any]) -> None:
        self.content = content


async def saves(url: str, threads: int) -> Figures:
    address = urlsplit(url)
    settings = {
        "DBNAME": address.path[1:],
        "HOST": address.hostname,
        "PORT": address.port,
        "USER": address.username,
        "PASSWORD": "unused",
        "POOL_SIZE": threads,
        "ENABLE_DB_FUNCTIONS": "y",
    }
    env = {"PERSISTENCE_MODULE": "eventsourcing.postgres", **{f"POSTGRES_{k}": str(v) for k, v in settings.items()}}
    application: Any = Application(env=env)
    figures = drive_in_threads(lambda number: application.save(Delivery(value(number))), threads)
    application.close()
    return figures
