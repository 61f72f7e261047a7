"""What `within` does with every driver, on both databases."""

import asyncio
import signal
import sys
import threading

import pytest

import statelayer
from statelayer import Write
from statelayer.engine.cache import Cache
from tests.rig.callers import ASYNC, BLOCKING, DRIVERS, calling
from tests.rig.working import only_run, values, working

ORDER = "INSERT INTO orders VALUES ('T')"


class Abandon(Exception):
    pass


@pytest.fixture
async def app(state):
    made = statelayer.App()
    made.subscribe("on-request", "/tasks/*/request", workflow="note")

    @made.workflow("note")
    async def note(run):
        run.write(f"{run.event.namespace}/seen", run.event.value)

    await state.apply(made.definitions)
    return made


@pytest.mark.parametrize("fact_first", [False, True])
async def test_a_row_a_fact_and_its_run_commit_together(caller, state, app, orders, fact_first):
    async with caller.transaction():
        if not fact_first:
            await caller.execute(ORDER)
        event = await caller.write("/tasks/T/request", {"cents": 900}, expected_version=0)
        if fact_first:
            await caller.execute(ORDER)
        assert (await state.read("/tasks/T/request"), list(await state.runs()), orders()) == (None, [], [])
    assert (await state.read("/tasks/T/request"), orders()) == (event, ["T"])
    async with working(state, app):
        pass
    assert (await state.read("/tasks/T/seen")).caused_by == event.id
    assert (await state.verify("/tasks/T")).ok


async def test_a_rollback_leaves_no_fact_no_run_no_key_and_no_gap(caller, state, app, orders):
    with pytest.raises(Abandon):
        async with caller.transaction():
            await caller.write("/tasks/T/request", "lost", idempotency_key="k")
            await caller.execute(ORDER)
            raise Abandon
    assert (list(await state.events("/tasks/T")), list(await state.runs()), orders()) == ([], [], [])
    assert list(await state.namespaces("/tasks/*")) == []
    async with caller.transaction():
        event = await caller.write("/tasks/T/request", "kept", idempotency_key="k", expected_version=0)
    assert (event.seq, event.version) == (1, 1)
    assert (await only_run(state)).event_id == event.id


async def test_a_savepoint_takes_back_only_what_was_written_inside_it(caller, state, app, orders):
    async with caller.transaction():
        await caller.write("/tasks/T/a", 1)
        async with caller.savepoint():
            await caller.write("/tasks/T/a", 2)
            with pytest.raises(Abandon):
                async with caller.savepoint():
                    await caller.execute(ORDER)
                    await caller.write_many([Write("/tasks/T/a", "lost"), Write("/tasks/U/request", "lost")])
                    raise Abandon
        assert (await caller.read("/tasks/T/a")).value == 2
        await caller.write("/tasks/T/a", 3, expected_version=2)
    assert [(it.seq, it.value) for it in await state.history("/tasks/T/a")] == [(1, 1), (2, 2), (3, 3)]
    assert (await state.read("/tasks/U/request"), list(await state.runs()), orders()) == (None, [], [])
    assert (await state.verify("/tasks/T")).ok


async def test_every_refusal_is_statelayers_and_leaves_the_transaction_usable(caller, state, orders):
    await state.write("/tasks/T/a", 1, idempotency_key="k")
    await state.define("policies", "typed", {"pattern": "/tasks/*/n", "schema": {"type": "integer"}})
    refusals = {
        statelayer.VersionConflict: lambda: caller.write("/tasks/T/a", 2, expected_version=0),
        statelayer.GuardFailed: lambda: caller.write("/tasks/U/a", 2, guards=[{"path": "/tasks/T/a", "exists": False}]),
        statelayer.SchemaViolation: lambda: caller.write_many([Write("/tasks/V/a", 1), Write("/tasks/V/n", "x")]),
        statelayer.IdempotencyMismatch: lambda: caller.write("/tasks/T/a", 2, idempotency_key="k"),
        statelayer.NotFound: lambda: caller.delete("/tasks/T/missing"),
        statelayer.Forbidden: lambda: caller.write("/$system/policies/x", 1),
        statelayer.UnknownCause: lambda: caller.write("/tasks/T/b", 1, caused_by="0" * 32),
    }
    async with caller.transaction():
        await caller.execute(ORDER)
        for error, write in refusals.items():
            with pytest.raises(error):
                await write()
        await caller.execute("INSERT INTO orders VALUES ('U')")
        await caller.write("/tasks/T/a", 2, expected_version=1)
    assert (await values(state, "/tasks/**"), orders()) == ({"/tasks/T/a": 2}, ["T", "U"])


async def test_it_reads_its_own_writes_and_takes_every_option(caller, state):
    text = "50% off? $1 ':name' %s %(x)s \\ \0 é 🙂"
    old = await state.write("/tasks/T/old", {"a": 1})
    async with caller.transaction():
        first = await caller.write("/tasks/T/a", text, actor="shop", source="checkout", idempotency_key="k%s?")
        assert await caller.write("/tasks/T/a", text, actor="shop", source="checkout", idempotency_key="k%s?") == first
        assert await caller.write("/tasks/T/a", "other", if_absent=True) == first
        merged = await caller.merge("/tasks/T/old", {"b": 10**30}, caused_by=first.id)
        guards = [{"path": "/tasks/T/a", "version": 1}, {"pattern": "/tasks/T/x/*", "unchangedSinceSeq": 0}]
        await caller.write_many([Write("/tasks/U/a", 1), Write("/tasks/U/b", 2), Write("/tasks/V/a", 3)], guards=guards)
        await caller.delete("/tasks/U/b", expected_version=1)

        assert (await caller.read("/tasks/T/a"), await caller.read("/tasks/U/b")) == (first, None)
        assert await caller.read("/tasks/T/old", as_of_seq=1) == await caller.read("/tasks/T/old", as_of=old.at) == old
        assert list(await caller.facts("/tasks/T/*")) == [first, merged]
        assert list(await caller.facts("/tasks/T/*", as_of_seq=1)) == [old]
        assert list(await caller.facts("/tasks/T/*", as_of=old.at)) == [old]
        assert [it.path for it in await caller.facts("/tasks/*/a", where="$event.value eq 3")] == ["/tasks/V/a"]
        page = await caller.facts("/tasks/**", limit=3)
        assert [it.path for it in await caller.facts("/tasks/**", cursor=page.next)] == ["/tasks/V/a"]
    assert (await state.read("/tasks/T/a"), await state.read("/tasks/T/old")) == (first, merged)
    assert (first.value, first.actor, first.source) == (text, "shop", "checkout")
    assert (merged.value, merged.root_id) == ({"a": 1, "b": 10**30}, first.id)
    assert [(await state.verify(f"/tasks/{it}")).ok for it in "TUV"] == [True] * 3


async def test_a_policy_sees_the_transactions_own_facts_in_other_namespaces(caller, state):
    policy = {
        "pattern": "/tasks/*/go",
        "stateReads": {"open": "/limits/L/open"},
        "condition": "$reads.open.value eq true",
    }
    await state.define("policies", "open", policy)
    async with caller.transaction():
        with pytest.raises(statelayer.PolicyViolation):
            await caller.write("/tasks/T/go", 1)
        await caller.write("/limits/L/open", True)
        await caller.write("/tasks/T/go", 1)
    assert (await state.read("/tasks/T/go")).version == 1


async def test_the_commit_wakes_a_parked_run_and_runs_keep_their_order(caller, state):
    app, order = statelayer.App(), []
    app.subscribe("waiting", "/tasks/*/go", workflow="wait")
    app.subscribe("ordered", "/tasks/*/items/*", workflow="item", order_by="namespace")
    app.workflow("item")(lambda run: order.append(run.event.value))

    @app.workflow("wait")
    async def wait(run):
        return (await run.wait_for("/tasks/U/reply")).value

    async with working(state, app) as scratch:
        await state.write("/tasks/T/go", 1)
        await scratch.run_until_idle()
        async with caller.transaction():
            await caller.write("/tasks/U/reply", "paid")
            for n in range(3):
                await caller.write(f"/tasks/U/items/{n}", n)
    assert ((await only_run(state, subscription_id="waiting")).result, order) == ("paid", [0, 1, 2])


async def test_a_worker_and_a_watcher_elsewhere_hear_of_the_commit_without_polling(caller, database_url, app):
    if "pgbouncer=true" in database_url:
        pytest.skip("a pooler passes on no notifications")
    async with statelayer.connect(database_url, poll_seconds=3600) as other, working(other, app) as scratch:
        async with caller.transaction():
            await caller.write("/tasks/T/request", 1)
            watching = asyncio.ensure_future(other.wait_for("/tasks/T/request"))
            await other.read("/tasks/T/request")
            if not database_url.startswith("sqlite"):
                await scratch.run_until_idle()
        assert (await asyncio.wait_for(watching, 30)).value == 1
        assert (await other.wait_for("/tasks/T/seen", timeout=30)).value == 1


async def test_the_states_own_writes_never_build_on_what_was_rolled_back(caller, driver):
    def write(*args, **kwargs):
        own = caller.state.write
        return own(*args, **kwargs) if driver in ASYNC else asyncio.to_thread(own, *args, **kwargs)

    await write("/tasks/T/a", {"n": 1})
    with pytest.raises(Abandon):
        async with caller.transaction():
            await caller.merge("/tasks/T/a", {"lost": True})
            raise Abandon
    assert (await write("/tasks/T/a", {"n": 2}, expected_version=1)).seq == 2
    async with caller.transaction():
        assert (await caller.merge("/tasks/T/a", {"kept": True})).value == {"n": 2, "kept": True}
    assert (await write("/tasks/T/a", {"n": 4})).seq == 4


async def test_calls_side_by_side_on_one_connection_take_turns(caller, state):
    async with caller.transaction():
        writes = [caller.write("/tasks/T/a", n, expected_version=99 if n % 2 else None) for n in range(6)]
        outcomes = await asyncio.gather(*writes, return_exceptions=True)
    assert [type(it) for it in outcomes] == [statelayer.Event, statelayer.VersionConflict] * 3
    assert [it.value for it in await state.history("/tasks/T/a")] == [0, 2, 4]


@pytest.mark.parametrize("driver", ASYNC)
@pytest.mark.parametrize("first", [{"expected_version": 99}, {"expected_version": -1}], ids=["refused", "invalid"])
async def test_the_error_of_one_call_waits_for_those_beside_it_so_that_all_roll_back(caller, state, orders, first):
    with pytest.raises(statelayer.StateLayerError):
        async with caller.transaction():
            await caller.execute(ORDER)
            writes = [caller.write("/tasks/T/a", 0, **first), *(caller.write(f"/tasks/{it}/a", 1) for it in "UVW")]
            calls = [asyncio.ensure_future(it) for it in writes]
            try:
                await asyncio.gather(*calls)
            finally:
                unfinished = [it for it in calls if not it.done()]
    assert unfinished == []
    async with caller.transaction():
        await caller.write("/tasks/X/a", "kept")
    assert (await values(state, "/tasks/**"), orders()) == ({"/tasks/X/a": "kept"}, [])


@pytest.mark.parametrize("driver", [name for name in ASYNC if "session" in name])
async def test_calls_through_a_session_and_through_its_connection_take_turns_too(caller, state):
    async with caller.transaction():
        session = caller.driver.connection
        kept, refused = caller.state.within(session), caller.state.within(await session.connection())
        writes = [refused.write("/tasks/T/a", 1, expected_version=99), kept.write("/tasks/U/a", "kept")]
        outcomes = await asyncio.gather(*writes, return_exceptions=True)
    assert [type(it) for it in outcomes] == [statelayer.VersionConflict, statelayer.Event]
    assert await values(state, "/tasks/**") == {"/tasks/U/a": "kept"}


@pytest.mark.parametrize("driver", BLOCKING)
async def test_a_blocking_call_is_not_decided_on_a_cache_that_is_half_updated(caller, monkeypatch):
    put, half_way, decided = Cache._put, threading.Event(), threading.Event()

    def paused_put(cache, lookup, answer):
        if getattr(answer, "value_json", None) == '"closed"':
            half_way.set()
            decided.wait(30)
        put(cache, lookup, answer)

    async with caller.transaction():  # The first call asks the event loop for help, which it cannot give below.
        await caller.write("/tasks/U/a", 1)
    await asyncio.to_thread(caller.state.write, "/tasks/T/a", "open")
    monkeypatch.setattr(Cache, "_put", paused_put)
    closing = asyncio.ensure_future(asyncio.to_thread(caller.state.write, "/tasks/T/a", "closed"))
    try:
        assert await asyncio.to_thread(half_way.wait, 30)
        async with caller.transaction():
            with pytest.raises(statelayer.GuardFailed):
                await caller.write("/tasks/U/a", 2, guards=[{"path": "/tasks/T/a", "version": 1}])
    finally:
        decided.set()
        await closing


async def test_a_connection_that_would_commit_at_once_is_refused(driver, database_url, state):
    async with calling(driver, database_url, autocommit=True) as caller:
        for call in (lambda: caller.write("/tasks/T/a", 1), lambda: caller.read("/tasks/T/a")):
            with pytest.raises(statelayer.InvalidState, match="autocommit"):
                await call()
        assert await caller.execute("SELECT count(*) FROM state_heads") == [(0,)]


KILLED = """
import asyncio, os, signal, sys
from tests.rig.callers import calling

async def main(driver, url):
    async with calling(driver, url) as caller, caller.transaction():
        await caller.execute("INSERT INTO orders VALUES ('T')")
        await caller.write("/tasks/T/request", "lost")
        os.kill(os.getpid(), signal.SIGKILL)

asyncio.run(main(*sys.argv[1:]))
"""


async def test_a_kill_before_the_commit_leaves_nothing(driver, database_url, state, app, orders, processes):
    process = processes.start("-c", KILLED, driver, database_url, program=sys.executable)
    assert await asyncio.to_thread(process.wait, 120) == -signal.SIGKILL, processes.log()
    event = await state.write("/tasks/T/request", "kept", expected_version=0)
    assert (event.seq, (await only_run(state)).event_id, orders()) == (1, event.id, [])


@pytest.mark.parametrize("driver", [name for name in DRIVERS if "sqlalchemy" in name and "session" not in name])
async def test_sqlalchemy_begins_by_itself_and_commits_a_lone_fact(caller, state):
    event = await caller.write("/tasks/T/a", 1)
    assert await state.read("/tasks/T/a") is None
    await caller.run(caller.driver.connection.commit)
    assert await state.read("/tasks/T/a") == event
