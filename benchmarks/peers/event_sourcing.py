"""The `eventsourcing` library: a new aggregate for each write with a connection for each thread, and a follower."""

import time
from typing import Any
from urllib.parse import urlsplit

from eventsourcing.application import Application
from eventsourcing.domain import Aggregate, event
from eventsourcing.system import Follower

from benchmarks.following import ACCOUNTS, CREATE_BALANCES, CREDIT
from benchmarks.load import Figures, drive_in_threads, escrow, value


class Delivery(Aggregate):
    @event("Delivered")
    def __init__(self, content: dict[str, Any]) -> None:
        self.content = content


def _env(url: str, threads: int) -> dict[str, str]:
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
    return {"PERSISTENCE_MODULE": "eventsourcing.postgres", **{f"POSTGRES_{k}": str(v) for k, v in settings.items()}}


async def saves(url: str, threads: int) -> Figures:
    application: Any = Application(env=_env(url, threads))
    figures = drive_in_threads(lambda number: application.save(Delivery(value(number))), threads)
    application.close()
    return figures


class Deliveries(Application):
    log_section_size = 1000


class Balances(Follower):
    """Commits each event's statement together with its tracking record, as the library's followers do."""

    pull_section_size = 1000

    def process_event(self, domain_event: Any, tracking: Any) -> None:
        content = domain_event.content
        with self.recorder.datastore.transaction(commit=True) as cursor:
            self.recorder._insert_tracking(cursor, tracking)
            cursor.execute(CREDIT.format("%s", "%s"), (content["order"] % ACCOUNTS, content["cents"]), prepare=True)


async def follows(url: str, count: int) -> Figures:
    # Two applications in one schema would share one function that inserts events. The follower inserts none.
    env = _env(url, 2) | {"POSTGRES_ENABLE_DB_FUNCTIONS": "n"}
    deliveries, balances = Deliveries(env=env), Balances(env=env)
    for start in range(0, count, 500):
        deliveries.save(*(Delivery(escrow(number)) for number in range(start, min(start + 500, count))))
    with balances.recorder.datastore.transaction(commit=True) as cursor:
        cursor.execute(CREATE_BALANCES)
    balances.follow(deliveries.name, deliveries.notification_log)
    began = time.perf_counter()
    balances.pull_and_process(deliveries.name)
    rate = count / (time.perf_counter() - began)
    with balances.recorder.datastore.transaction() as cursor:
        total = cursor.execute("SELECT sum(cents) FROM balances").fetchone()["sum"]
    assert total == sum(escrow(number)["cents"] for number in range(count))
    deliveries.close()
    balances.close()
    return {"rate": rate}
