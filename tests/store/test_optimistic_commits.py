"""The optimistic way to commit, which only PostgreSQL has: what each kind of write costs, and each fallback forced."""

import asyncio
from contextlib import asynccontextmanager

import pytest

import statelayer
from statelayer import Write
from statelayer.engine import group
from statelayer.engine.cache import Cache
from statelayer.model.decisions import appends
from statelayer.model.decisions.hash_chain import Author
from statelayer.model.decisions.interventions import Intervene
from statelayer.model.writes import Request, own_change
from statelayer.store import log
from statelayer.store.postgres import locks
from statelayer.store.postgres.database import Postgres
from statelayer_workers import Worker
from tests.rig.locks import holding
from tests.rig.postgres import run_sql
from tests.rig.working import working

pytestmark = pytest.mark.plain_postgres


@pytest.fixture
async def pair(postgres_url):
    """Two connections with a cache each, as two processes have."""
    async with statelayer.connect(postgres_url) as one, statelayer.connect(postgres_url) as other:
        yield one, other


@pytest.fixture
def steps(monkeypatch):
    """What the commit path did: each `read`, `decide`, optimistic `write`, and transaction with a `lock`."""
    taken = []

    def note(owner, name, step):
        original = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *args, **kwargs: taken.append(step) or original(*args, **kwargs))

    note(Postgres, "fetch_together", "read")
    note(group, "decide", "decide")
    note(Postgres, "commit_optimistically", "write")
    note(Postgres, "transact", "lock")
    return taken


async def warm_up(state):
    """Convinces a connection that its cache is usually right."""
    for n in range(20):
        await state.write("/warm/up/n", n)


async def test_a_warm_write_and_one_to_a_new_namespace_take_one_statement(pair, steps):
    one, _ = pair
    await warm_up(one)
    steps.clear()
    await one.write("/warm/up/n", 1, expected_version=20, idempotency_key="k")
    await one.write("/tasks/new/n", 1, expected_version=0, idempotency_key="k")
    assert steps == ["decide", "write"] * 2


async def test_a_cold_write_is_read_for_once_and_decided_once(pair, steps):
    one, other = pair
    await warm_up(one)
    await one.write("/tasks/stale/a", 1)
    await other.write_many([Write("/tasks/cold/a", 1), Write("/tasks/stale/a", 2)])
    steps.clear()
    assert (await one.write("/tasks/cold/a", 2, expected_version=1, idempotency_key="k")).seq == 2
    assert (await one.write("/tasks/stale/a", 3, expected_version=2, idempotency_key="k")).seq == 3
    assert steps == ["read", "decide", "write"] * 2


async def test_refusals_policy_reads_and_batches_share_one_read_and_one_statement(pair, steps):
    one, other = pair
    reads = {"escrow": "/tasks/{task}/escrow", "seller": "/sellers/{$event.value.seller}/standing"}
    condition = {"all": ["$reads.escrow.value eq 1", "$reads.seller.value eq 1"]}
    await one.define("policies", "p", {"pattern": "/tasks/{task}/pay", "stateReads": reads, "condition": condition})
    await other.write_many([Write("/sellers/S/standing", 1), *(Write(f"/tasks/T{n}/escrow", n) for n in range(6))])
    steps.clear()
    outcomes = await asyncio.gather(
        one.write("/tasks/T0/pay", {"seller": "S"}),
        one.write("/tasks/T1/pay", {"seller": "S"}),
        one.write("/tasks/T2/escrow", "lost", expected_version=7),
        one.write_many([Write(f"/tasks/T{n}/escrow", "both", expected_version=1) for n in (3, 4)]),
        one.write("/tasks/T5/escrow", "plain", expected_version=1, idempotency_key="k"),
        return_exceptions=True,
    )
    kinds = [statelayer.PolicyViolation, statelayer.Event, statelayer.VersionConflict, list, statelayer.Event]
    assert list(map(type, outcomes)) == kinds
    assert steps == ["read", "decide", "write"]


async def test_a_refusal_is_never_given_on_the_word_of_the_cache(pair, steps):
    one, other = pair
    await one.define("policies", "p", {"pattern": "/tasks/*/b", "condition": "$previous.value ne 1"})
    await warm_up(one)
    await one.write("/tasks/T/b", 1)
    steps.clear()
    with pytest.raises(statelayer.PolicyViolation):
        await one.write("/tasks/T/b", 2)
    assert steps == ["decide", "read", "decide"]
    await other.undefine("policies", "p")
    assert (await one.write("/tasks/T/b", 2)).version == 2


async def test_a_stale_cache_costs_only_its_own_namespace_a_second_try(pair, steps):
    one, other = pair
    await warm_up(one)
    await one.write("/tasks/T/a", 1)
    await other.write("/tasks/T/a", 2)
    steps.clear()
    stale, fine = (asyncio.create_task(one.write(path, 3)) for path in ("/tasks/T/a", "/warm/up/n"))
    await fine
    assert not stale.done()
    assert (await stale).seq == 3
    assert steps == ["decide", "write", "read", "decide", "write"]


async def test_a_process_whose_cache_keeps_being_wrong_starts_to_read_first(pair, steps):
    one, other = pair
    await warm_up(one)
    await other.write_many([Write(f"/tasks/T{n}/a", 1) for n in range(10)])
    for n in range(10):
        steps.clear()
        assert (await one.write(f"/tasks/T{n}/b", 1)).seq == 2
    assert steps == ["read", "decide", "write"]


async def test_a_batch_with_one_stale_namespace_writes_neither_until_it_is_decided_again(pair):
    one, other = pair
    await warm_up(one)
    await one.write_many([Write("/tasks/A/n", 1), Write("/tasks/B/n", 1)])
    await other.write("/tasks/B/n", 2)
    with pytest.raises(statelayer.VersionConflict):
        await one.write_many([Write(f"/tasks/{it}/n", 3, expected_version=1) for it in "AB"])
    assert [(await one.read(f"/tasks/{it}/n")).value for it in "AB"] == [1, 2]


@pytest.mark.parametrize("exists", [False, True], ids=["new namespaces", "old namespaces"])
async def test_of_write_a_unless_b_and_write_b_unless_a_only_one_wins(pair, exists):
    async def race(n):
        paths = [f"/tasks/A{n}/x", f"/tasks/B{n}/x"]
        writes = [
            state.write(path, 1, guards=[{"path": unless, "exists": False}])
            for state, path, unless in zip(pair, paths, reversed(paths), strict=True)
        ]
        return sorted(type(it).__name__ for it in await asyncio.gather(*writes, return_exceptions=True))

    if exists:
        await pair[0].write_many([Write(f"/tasks/{it}{n}/other", 1) for it in "AB" for n in range(50)])
    assert [await race(n) for n in range(50)] == [["Event", "GuardFailed"]] * 50


async def test_a_fact_taken_to_be_absent_is_found_by_the_statement(pair, steps):
    one, other = pair
    await other.write("/tasks/T/old", "kept", idempotency_key="k")
    await one.write("/tasks/T/new", 1)
    await warm_up(one)
    steps.clear()
    assert (await one.write("/tasks/T/old", "lost", if_absent=True)).value == "kept"
    assert steps == ["decide", "write", "read", "decide"]


async def test_a_key_taken_to_be_new_is_found_by_the_statement(pair):
    one, _ = pair
    first = await one.write("/tasks/T/a", 1, idempotency_key="k")
    assert await one.write("/tasks/T/a", 1, idempotency_key="k") == first
    assert len(await one.history("/tasks/T/a")) == 1


async def test_a_decision_on_old_definitions_commits_nothing(pair):
    one, other = pair
    await one.write("/tasks/T/a", 1)
    await other.define("policies", "p", {"pattern": "/tasks/*/a", "writers": ["platform:*"]})
    with pytest.raises(statelayer.Forbidden):
        await one.write("/tasks/T/a", 2)


async def test_many_callers_go_as_two_groups_and_one_namespace_keeps_their_order(pair, steps):
    one, _ = pair
    await warm_up(one)
    steps.clear()
    events = await asyncio.gather(*(one.write("/tasks/T/count", n) for n in range(100)))
    assert steps == ["decide", "write"] * 2
    assert [(event.seq, event.value) for event in events] == [(n + 1, n) for n in range(100)]
    assert (await one.verify("/tasks/T")).ok


@pytest.fixture
def two_groups(pair, steps, monkeypatch):
    """Holds the first write's statement back during the block, with the other writes in a group behind it."""
    one, _ = pair
    send, arrived, may_go = Postgres.commit_optimistically, asyncio.Event(), asyncio.Event()

    async def held(database, plan):
        if not arrived.is_set():
            arrived.set()
            await may_go.wait()
        return await send(database, plan)

    @asynccontextmanager
    async def start(first, *others):
        await warm_up(one)
        monkeypatch.setattr(Postgres, "commit_optimistically", held)
        steps.clear()
        try:
            task = asyncio.create_task(first)
            await arrived.wait()
            writes = asyncio.gather(task, *others)
            while len(one.engine.committer._groups) < 2:
                await asyncio.sleep(0)
            yield writes
        finally:
            may_go.set()

    return start


async def test_a_busy_namespace_decides_its_next_group_while_one_is_written(pair, steps, two_groups):
    one, _ = pair
    async with two_groups(*(one.merge("/warm/up/n", {str(n): n}) for n in range(15))) as writes:
        assert steps == ["decide", "decide"]
    assert [(event.version, len(event.value)) for event in await writes] == [(21 + n, n + 1) for n in range(15)]
    assert steps == ["decide", "decide", "write", "write"]
    assert (await one.verify("/warm/up")).ok


async def test_a_group_decided_on_one_that_fails_is_decided_again_behind_it(pair, two_groups):
    one, other = pair
    async with two_groups(*(one.write("/tasks/T/n", n) for n in range(15))) as writes:
        await other.write("/tasks/T/n", "between")
    assert [event.version for event in await writes] == list(range(2, 17))
    assert [event.value for event in await one.history("/tasks/T/n")] == ["between", *range(15)]
    assert (await one.verify("/tasks/T")).ok


async def test_a_group_that_must_read_does_not_overtake_the_one_ahead(pair, steps, two_groups):
    one, other = pair
    guards = [{"path": "/limits/L/n", "exists": False}]
    async with two_groups(*(one.write("/tasks/T/n", n, guards=guards if n else None) for n in range(15))) as writes:
        assert steps == ["decide"]
        await other.write("/tasks/T/n", "between")
    await writes
    assert [event.value for event in await one.history("/tasks/T/n")] == ["between", *range(15)]


async def test_a_write_that_is_cancelled_in_the_group_behind_is_not_sent(pair, two_groups):
    one, _ = pair

    async def impatient():
        write = asyncio.create_task(one.write("/tasks/T/n", "cancelled"))
        await give_up.wait()
        write.cancel()
        gave_up.set()

    give_up, gave_up = asyncio.Event(), asyncio.Event()
    first, *others = (one.write("/tasks/T/n", n) for n in range(15))
    async with two_groups(first, impatient(), *others) as writes:
        assert len(one.engine.committer._groups[1].entries) == 15
        give_up.set()
        await gave_up.wait()
    await writes
    assert [event.value for event in await one.history("/tasks/T/n")] == list(range(15))


async def test_a_group_that_waits_behind_another_leaves_room_for_other_namespaces(pair, two_groups):
    one, _ = pair
    async with two_groups(*(one.write("/tasks/T/n", n) for n in range(15))) as writes:
        elsewhere = await asyncio.gather(*(one.write(f"/tasks/U{n}/n", n) for n in range(12)))
        assert [event.seq for event in elsewhere] == [1] * 12 and not writes.done()
    assert len(await writes) == 15


async def test_a_key_repeated_in_the_group_behind_writes_once(pair, two_groups):
    one, _ = pair
    async with two_groups(*(one.write("/tasks/T/n", 1, idempotency_key="k") for _ in range(15))) as writes:
        pass
    assert await writes == await one.history("/tasks/T/n") * 15


async def test_many_callers_keep_their_order_in_a_namespace_that_another_process_also_writes(pair):
    one, other = pair
    await warm_up(one)
    numbers = iter(range(2000))

    async def call():
        for n in numbers:
            if n % 400 == 399:
                interruptions.append(asyncio.create_task(other.write("/tasks/T/other", n)))
            assert (await one.write("/tasks/T/n", n)).version == n + 1

    interruptions = []
    await asyncio.gather(*(call() for _ in range(64)))
    await asyncio.gather(*interruptions)
    verified = await one.verify("/tasks/T")
    assert (verified.ok, verified.seq) == (True, 2005)


async def test_writes_that_are_tried_again_keep_their_order(pair, steps):
    one, other = pair
    await warm_up(one)
    await one.write("/tasks/T/count", "first")
    await other.write("/tasks/T/count", "between")
    steps.clear()
    events = await asyncio.gather(*(one.write(f"/tasks/{'TU'[n % 2]}/count", n) for n in range(100)))
    assert steps[:2] == ["decide", "write"] and "read" in steps
    assert [event.seq for event in events[::2]] == list(range(3, 53))
    assert [event.value for event in await one.history("/tasks/T/count")] == ["first", "between", *range(0, 100, 2)]
    assert [event.value for event in await one.history("/tasks/U/count")] == list(range(1, 100, 2))
    assert (await one.verify("/tasks/T")).ok


async def test_a_run_is_woken_although_a_change_to_it_in_the_same_group_fails(pair, monkeypatch):
    """The run's namespace turns out to be stale, so its stored row stays, and that is what must be woken."""
    one, other = pair
    app = statelayer.App()
    app.subscribe("s", "/tasks/*/go", workflow="w")

    @app.workflow("w")
    async def wait(run):
        await run.wait_for("/replies/R/reply")

    async with working(one, app) as scratch:
        await one.write("/tasks/T/go", 1)
        await scratch.run_until_idle()
    [run] = await one.runs(status="waiting")
    send, due = Postgres.commit_optimistically, []

    async def after_another_write(database, plan):
        monkeypatch.undo()
        await other.write("/tasks/T/note", 1)
        committed = await send(database, plan)
        due.extend(run_sql(one.engine.database.url.dsn, "SELECT due_at IS NOT NULL FROM state_outbox"))
        assert set(plan.units) - set(committed.namespaces) == {"/tasks/T"}
        return committed

    monkeypatch.setattr(Postgres, "commit_optimistically", after_another_write)
    event = await log.by_id(one.engine.database, run.event_id)
    cancel = one.engine.committer.commit(Intervene(event, run.id, "cancel", "ops"))
    reply = one.engine.committer.commit(
        appends.Append(Author("a", "api"), Request([own_change("/replies/R/reply", 1)]))
    )
    await asyncio.gather(cancel, reply)
    assert due == [(True,)]


async def test_readers_of_a_shared_fact_give_way_to_its_waiting_writer(pair, postgres_url, steps):
    one, _ = pair
    await one.write("/limits/L/n", 1)
    guards = [{"path": "/limits/L/n", "version": 1}]
    async with holding(postgres_url, "SELECT FROM state_heads WHERE namespace = '/limits/L' FOR SHARE"):
        await one.write("/tasks/T/a", 1, guards=guards)
    assert "lock" not in steps
    async with holding(postgres_url, locks.announce_waiting_writer("'/limits/L'")):
        await one.write("/tasks/T/a", 2, guards=guards)
    assert "lock" in steps


async def test_a_bug_fails_only_its_caller_and_is_logged_as_ours(state, monkeypatch, caplog):
    def broken(change_set, event, *_):
        if event.value == "secret":
            raise KeyError(event.value)

    monkeypatch.setattr(appends, "create_runs", broken)
    writes = [state.write("/tasks/T/a", value) for value in (1, "secret", 3)]
    first, bug, last = await asyncio.gather(*writes, return_exceptions=True)
    assert (first.seq, type(bug), last.seq) == (1, KeyError, 2)
    assert "a bug in statelayer" in caplog.text and "in broken" in caplog.text and "secret" not in caplog.text


async def test_a_bug_after_the_commit_does_not_commit_again(state, monkeypatch):
    monkeypatch.setattr(Cache, "apply", lambda *_: 1 / 0)
    outcomes = await asyncio.gather(*(state.write("/tasks/T/a", n) for n in (1, 2)), return_exceptions=True)
    assert list(map(type, outcomes)) == [ZeroDivisionError] * 2
    assert [event.value for event in await state.history("/tasks/T/a")] == [1, 2]


async def test_nobody_is_refused_for_a_write_that_did_not_commit(pair):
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


async def test_control_characters_in_what_users_send_are_stored_as_text(state):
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
    assert state.engine.committer._next_runner.cancel()
    assert (await write).version == 1
