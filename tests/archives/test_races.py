"""Writers, readers, archivers and restorers that meet."""

import asyncio

import pytest

import statelayer
from statelayer import Archived, InvalidState
from statelayer.operations.archive_moves import ArchiveMoves
from statelayer.store import log
from tests.archives.archiving import INDEX, TASK, archive, let_a_day_pass, refusal, rows_of, tables_holding

CHANGES = {
    "write": lambda state: state.write(f"{TASK}/late", 1),
    "redaction": lambda state: state.redact(f"{TASK}/settlement", reason="asked"),
    "vector": lambda state: state.index(f"{TASK}/settlement", 1, [[1, 0]]),
    "pruning": lambda state: state.prune(before="1h"),
}


@pytest.fixture
async def other(database_url):
    async with statelayer.connect(database_url) as connected:
        let_a_day_pass(connected)
        yield connected


@pytest.mark.parametrize("change", CHANGES)
async def test_a_change_after_the_file_is_written_is_never_lost(state, other, task, folder, after_upload, change):
    before, changed = await rows_of(state), {}

    async def meddle(_):
        await CHANGES[change](other)
        changed.update(await rows_of(other))

    after_upload(meddle)
    [left] = await archive(state, folder)
    assert left.reason == "It was changed while it was being archived."
    assert await rows_of(state) == changed != before and list(folder.glob("*/*")) == []


async def test_a_writer_that_has_cached_the_namespace_is_refused_and_later_let_in(state, other, folder):
    await other.write(f"{TASK}/a", 1)
    let_a_day_pass(state)
    await archive(state, folder)
    await refusal(other.write(f"{TASK}/a", 2))
    await state.restore(TASK)
    assert (await other.write(f"{TASK}/a", 2)).version == 2


async def test_the_slower_of_two_archivers_leaves_the_others_file(state, other, task, folder, after_upload):
    before = await rows_of(state)
    after_upload(lambda _: archive(other, folder))
    [slower] = await archive(state, folder)
    assert not slower.archived and (await state.facts()).archived == 1
    await state.restore(TASK)
    assert await rows_of(state) == before


async def test_two_archivers_and_then_two_restorers_at_once_lose_nothing(state, other, task, folder, small_steps):
    before = await rows_of(state)
    pages = await asyncio.gather(archive(state, folder / "a"), archive(other, folder / "b"))
    assert any(it.archived for page in pages for it in page) and len(list(folder.glob("*/*/*"))) == 1
    assert tables_holding(await rows_of(state)) == set() and (await state.facts()).archived == 1
    outcomes = await asyncio.gather(state.restore(TASK), other.restore(TASK), return_exceptions=True)
    failures = [it for it in outcomes if isinstance(it, Exception)]
    assert len(failures) < 2 and all(isinstance(it, InvalidState) for it in failures)
    assert await rows_of(state) == before and (await state.facts()).archived == 0


async def test_a_restorer_that_is_overtaken_stops(state, other, task, folder, monkeypatch):
    before, restate = await rows_of(state), ArchiveMoves._step
    await archive(state, folder)
    steps = []

    async def step(self, *arguments):
        steps.append(self)
        if len(steps) == 3:
            await other.restore(TASK)
        return await restate(self, *arguments)

    monkeypatch.setattr(ArchiveMoves, "_step", step)
    with pytest.raises(InvalidState, match="Another process"):
        await state.restore(TASK)
    assert await rows_of(state) == before


@pytest.fixture
def before_loading(monkeypatch):
    """Registers a function to await once, just before or after facts that were found by their keys are loaded."""
    versions, pending = log.versions, []

    async def load(reader, keys):
        call, is_after = pending.pop() if pending and any(TASK in path for path, _ in keys) else (None, False)
        found = await versions(reader, keys)
        if call:
            await call()
        return found if is_after or not call else await versions(reader, keys)

    monkeypatch.setattr(log, "versions", load)
    return lambda call, is_after=False: pending.append((call, is_after))


async def test_a_search_whose_hits_are_archived_under_it_is_refused(state, other, task, folder, before_loading):
    before_loading(lambda: archive(other, folder))
    with pytest.raises(Archived):
        await state.nearest("/**", [1, 2, 3])


async def test_a_list_whose_facts_are_archived_under_it_counts_them(state, other, task, folder, before_loading):
    before_loading(lambda: archive(other, folder))
    page = await state.facts("/tasks/**")
    assert (page, page.archived) == ([], 1)


async def test_an_index_build_adds_nothing_for_what_was_archived_under_it(state, other, task, folder, before_loading):
    archived = asyncio.Event()

    async def archive_it():
        await archive(other, folder)
        archived.set()

    before_loading(archive_it, is_after=True)
    await state.define("indexes", "later", INDEX)
    await archived.wait()
    await state.engine.index_builder.build(30)
    assert tables_holding(await rows_of(state)) == set()
    await state.restore(TASK)
    assert (await state.verify(TASK)).ok
