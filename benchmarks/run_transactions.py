"""Workflows whose steps each credit a balance exactly once, and the time from a caller's commit to its run."""

import asyncio
import time

from sqlalchemy import text
from sqlalchemy.ext.asyncio import AsyncConnection

import statelayer
from benchmarks.chains import COMMAND
from benchmarks.load import Figures, drive, summary
from benchmarks.peers.inserts import tuned_pool
from statelayer_workers import Worker
from tests.rig.postgres import run_sql

STEPS, ACCOUNTS = 10, 1000
BALANCES = f"CREATE TABLE balances AS SELECT id, 0 AS cents FROM generate_series(0, {ACCOUNTS - 1}) id"
CREDIT = text("UPDATE balances SET cents = cents + 1 WHERE id = :id")
_WAKE_UPS = 100

app = statelayer.App()
app.subscribe("credit", "/tasks/*/credits", workflow="credit")
app.subscribe("note", "/tasks/*/request", workflow="note")


def create_balances(url: str) -> None:
    run_sql(url, BALANCES)
    run_sql(url, "ALTER TABLE balances ADD PRIMARY KEY (id)")


def in_steps(figures: Figures) -> Figures:
    """Turns figures for whole workflows into figures for one step."""
    return {name: figure * STEPS if name == "rate" else figure / STEPS for name, figure in figures.items()}


async def _credit(connection: AsyncConnection, account: int) -> None:
    await connection.execute(CREDIT, {"id": account})


@app.workflow("credit")
async def credit(run: statelayer.RunContext) -> None:
    for step in range(STEPS):
        await run.transaction(f"credit {step}", _credit, run.event.value % ACCOUNTS)
    run.write(f"{run.event.namespace}/done", True)


@app.workflow("note")
async def note(run: statelayer.RunContext) -> None:
    run.write(f"{run.event.namespace}/started", time.time())


async def steps(url: str, callers: int) -> Figures:
    create_balances(url)

    async def one_workflow(number: int) -> None:
        await state.write(f"/tasks/T{number}/credits", number)
        assert await state.wait_for(f"/tasks/T{number}/done", timeout=60)

    async with statelayer.connect(url) as state, Worker(state, app):
        return in_steps(await drive(one_workflow, callers))


async def wake_up(url: str) -> Figures:
    """Each transaction stays open for a different while, so that its commit falls anywhere between two looks."""
    async with statelayer.connect(url) as state, tuned_pool(url, 1) as pool:
        await state.apply(app.definitions)
        arguments = ["worker", "--url", url, "--app", f"{__name__}:app", "--log-level", "warning"]
        worker, delays = await asyncio.create_subprocess_exec(COMMAND, *arguments), []
        try:
            for number in range(-1, _WAKE_UPS):
                async with pool.acquire() as connection, connection.transaction():
                    await state.within(connection).write(f"/tasks/T{number}/request", number)
                    await asyncio.sleep(number * 7 % 50 / 1000)
                    committing_at = time.time()
                started = await state.wait_for(f"/tasks/T{number}/started", timeout=60)
                assert started is not None
                delays.append(started.value - committing_at)
        finally:
            worker.terminate()
            await worker.wait()
    return summary(delays[1:], sum(delays[1:]))
