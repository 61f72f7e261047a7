"""What one long run costs in storage and in memory. Each public function is run as a trial."""

import asyncio
import gc
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import asyncpg

import statelayer
from benchmarks.filling import peak_memory
from benchmarks.load import Figures, value
from statelayer_workers import Worker

_WARM_UP_TURNS = 10
_TABLES = "SELECT tablename FROM pg_tables WHERE schemaname = current_schema()"


async def _live_bytes(url: str) -> int:
    """Measures every live row of every table as text, so that neither compression nor free space hides any growth."""
    connection = await asyncpg.connect(url)
    try:
        sizes = [
            await connection.fetchval(f"SELECT coalesce(sum(octet_length(t::text)), 0) FROM {table} t")
            for (table,) in await connection.fetch(_TABLES)
        ]
    finally:
        await connection.close()
    return sum(sizes)


@asynccontextmanager
async def _measured(url: str) -> AsyncIterator[Figures]:
    """Fills in what the block added to the tables, and by how much it raised the process's resident memory."""
    figures: Figures = {}
    before = await _live_bytes(url)
    gc.collect()
    # This makes Linux forget the peak so far, so that the next peak starts from the present size.
    Path("/proc/self/clear_refs").write_text("5")
    began, resident_mb = time.perf_counter(), peak_memory()["peak_mb"]
    yield figures
    figures.update(seconds=time.perf_counter() - began, memory_kb=(peak_memory()["peak_mb"] - resident_mb) * 1024)
    figures["storage_kb"] = (await _live_bytes(url) - before) / 1024


async def _start(state: statelayer.State, namespace: str, turns: int) -> str:
    event = await state.write(f"{namespace}/request", turns)
    [run] = await state.runs(event_id=event.id)
    return run.id


async def _until(state: statelayer.State, run_id: str, status: str, pause: float) -> None:
    while (run := await state.run(run_id)).status != status:
        if run.ended_at:
            raise RuntimeError(f"The run should be {status}, and ended as {run.status}: {run.error}")
        await asyncio.sleep(pause)


async def copies(url: str, count: int) -> Figures:
    """Measures a run that reads an item, writes a copy and takes a step, `count` times over.

    `filling.paths` writes the items, in another process. Memory that it freed here would hide the run's first growth.
    """
    app = statelayer.App()
    app.subscribe("copy", "/jobs/*/request", workflow="copy", timeoutSeconds=1500)

    async def checked(number: int) -> int:
        return number

    @app.workflow("copy")
    async def copy(run: statelayer.RunContext) -> None:
        for n in range(run.event.value):
            item = await run.read(f"/tasks/T/notes/{n}")
            run.write(f"{run.event.namespace}/copies/{n}", item.value)
            await run.step("check", checked, n)

    async with statelayer.connect(url) as state, Worker(state, app):
        await _until(state, await _start(state, "/jobs/first", _WARM_UP_TURNS), "completed", 0.1)
        async with _measured(url) as figures:
            await _until(state, await _start(state, "/jobs/J", count), "completed", 0.1)
    return figures


class _Waiter:
    """A handler that waits for one fact after another, and the caller that writes each once the run has parked."""

    def __init__(self) -> None:
        self.passes, self.reached, self.replay_seconds = 0, -1, 0.0
        self._has_advanced = asyncio.Event()

    async def handle(self, run: statelayer.RunContext) -> None:
        self.passes, began = self.passes + 1, time.perf_counter()
        try:
            for n in range(run.event.value):
                if n == self.reached:
                    self.replay_seconds += time.perf_counter() - began
                self.reached = max(self.reached, n)
                await run.wait_for(f"{run.event.namespace}/replies/{n}")
        finally:
            self._has_advanced.set()

    async def wake(self, state: statelayer.State, namespace: str, count: int) -> None:
        self.passes, self.reached, self.replay_seconds = 0, -1, 0.0
        self._has_advanced.clear()
        run_id = await _start(state, namespace, count)
        for n in range(count):
            await self._has_advanced.wait()
            self._has_advanced.clear()
            await _until(state, run_id, "waiting", 0.001)
            await state.write(f"{namespace}/replies/{n}", value(n))
        await _until(state, run_id, "completed", 0.01)
        if self.passes != count + 1:
            raise RuntimeError(f"The run should have parked {count} times, and its handler made {self.passes} passes.")


async def waits(url: str, count: int, timeout_seconds: float) -> Figures:
    """Measures a run that is parked and woken `count` times. It raises unless the run completes within its timeout."""
    app, waiter = statelayer.App(), _Waiter()
    app.workflow("wait")(waiter.handle)
    app.subscribe("wait", "/jobs/*/request", workflow="wait", timeoutSeconds=timeout_seconds)
    async with statelayer.connect(url) as state, Worker(state, app):
        await waiter.wake(state, "/jobs/first", _WARM_UP_TURNS)
        async with _measured(url) as figures:
            await waiter.wake(state, "/jobs/J", count)
    return {**figures, "replay_seconds": waiter.replay_seconds}
