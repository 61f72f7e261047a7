"""Writes as a deployed service makes them: to tasks that another process began, with a version and a key."""

import asyncio
import itertools
from contextlib import suppress

import asyncpg

import statelayer
from benchmarks.load import SECONDS, Figures, drive, value
from benchmarks.trial import Contender

# This is more than the cache holds, so a namespace is cold again by the time that its turn comes round.
NAMESPACES = 20_000
LOCKED_SECONDS = 10
POLICY = {
    "pattern": "/tasks/{task}/delivery",
    "stateReads": {"escrow": "/tasks/{task}/escrow"},
    "condition": "$reads.escrow.value.funded eq true",
}


async def begin_tasks(url: str, mixed: bool) -> Figures:
    """Gives each task the fact that will be written again, and the one that a policy reads."""
    async with statelayer.connect(url) as state:
        if mixed:
            await state.define("policies", "funded", POLICY)
        for start in range(0, NAMESPACES, 500):
            numbers = range(start, start + 500)
            writes = [statelayer.Write(path_of(n, mixed), value(n)) for n in numbers]
            escrows = [statelayer.Write(f"/tasks/T{n}/escrow", {"funded": True}) for n in numbers if mixed and n % 2]
            await state.write_many(escrows + writes)
    return {}


def path_of(task: int, mixed: bool) -> str:
    return f"/tasks/T{task}/{'delivery' if mixed and task % 2 else 'status'}"


class Writer:
    """Goes round the tasks. If `mixed`, half of the writes are under the policy, 5% are refused and 5% are batches."""

    def __init__(self, state: statelayer.State, mixed: bool) -> None:
        self._state, self._mixed = state, mixed
        self._tasks, self._versions = itertools.cycle(range(NAMESPACES)), [1] * NAMESPACES

    async def __call__(self, number: int) -> None:
        task, key = next(self._tasks), f"request-{number}"
        path, version = path_of(task, self._mixed), self._versions[task]
        if self._mixed and number % 20 == 0:
            with suppress(statelayer.VersionConflict):
                await self._state.write(path, value(number), expected_version=version + 1, idempotency_key=key)
                raise AssertionError("a write with the wrong version was accepted")
        elif self._mixed and number % 20 == 10:
            tasks = [task, next(self._tasks)]
            writes = [
                statelayer.Write(path_of(it, True), value(number), expected_version=self._versions[it]) for it in tasks
            ]
            for it, event in zip(tasks, await self._state.write_many(writes, idempotency_key=key), strict=True):
                self._versions[it] = event.version
        else:
            event = await self._state.write(path, value(number), expected_version=version, idempotency_key=key)
            self._versions[task] = event.version


async def cold(url: str, callers: int, mixed: bool = False, seconds: float = SECONDS) -> Figures:
    await asyncio.to_thread(Contender("cold_writes:begin_tasks", {"mixed": mixed}).run, url)
    async with statelayer.connect(url) as state:
        return await drive(Writer(state, mixed), callers, seconds)


async def beside_a_lock(url: str, is_locked: bool) -> Figures:
    """Measures cold writes while four more callers write one namespace, which another transaction may have locked."""
    await asyncio.to_thread(Contender("cold_writes:begin_tasks", {"mixed": False}).run, url)
    async with statelayer.connect(url) as state:
        await state.write("/tasks/locked/status", 0)

        async def keep_writing() -> None:
            while True:
                with suppress(statelayer.Unavailable):
                    await state.write("/tasks/locked/status", 1)
                await asyncio.sleep(0.1)

        writer, locker = Writer(state, mixed=False), await asyncpg.connect(url)
        await drive(lambda number: writer(-1 - number), 64, seconds=0.1)
        if is_locked:
            await locker.execute("BEGIN; SELECT FROM state_heads WHERE namespace = '/tasks/locked' FOR UPDATE")
        others = [asyncio.create_task(keep_writing()) for _ in range(4)]
        figures = await drive(writer, 64, LOCKED_SECONDS, warm_up=0)
        await locker.close()
        for task in others:
            task.cancel()
        return figures
