"""Each shortcut of the write path, with its fallback forced. Only PostgreSQL commits by guess."""

import asyncio

import pytest

import statelayer
from statelayer.engine.group import Group
from statelayer.store.postgres.packing import pack
from statelayer_workers import Worker
from tests.rig.postgres import run_sql
from tests.rig.working import working

pytestmark = pytest.mark.plain_postgres


@pytest.fixture
async def pair(postgres_url):
    """Two connections with a cache each, as two processes have."""
    async with statelayer.connect(postgres_url) as one, statelayer.connect(postgres_url) as other:
        yield one, other


@pytest.fixture
def ways(monkeypatch):
    """How each group was sent; `second` is a guess that began while another was in flight."""
    taken, by_guess, under_lock = [], Group.commit_by_guess, Group.commit_under_lock

    def guess(group, ahead):
        taken.append("second" if ahead else "guess")
        return by_guess(group, ahead)

    def lock(group, also):
        taken.append("lock")
        return under_lock(group, also)

    monkeypatch.setattr(Group, "commit_by_guess", guess)
    monkeypatch.setattr(Group, "commit_under_lock", lock)
    return taken


async def test_a_stale_cache_costs_a_second_try_and_refuses_nobody(pair, ways):
    one, other = pair
    await one.write("/tasks/T/a", 1)
    await other.write("/tasks/T/a", 2)
    assert (await one.write("/tasks/T/a", 3, expected_version=2)).seq == 3
    with pytest.raises(statelayer.VersionConflict):
        await other.write("/tasks/T/a", 4, expected_version=2)
    assert ways == ["guess", "guess", "lock", "lock", "guess", "lock"]


async def test_a_fact_taken_to_be_absent_is_found_by_the_statement(pair, ways):
    one, other = pair
    await other.write("/tasks/T/old", "kept", idempotency_key="k")
    await one.write("/tasks/T/new", 1)
    ways.clear()
    assert (await one.write("/tasks/T/old", "lost", if_absent=True)).value == "kept"
    assert ways == ["guess", "lock"]


async def test_a_key_taken_to_be_new_is_found_by_the_statement(pair):
    one, _ = pair
    first = await one.write("/tasks/T/a", 1, idempotency_key="k")
    assert await one.write("/tasks/T/a", 1, idempotency_key="k") == first
    assert len(await one.history("/tasks/T/a")) == 1


async def test_a_guess_on_old_definitions_commits_nothing(pair):
    one, other = pair
    await one.write("/tasks/T/a", 1)
    await other.define("policies", "p", {"pattern": "/tasks/*/a", "writers": ["platform:*"]})
    with pytest.raises(statelayer.Forbidden):
        await one.write("/tasks/T/a", 2)


async def test_a_crowd_goes_as_two_groups_of_which_the_second_builds_on_the_first(pair, ways):
    one, _ = pair
    events = await asyncio.gather(*(one.write("/tasks/T/count", n) for n in range(100)))
    assert ways == ["guess", "second"]
    assert [(event.seq, event.value) for event in events] == [(n + 1, n) for n in range(100)]
    assert (await one.verify("/tasks/T")).ok


async def test_when_the_first_group_loses_the_second_does_too_and_the_order_is_kept(pair, ways):
    one, other = pair
    await one.write("/tasks/T/count", "first")
    await other.write("/tasks/T/count", "between")
    ways.clear()
    events = await asyncio.gather(*(one.write(f"/tasks/{'TU'[n % 2]}/count", n) for n in range(100)))
    assert ways[:2] == ["guess", "second"] and "lock" in ways
    assert [event.seq for event in events[::2]] == list(range(3, 53))
    assert [event.value for event in await one.history("/tasks/T/count")] == ["first", "between", *range(0, 100, 2)]
    assert [event.value for event in await one.history("/tasks/U/count")] == list(range(1, 100, 2))
    assert (await one.verify("/tasks/T")).ok


async def test_nobody_is_refused_for_a_write_that_was_only_guessed(pair):
    one, other = pair
    await one.write("/tasks/T/a", 1)
    await other.write("/tasks/T/a", 2)
    doomed = one.write("/tasks/T/b", "doomed", guards=[{"path": "/tasks/T/a", "version": 1}])
    crowd = [one.write(f"/tasks/U{n}/a", n) for n in range(60)]
    first, *_, last = await asyncio.gather(
        doomed, *crowd, one.write("/tasks/T/b", "stands", expected_version=0), return_exceptions=True
    )
    assert isinstance(first, statelayer.GuardFailed) and last.version == 1


async def test_rows_that_the_database_refuses_fail_only_their_caller(pair, postgres_url):
    one, _ = pair
    run_sql(postgres_url, "ALTER TABLE state_events ADD CHECK (actor <> 'refused')")
    writes = [one.write("/tasks/T/a", n, actor="refused" if n == 7 else "a") for n in range(50)]
    outcomes = await asyncio.gather(*writes, return_exceptions=True)
    assert "refused this commit" in str(outcomes.pop(7))
    assert [event.seq for event in outcomes] == list(range(1, 50))


@pytest.mark.parametrize("separator", ["\x1e", "\x1f"])
def test_a_separator_inside_a_field_never_shifts_the_others(separator):
    assert pack([("a", None), ("b", f"c{separator}d")]) == "\0"


async def test_separators_in_what_users_send_are_stored_as_text(state):
    text, app = "\x1d\x1e\x1f", statelayer.App()
    app.subscribe("s", "/tasks/*/go", workflow="w")

    @app.workflow("w")
    async def give_up(run):
        raise statelayer.BudgetExhausted(text, text)

    async with working(state, app):
        await state.write("/tasks/T/go", {text: text})
    [run] = await state.runs()
    assert (run.reason, run.error.message, (await state.read("/tasks/T/go")).value) == ("???", text, {text: text})


async def test_with_no_cache_at_all_everything_still_works(database_url):
    async with statelayer.connect(database_url, cache_bytes=0) as state:
        for _ in range(3):
            await asyncio.gather(*(state.merge(f"/tasks/T{n % 3}/a", {str(n): n}) for n in range(60)))
        assert (await state.read("/tasks/T0/a")).version == 60
        assert (await state.verify("/tasks/T0")).ok


async def test_runs_that_find_no_free_slot_are_claimed_later_and_the_slots_hold(database_url):
    app, running, most = statelayer.App(), set(), []
    app.subscribe("s", "/tasks/*/go", workflow="w")

    @app.workflow("w")
    async def count(run):
        running.add(run.id)
        most.append(len(running))
        await run.step("pause", asyncio.sleep, 0)
        running.remove(run.id)

    async with statelayer.connect(database_url, worker_slots=8) as state:
        async with working(state, app):
            await asyncio.gather(*(state.write(f"/tasks/T{n}/go", n) for n in range(60)))
        assert len(await state.runs(status="completed")) == 60
    assert max(most) == 4


async def test_a_wait_is_ended_by_a_write_from_this_process_or_another(pair):
    one, other = pair
    async with Worker(one):
        waits = [asyncio.create_task(one.wait_for(f"/tasks/T/{name}", timeout=30)) for name in ("near", "far")]
        await one.read("/tasks/T/near")
        written = [await one.write("/tasks/T/near", 1), await other.write("/tasks/T/far", 2)]
        assert await asyncio.gather(*waits) == written


async def test_a_group_that_is_cancelled_before_it_begins_does_not_stop_the_next(state):
    write = asyncio.create_task(state.write("/tasks/T/a", 1))
    await asyncio.sleep(0)
    assert state.engine.committer._due.cancel()
    assert (await write).version == 1
