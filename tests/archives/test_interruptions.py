"""An archive or a restore may stop anywhere. Reads are then right or refused, and running it again finishes it."""

import signal
import sys
from contextlib import suppress
from itertools import count
from pathlib import Path

import pytest

import statelayer
from statelayer import Archived
from statelayer.operations.archive_moves import ArchiveMoves
from statelayer.store.archive_files import ArchiveFiles
from tests.archives.archiving import TASK, archive, refusal, rows_of, tables_holding
from tests.rig.feeds import take, whole_feed


class Stopped(BaseException):
    pass


class Fuse:
    """Stops a move after its nth transaction or file operation."""

    def __init__(self, monkeypatch):
        self._left = None
        for owner, name in ((ArchiveFiles, "put"), (ArchiveFiles, "get"), (ArchiveMoves, "_transact")):
            monkeypatch.setattr(owner, name, self._with_point(getattr(owner, name)))

    def _with_point(self, method):
        async def call(*arguments):
            result = await method(*arguments)
            if self._left is not None:
                self._left -= 1
                if self._left == 0:
                    raise Stopped
            return result

        return call

    async def stops(self, move, point):
        self._left = point
        try:
            await move
        except Stopped:
            return True
        finally:
            self._left = None
        return False


@pytest.fixture
def fuse(monkeypatch, small_steps):
    return Fuse(monkeypatch)


async def answers(state, event, run):
    """Returns the answer to each kind of read, or None where it is refused or counts an archive."""
    found = []
    for call in (
        state.read(event.path),
        state.history(f"{TASK}/draft"),
        state.events(TASK),
        take(state.watch(TASK), 4),
        state.event(event.id),
        state.explain(event.id),
        state.run(run.id),
        state.run_steps(run.id),
        state.runs(),
        state.runs(event_id=event.id),
        state.facts("/tasks/**"),
        state.aggregate("/tasks/*/escrow", group_by="$event.value.cents"),
        state.nearest("/**", [1, 2, 3]),
        state.trace_causation("T"),
        whole_feed(state),
    ):
        found.append(None)
        with suppress(Archived):
            found[-1] = None if getattr(answer := await call, "archived", 0) else answer
    return found


async def assert_right_or_refused(state, task, right):
    for answer, expected in zip(await answers(state, *task), right, strict=True):
        assert answer in (expected, None)


async def test_an_archive_can_stop_at_every_point(state, task, folder, fuse):
    before, right = await rows_of(state), await answers(state, *task)
    assert None not in right
    for point in count(1):
        if not await fuse.stops(archive(state, folder), point):
            break
        await assert_right_or_refused(state, task, right)
        await archive(state, folder)
        assert tables_holding(await rows_of(state)) == set() and (await state.facts()).archived == 1
        await state.restore(TASK)
        assert await rows_of(state) == before
    assert point > 12


async def test_a_restore_can_stop_at_every_point(state, task, folder, fuse):
    before, right = await rows_of(state), await answers(state, *task)
    for point in count(1):
        await archive(state, folder)
        if not await fuse.stops(state.restore(TASK), point):
            break
        await assert_right_or_refused(state, task, right)
        await state.restore(TASK)
        assert await rows_of(state) == before and (await state.facts()).archived == 0
    assert point > 12


async def test_a_half_cleared_namespace_keeps_its_rows_while_its_file_is_missing(state, task, folder, fuse):
    before = await rows_of(state)
    assert await fuse.stops(archive(state, folder), 4)
    [file], half = folder.glob("*/*"), await rows_of(state)
    moved = file.rename(folder / "moved.gz")
    [left] = await archive(state, folder)
    assert "is missing" in left.reason and await rows_of(state) == half
    await state.restore(TASK, file=moved)
    assert await rows_of(state) == before


@pytest.mark.parametrize("move", ["archive", "restore"])
async def test_an_export_in_mid_move_has_the_namespace_as_archived(state, task, folder, fuse, tmp_path, move):
    feed = await whole_feed(state)
    if move == "restore":
        await archive(state, folder)
    assert await fuse.stops(archive(state, folder) if move == "archive" else state.restore(TASK), 5)
    assert "events" in tables_holding(await rows_of(state))
    async with statelayer.connect(f"sqlite:///{tmp_path}/copy.db") as copy:
        await copy.import_lines([line async for line in state.export_lines()])
        assert tables_holding(await rows_of(copy)) == set()
        await refusal(copy.read(f"{TASK}/escrow"))
        await copy.restore(TASK)
        assert await whole_feed(copy) == feed and await copy.run_steps(task[1].id)


async def test_a_process_that_is_killed_inside_a_transaction_loses_nothing(state, task, folder, processes):
    before, right = await rows_of(state), await answers(state, *task)
    program = Path(__file__).with_name("dying.py")
    for move in ("archive", "restore"):
        killed = processes.start(program, move, folder, program=sys.executable)
        assert killed.wait(60) == -signal.SIGKILL, processes.log()
        assert tables_holding(await rows_of(state)) and await rows_of(state) != before
        await assert_right_or_refused(state, task, right)
        await (archive(state, folder) if move == "archive" else state.restore(TASK))
    assert await rows_of(state) == before
