"""Large databases, filled through the public API. Each function is run as a trial."""

import asyncio
from collections.abc import Callable
from pathlib import Path

import statelayer
from benchmarks import chains
from benchmarks.load import Figures, escrow, value
from statelayer_workers import Worker

BATCH = 1000
FACTS_IN_A_TASK = 10


def peak_memory() -> Figures:
    """`getrusage` would count the parent's memory too."""
    return {"peak_mb": int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024}


async def _write(
    state: statelayer.State, numbers: range, path: Callable[[int], str], value: Callable[[int], object] = value
) -> None:
    for start in range(numbers.start, numbers.stop, BATCH):
        await asyncio.gather(*(state.write(path(n), value(n)) for n in range(start, min(start + BATCH, numbers.stop))))


async def _until_none_is_due(state: statelayer.State) -> None:
    while any(counts.pending or counts.running for counts in (await state.status()).subscriptions):
        await asyncio.sleep(1)


async def tasks(url: str, count: int) -> Figures:
    """Tasks of ten facts. After each thousand events, the task `Tc{number}` gets a real chain."""
    async with statelayer.connect(url) as state, Worker(state, chains.app):
        for start in range(0, count, BATCH):
            await _write(state, range(start, start + BATCH - 3), lambda n: f"/tasks/T{n // FACTS_IN_A_TASK}/notes/{n}")
            await chains.one_chain(state, f"c{start // BATCH}")
    return peak_memory()


async def escrows(url: str, count: int) -> Figures:
    """One fact in each of so many tasks."""
    async with statelayer.connect(url) as state:
        await _write(state, range(count), lambda n: f"/tasks/T{n}/escrow", escrow)
    return peak_memory()


async def versions(url: str, count: int) -> Figures:
    async with statelayer.connect(url) as state:
        await _write(state, range(count), lambda _: "/tasks/T/progress")
    return peak_memory()


async def paths(url: str, count: int) -> Figures:
    async with statelayer.connect(url) as state:
        await _write(state, range(count), lambda n: f"/tasks/T/notes/{n}")
    return peak_memory()


async def backlog(url: str, count: int) -> Figures:
    action = {"type": "execute_agent", "agentId": "far"}
    async with statelayer.connect(url) as state:
        subscription = {"pattern": "/jobs/*/request", "action": action}
        await state.apply({"agents": {"far": {"kind": "pull"}}, "subscriptions": {"far": subscription}})
        await _write(state, range(count), lambda n: f"/jobs/J{n}/request")
    return peak_memory()


async def parked(url: str, count: int) -> Figures:
    """Half wait for an answer until a deadline, and half for a fact."""
    app = statelayer.App()
    for name, wait in [
        ("ask", {"ask": {"prompt": "Accept?", "timeoutSeconds": 86_400}}),
        ("wait", {"waitFor": {"path": "{$event.path}/reply"}}),
    ]:
        app.define("workflows", name, {"nodes": [{"id": name, **wait}]})
        app.subscribe(name, f"/jobs/*/{name}", workflow=name)
    async with statelayer.connect(url) as state, Worker(state, app):
        await _write(state, range(count), lambda n: f"/jobs/J{n}/{'ask' if n % 2 else 'wait'}")
        await _until_none_is_due(state)
    return peak_memory()


async def finished(url: str, count: int) -> Figures:
    """Each event fires ten runs that do nothing."""
    app, done = statelayer.App(), asyncio.Semaphore(0)

    @app.workflow("nothing")
    async def nothing(_: statelayer.RunContext) -> None:
        done.release()

    for number in range(10):
        app.subscribe(f"s{number}", "/jobs/*/request", workflow="nothing")

    async def feed(state: statelayer.State, first: int) -> None:
        for n in range(first, count // 10, 20):
            await state.write(f"/jobs/J{n}/request", n)
            for _ in range(10):
                await done.acquire()

    async with statelayer.connect(url) as state, Worker(state, app):
        await asyncio.gather(*(feed(state, first) for first in range(20)))
        await _until_none_is_due(state)
    return peak_memory()
