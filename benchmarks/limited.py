"""Runs under limits that have keys. Each public function is run as a trial. `limits` are a subscription's fields."""

import asyncio
import time
from collections.abc import Mapping
from typing import Any
from unittest.mock import patch

import asyncpg

import statelayer
from benchmarks.filling import BATCH
from benchmarks.load import Figures, drive
from statelayer_workers import Worker

CALLERS = 64
_IDLE_SECONDS, _SETTLING_SECONDS = 10, 2
_PAUSE_SECONDS = 0.03
"""A writer that pauses for less notifies other processes only every 20 ms, and that wait would hide a slow claim."""


class _Shipping:
    """A run whose seller is `stuck` never ends, and so keeps its place."""

    def __init__(self, limits: Mapping[str, Any]) -> None:
        self.app, self.awaited, self.started = statelayer.App(), dict[str, asyncio.Event](), 0
        self.app.subscribe("ship", "/orders/*/ship", workflow="ship", timeout_seconds=3600, **limits)
        self.app.workflow("ship")(self._ship)

    async def _ship(self, run: statelayer.RunContext) -> None:
        self.started += 1
        if has_started := self.awaited.pop(run.event.path, None):
            has_started.set()
        if run.event.value["seller"] == "stuck":
            await asyncio.Event().wait()

    async def start_one(self, writer: statelayer.State, number: int, seller: object) -> None:
        has_started = self.awaited[f"/orders/N{number}/ship"] = asyncio.Event()
        await writer.write(f"/orders/N{number}/ship", {"seller": seller})
        async with asyncio.timeout(60):
            await has_started.wait()


async def backlog(url: str, limits: Mapping[str, Any], count: int, keys: int | None = None) -> Figures:
    """Leaves `count` runs waiting, spread over `keys` sellers or else all of the stuck one."""
    async with statelayer.connect(url) as state:
        await state.apply(_Shipping(limits).app.definitions)
        for start in range(0, count, BATCH):
            sellers = {n: n % keys if keys else "stuck" for n in range(start, min(start + BATCH, count))}
            await asyncio.gather(*(state.write(f"/orders/B{n}/ship", {"seller": it}) for n, it in sellers.items()))
        return {"pending": sum(counts.pending for counts in (await state.status()).subscriptions)}


async def _until_settled(shipping: _Shipping) -> None:
    """Waits until the backlog's keys are at their limits."""
    seen = -1
    while seen != shipping.started:
        seen = shipping.started
        await asyncio.sleep(_SETTLING_SECONDS)


async def latency(url: str, limits: Mapping[str, Any]) -> Figures:
    """One caller, with a connection of its own, writes an order of a new seller and waits until its run has started."""
    shipping = _Shipping(limits)
    async with statelayer.connect(url, drain_seconds=0) as state, Worker(state, shipping.app):
        await _until_settled(shipping)
        async with statelayer.connect(url) as writer:
            return await drive(lambda n: shipping.start_one(writer, n, f"new {n}"), callers=1, pause=_PAUSE_SECONDS)


async def idle_queries(url: str, limits: Mapping[str, Any]) -> Figures:
    shipping = _Shipping(limits)
    async with statelayer.connect(url, drain_seconds=0) as state, Worker(state, shipping.app):
        await _until_settled(shipping)
        with patch.object(
            asyncpg.Connection, "_execute", autospec=True, side_effect=asyncpg.Connection._execute
        ) as sent:
            await asyncio.sleep(_IDLE_SECONDS)
        return {"queries": sent.call_count / _IDLE_SECONDS}


async def draining(url: str, limits: Mapping[str, Any], count: int) -> Figures:
    """A worker works off a backlog of `count` runs."""
    shipping, began = _Shipping(limits), time.perf_counter()
    async with statelayer.connect(url) as state, Worker(state, shipping.app), asyncio.timeout(600):
        while shipping.started < count:
            await asyncio.sleep(0.01)
        return {"rate": count / (time.perf_counter() - began)}


async def arriving(url: str, limits: Mapping[str, Any], keys: int) -> Figures:
    """Each caller writes an order and waits until its run has started. They have a connection with no worker."""
    shipping = _Shipping(limits)
    async with statelayer.connect(url) as state, Worker(state, shipping.app), statelayer.connect(url) as writer:
        return await drive(lambda n: shipping.start_one(writer, n, n % keys), CALLERS)
