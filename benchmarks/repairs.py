"""Filtered lists of runs beside a backlog, and a bulk retry. Each public function is run as a trial."""

import asyncio
import logging
import statistics
import time
from typing import Any

import statelayer
from benchmarks.filling import BATCH
from benchmarks.load import Figures
from statelayer_workers import Worker

FILTERS: dict[str, dict[str, Any]] = {
    "status=running": {"status": "running"},
    "status=needs_input": {"status": "needs_input"},
    "status=failed": {"status": "failed"},
    "subscriptionId": {"subscription_id": "rare"},
    "subscriptionId and status": {"subscription_id": "busy", "status": "running"},
    "errorCode": {"error_code": "http_503"},
    "endedSince": {"ended_since": "1h"},
    "errorCode and endedSince": {"error_code": "http_503", "ended_since": "1h"},
}
_FEW, _REPEATS = 10, 21


async def listed(url: str, count: int) -> Figures:
    """Returns the milliseconds of each filter's page, beside `count` pending runs that it does not match."""
    app = statelayer.App()
    for name in ("busy", "rare"):
        app.define("agents", name, {"kind": "pull"})
        app.subscribe(name, f"/{name}/*/request", agent=name)
    async with statelayer.connect(url) as state:
        await state.apply(app.definitions)
        await _write(state, "busy", count)
        await _write(state, "rare", 2 * _FEW)
        await state.claim("busy", limit=_FEW)
        for claim in await state.claim("rare", limit=_FEW):
            await state.fail(claim.run.id, claim.token, "http_503")
        return {name: await _milliseconds(state, filters) for name, filters in FILTERS.items()}


async def _milliseconds(state: statelayer.State, filters: dict[str, Any]) -> float:
    times = []
    for _ in range(_REPEATS):
        began = time.perf_counter()
        await state.runs(**filters, limit=100)
        times.append(time.perf_counter() - began)
    return 1000 * statistics.median(times)


async def retried(url: str, count: int) -> Figures:
    """Returns the seconds that it takes to retry `count` failed runs, and then for a worker to run them to their end.

    No worker runs during the retry, so that neither figure includes any of the other's work.
    """
    logging.disable(logging.WARNING)  # Each failure would be a line.
    app = statelayer.App()
    app.subscribe("ship", "/jobs/*/request", workflow="ship")

    @app.workflow("ship")
    async def ship(run: statelayer.RunContext) -> None:
        if run.attempt == 1:
            raise statelayer.BusinessError("http_503", "The carrier is down.")

    async with statelayer.connect(url) as state:
        await state.apply(app.definitions)
        await _write(state, "jobs", count)
        await _run_all(state, app)
        began, changed, cursor = time.perf_counter(), 0, None
        while True:
            page = await state.retry_many(error_code="http_503", cursor=cursor, idempotency_key="outage")
            changed, cursor = changed + page.changed, page.next
            if cursor is None:
                break
        retry_seconds = time.perf_counter() - began
        if changed != count:
            raise RuntimeError(f"{changed} runs were retried, and {count} should have been.")
        return {"retry_seconds": retry_seconds, "run_seconds": await _run_all(state, app)}


async def _write(state: statelayer.State, first_segment: str, count: int) -> None:
    for start in range(0, count, BATCH):
        numbers = range(start, min(start + BATCH, count))
        await asyncio.gather(*(state.write(f"/{first_segment}/J{n}/request", n) for n in numbers))


async def _run_all(state: statelayer.State, app: statelayer.App) -> float:
    async with Worker(state, app):
        began = time.perf_counter()
        while await state.runs(status=["pending", "running"], order="desc", limit=1):
            await asyncio.sleep(0.05)
        return time.perf_counter() - began
