"""Followers and projections. Each function is run as a trial."""

import asyncio
import sys
import time
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager

from sqlalchemy import text
from sqlalchemy.ext.asyncio import AsyncConnection

import statelayer
from benchmarks import writes
from benchmarks.filling import peak_memory
from benchmarks.load import Figures, summary
from statelayer_workers import Worker

ACCOUNTS = 1000
CREATE_BALANCES = "CREATE TABLE IF NOT EXISTS balances (account integer PRIMARY KEY, cents bigint NOT NULL)"
CREDIT = (
    "INSERT INTO balances VALUES ({}, {}) ON CONFLICT (account) DO UPDATE SET cents = balances.cents + excluded.cents"
)
_WAKE_UPS = 200


@asynccontextmanager
async def _follower_apart(url: str, function: str) -> AsyncIterator[asyncio.StreamReader]:
    """Gives what the process prints, once it has said that it is following."""
    command = [sys.executable, "-m", "benchmarks.trial", f"following:{function}", url, "{}"]
    follower = await asyncio.create_subprocess_exec(*command, stdout=asyncio.subprocess.PIPE)
    try:
        assert follower.stdout is not None and await follower.stdout.readline()
        yield follower.stdout
        assert follower.returncode is None
    finally:
        follower.terminate()
        await follower.wait()


async def follow_silently(url: str) -> None:
    async with statelayer.connect(url) as state:
        print(flush=True)
        async for _ in state.follow():
            pass


async def print_arrivals(url: str) -> None:
    async with statelayer.connect(url) as state:
        print(flush=True)
        async for _ in state.follow():
            print(time.time(), flush=True)


async def writes_followed(url: str, callers: int) -> Figures:
    async with _follower_apart(url, "follow_silently"):
        return await writes.library(url, callers)


async def wake_up(url: str) -> Figures:
    """It counts from the start of the write, which is before its commit."""
    delays = []
    async with statelayer.connect(url) as state, _follower_apart(url, "print_arrivals") as arrivals:
        for number in range(-1, _WAKE_UPS):
            await asyncio.sleep(0.03)
            began = time.time()
            await state.write(f"/tasks/T{number}/delivery", number)
            delays.append(float(await arrivals.readline()) - began)
    return summary(delays[1:], sum(delays[1:]))


async def catch_up(url: str) -> Figures:
    """Reads what 64 callers have just written, none of which has a position yet."""
    written = await writes.library(url, 64)
    async with statelayer.connect(url) as state:
        count, began = len(await state.namespaces()), time.perf_counter()
        async with aclosing(state.follow()) as events:
            async for event in events:
                if event.position == count:
                    break
        return {"rate": count / (time.perf_counter() - began), "write_rate": written["rate"]}


async def rebuild(url: str) -> Figures:
    """Credits an account for each escrow in the log, with a statement for each."""
    app, credited = statelayer.App(), 0

    async def clear(connection: AsyncConnection) -> None:
        await connection.execute(text(CREATE_BALANCES))
        await connection.execute(text("DELETE FROM balances"))

    @app.projection("balances", "/tasks/*/escrow", reset=clear)
    async def credit(connection: AsyncConnection, events: list[statelayer.Event]) -> None:
        nonlocal credited
        rows = [{"account": it.value["order"] % ACCOUNTS, "cents": it.value["cents"]} for it in events]
        await connection.execute(text(CREDIT.format(":account", ":cents")), rows)
        credited += len(rows)

    async with statelayer.connect(url) as state:
        [last], began = await state.events(limit=1), time.perf_counter()
        async with Worker(state, app):
            assert await state.wait_for_projection("balances", last, timeout=1200)
            return {"rate": credited / (time.perf_counter() - began), **peak_memory()}
