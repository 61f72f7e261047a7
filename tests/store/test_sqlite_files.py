"""SQLite files that were copied, made read-only, given triggers or damaged."""

import os
import sqlite3
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

import statelayer
from statelayer.store import workers
from statelayer.store.database import StatementRefused

NOBODY = 65534


def run(file, statement, *arguments):
    with closing(sqlite3.connect(file, isolation_level=None)) as database:
        return database.execute(statement, arguments).fetchall()


@contextmanager
def without_root(folder):
    """Root may write to any file, so the test gives the folder to another user and acts as that one."""
    if os.geteuid() != 0:
        yield
        return
    for path in (folder, *folder.iterdir()):
        os.chown(path, NOBODY, -1)
    os.seteuid(NOBODY)
    try:
        yield
    finally:
        os.seteuid(0)


@pytest.fixture
async def copy(sqlite_url):
    """Gives a file with one fact, copied by VACUUM INTO."""
    async with statelayer.connect(sqlite_url) as state:
        await state.write("/tasks/T/n", 1)
    with tempfile.TemporaryDirectory() as folder:
        run(sqlite_url.removeprefix("sqlite:///"), "VACUUM INTO ?", str(file := Path(folder, "copy.db")))
        assert run(file, "PRAGMA journal_mode") == [("delete",)]
        yield file


async def test_a_copy_gets_wal_mode_back_on_opening(copy):
    async with statelayer.connect(f"sqlite:///{copy}", schema="existing") as state:
        assert run(copy, "PRAGMA journal_mode") == [("wal",)]
        assert (await state.write("/tasks/T/n", 2)).version == len(await state.history("/tasks/T/n")) == 2


async def test_a_copy_that_another_program_is_reading_still_opens(copy):
    with closing(sqlite3.connect(copy)) as other:
        other.executescript("BEGIN; SELECT * FROM state_meta")
        async with statelayer.connect(f"sqlite:///{copy}", database_timeout_seconds=0.1) as state:
            assert len(await state.history("/tasks/T/n")) == 1


async def test_a_read_only_file_is_read_and_takes_writes_once_it_is_writable(copy):
    copy.chmod(0o444)
    with without_root(copy.parent):
        async with statelayer.connect(f"sqlite:///{copy}") as state:
            assert len(await state.history("/tasks/T/n")) == 1
            for refused in (state.ping(), state.write("/tasks/T/n", 2)):
                with pytest.raises(statelayer.Unavailable):
                    await refused
            copy.chmod(0o644)
            assert (await state.write("/tasks/T/n", 2)).version == 2
            await state.ping()


async def test_a_triggers_refusal_is_raised_without_its_message(copy):
    run(copy, "CREATE TRIGGER refuse BEFORE INSERT ON state_workers BEGIN SELECT RAISE(ABORT, 'hunter2'); END")
    async with statelayer.connect(f"sqlite:///{copy}") as state:
        with pytest.raises(StatementRefused, match="SQLITE_CONSTRAINT_TRIGGER") as raised:
            await workers.beat(state.engine.database, workers.Heartbeat("worker", "host", 1, 0, 0, "[]"))
    assert "hunter2" not in raised.value.detail and raised.value.__cause__ is None


@pytest.mark.parametrize("table", ["state_version", "state_events"])
async def test_a_corrupt_file_is_named_with_the_remedy(copy, table):
    [(size,)] = run(copy, "PRAGMA page_size")
    pages = run(copy, "SELECT rootpage FROM sqlite_master WHERE tbl_name = ? AND rootpage > 0", table)
    with copy.open("r+b") as file:
        for (page,) in pages:
            file.seek((page - 1) * size)
            file.write(b"\xff" * size)
    with pytest.raises(statelayer.ConfigurationError, match=r"copy\.db is corrupt.*backup"):
        async with statelayer.connect(f"sqlite:///{copy}") as state:
            await state.history("/tasks/T/n")
