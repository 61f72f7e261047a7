"""A redaction finds the runs that read a value under an earlier release."""

import asyncio
import shutil
import sqlite3
from contextlib import closing

import statelayer
from statelayer.store import readings
from tests.cli.conftest import Command
from tests.release.keeping import FOLDER

RELEASE = FOLDER / "0.1.0"


async def finds_the_reader(state):
    assert (await state.redact("/tasks/T/odd", version=2, reason="asked")).runs == []
    [run] = (await state.redact("/tasks/T/odd", version=1, reason="asked")).runs
    [step] = [step for step in await state.run_steps(run.id) if step.kind == "step"]
    assert (run.subscription_id, step.status, step.value, step.name[:8]) == ("review", "erased", None, "$erased:")
    assert (await state.verify("/tasks/T")).ok


async def test_after_an_upgrade(tmp_path):
    url = f"sqlite:///{shutil.copy(RELEASE / 'state.db', tmp_path)}"
    async with statelayer.connect(url, schema="upgrade") as state:
        await finds_the_reader(state)


async def test_after_an_upgrade_during_which_the_last_releases_workers_went_on(tmp_path):
    file = shutil.copy(RELEASE / "state.db", tmp_path)
    async with statelayer.connect(url := f"sqlite:///{file}", schema="upgrade") as state:
        await readings.catch_up(state.engine.database)
        with closing(sqlite3.connect(file)) as database, database:
            database.execute("DELETE FROM state_readings")  # As if such a worker had only now made the read.
        await asyncio.to_thread(Command(url), "migrate", "--finish")
        await finds_the_reader(state)


async def test_after_an_import(state):
    await state.import_lines((RELEASE / "export.jsonl").read_bytes().splitlines(True))
    await finds_the_reader(state)
