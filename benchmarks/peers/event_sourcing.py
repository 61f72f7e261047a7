"""The `eventsourcing` library: one new aggregate for each write, with a connection for each thread."""

import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any
from urllib.parse import urlsplit

from eventsourcing.application import Application
from eventsourcing.domain import Aggregate, event

from benchmarks.load import SECONDS, WARM_UP, Figures, summary, value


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

    def save_until(end: float) -> list[float]:
        latencies: list[float] = []
        while (began := time.perf_counter()) < end:
            application.save(Delivery(value(len(latencies))))
            latencies.append(time.perf_counter() - began)
        return latencies

    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(save_until, [time.perf_counter() + WARM_UP] * threads))
        began = time.perf_counter()
        latencies = [it for some in pool.map(save_until, [began + SECONDS] * threads) for it in some]
        seconds = time.perf_counter() - began
    application.close()
    return summary(latencies, seconds)
