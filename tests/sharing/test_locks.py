"""Who waits for a caller's open transaction on PostgreSQL, and what happens when two of them meet."""

import asyncio
from contextlib import suppress

import pytest

import statelayer
from statelayer import Write
from statelayer.store.sharing.postgres import sqlstate_of
from tests.rig.callers import ON_POSTGRES, calling
from tests.rig.locks import until_waiting
from tests.rig.needs import need
from tests.rig.pooler import PROGRAM, pooled
from tests.rig.working import values

LIMITED = {"pattern": "/tasks/*/go", "stateReads": {"limit": "/limits/L/n"}, "condition": "$reads.limit.value gt 0"}
one_driver = pytest.mark.parametrize("driver", ["asyncpg"])


@pytest.fixture(params=ON_POSTGRES)
def driver(request):
    return request.param


async def test_only_the_writers_of_its_namespace_wait_and_they_follow_it(caller, state, database_url):
    await state.write("/tasks/T/a", 0)
    async with caller.transaction():
        await caller.write("/tasks/T/a", 1)
        behind = asyncio.ensure_future(state.write("/tasks/T/a", 2))
        await until_waiting(database_url)
        await asyncio.gather(*(state.write(f"/tasks/U{n}/a", n) for n in range(20)))
        assert ((await state.read("/tasks/T/a")).value, behind.done()) == (0, False)
    assert (await behind).version == 3


async def test_a_refused_write_keeps_no_lock(caller, state):
    async with caller.transaction():
        with pytest.raises(statelayer.VersionConflict):
            await caller.write("/tasks/T/a", 1, expected_version=7)
        await state.write("/tasks/T/a", 1)
        await state.define("policies", "limited", LIMITED)


async def test_a_fact_that_its_policy_only_read_holds_up_that_facts_writers_alone(driver, caller, state, database_url):
    await state.write("/limits/L/n", 1)
    await state.define("policies", "limited", LIMITED)
    takes_locks = [{"pattern": "/tasks/V/other", "unchangedSinceSeq": 0}]
    await state.write("/tasks/V/a", 0)
    async with calling(driver, database_url) as second, caller.transaction():
        await caller.write("/tasks/T/go", 1)
        await state.write("/tasks/U/go", 1)
        await state.write("/tasks/V/go", 1, guards=takes_locks)
        async with second.transaction():
            await second.write("/tasks/W/go", 1)
        lowering = asyncio.ensure_future(state.write("/limits/L/n", 0))
        await until_waiting(database_url)
        assert not lowering.done()
    await lowering
    assert len(await state.facts("/tasks/*/go")) == 4


async def test_a_wait_for_another_transaction_ends_in_503_and_the_caller_goes_on(driver, caller, database_url, orders):
    async with calling(driver, database_url, database_timeout_seconds=0.5) as second, caller.transaction():
        await caller.write("/tasks/T/a", 1)
        async with second.transaction():
            await second.execute("INSERT INTO orders VALUES ('U')")
            with pytest.raises(
                statelayer.Unavailable, match=r"'/tasks/T' locked for more than 0.5 s \(STATELAYER_DATA"
            ):
                await second.write("/tasks/T/a", 2)
            await second.write("/tasks/U/a", 2)
    assert orders() == ["U"]


@one_driver
async def test_a_caller_that_waits_for_itself_is_told_so(driver, database_url):
    async with calling(driver, database_url, database_timeout_seconds=0.5) as caller, caller.transaction():
        await caller.write("/tasks/T/a", 1)
        with pytest.raises(statelayer.Unavailable, match=r"'/tasks/T' locked.*It may be your own.*`within`"):
            await caller.state.write("/tasks/T/b", 2)
        with pytest.raises(statelayer.Unavailable, match=r"the definitions locked.*It may be your own"):
            await caller.state.define("policies", "limited", LIMITED)


@one_driver
async def test_a_change_of_definitions_waits_and_lets_others_pass(caller, state, database_url):
    async with caller.transaction():
        first = await caller.write("/tasks/T/go", 1)
        change = asyncio.ensure_future(state.define("policies", "limited", LIMITED))
        await until_waiting(database_url)
        for n in range(3):
            await state.write(f"/tasks/U{n}/go", 1)
        await caller.write("/tasks/V/go", 1)
        assert not change.done()
    await change
    async with caller.transaction():
        with pytest.raises(statelayer.PolicyViolation):
            await caller.write("/tasks/T/go", 2)
    assert await state.read("/tasks/T/go") == first


@one_driver
async def test_a_stream_of_overlapping_transactions_does_not_starve_a_change_of_definitions(
    driver, state, database_url
):
    under_way = asyncio.Barrier(5)

    async def keep_writing(name):
        async with calling(driver, database_url) as caller:
            await under_way.wait()
            with suppress(statelayer.PolicyViolation):
                while True:
                    async with caller.transaction():
                        await caller.write(f"/tasks/{name}/go", 1)
                        await caller.execute("SELECT pg_sleep(0.02 + random() / 50)")

    async with asyncio.TaskGroup() as group:
        for name in "ABCD":
            group.create_task(keep_writing(name))
        await under_way.wait()
        await state.wait_for("/tasks/D/go", after_version=1)
        assert (await state.define("policies", "limited", LIMITED))["version"] == 1


async def test_a_deadlock_is_the_drivers_own_error_and_the_other_caller_commits(driver, caller, state, database_url):
    both_hold_one = asyncio.Barrier(2)

    async def transfer(caller, first, second):
        async with caller.transaction():
            await caller.write(f"/tasks/{first}/a", first)
            await both_hold_one.wait()
            await caller.write(f"/tasks/{second}/a", first)

    async with calling(driver, database_url) as other:
        ends = await asyncio.gather(transfer(caller, "T", "U"), transfer(other, "U", "T"), return_exceptions=True)
    [error] = filter(None, ends)
    assert isinstance(error, caller.driver.error)
    assert sqlstate_of(error) == "40P01"
    assert set((await values(state, "/tasks/*/a")).values()) == {"U" if ends[0] else "T"}


@one_driver
async def test_an_ordinary_batch_that_crosses_a_caller_gives_way_and_commits_once(caller, state, database_url):
    await state.write_many([Write("/tasks/T/a", 0), Write("/tasks/U/a", 0)])
    async with caller.transaction():
        await caller.write("/tasks/U/a", "caller")
        batch = asyncio.ensure_future(state.write_many([Write("/tasks/T/a", "batch"), Write("/tasks/U/a", "batch")]))
        await until_waiting(database_url)
        await caller.write("/tasks/T/a", "caller")
    await batch
    assert [[it.value for it in await state.history(f"/tasks/{n}/a")] for n in "TU"] == [[0, "caller", "batch"]] * 2


CHANGES = {
    "a head": lambda state: state.write("/tasks/T/go", 1),
    "a new namespace": lambda state: state.write("/tasks/U/a", 1),
    "a fact that a policy reads": lambda state: state.write("/limits/L/n", 2),
    "the definitions": lambda state: state.define("policies", "typed", {"pattern": "/tasks/**", "schema": {}}),
}


@pytest.mark.plain_postgres
@pytest.mark.parametrize("isolation", ["REPEATABLE READ", "SERIALIZABLE"])
async def test_an_old_snapshot_fails_with_the_drivers_error_and_a_retry_succeeds(caller, state, orders, isolation):
    await state.write_many([Write("/limits/L/n", 1), Write("/tasks/T/go", 0)])
    await state.define("policies", "limited", LIMITED)
    writes = [Write("/tasks/T/go", "mine"), Write("/tasks/U/b", "mine")]
    for what, change in CHANGES.items():
        with pytest.raises(caller.driver.error) as raised:
            async with caller.transaction(isolation):
                await caller.execute("INSERT INTO orders VALUES ('T')")
                await change(state)
                await caller.write_many(writes)
        assert sqlstate_of(raised.value) == "40001", what
    async with caller.transaction(isolation):
        await caller.execute("INSERT INTO orders VALUES ('T')")
        await state.write("/tasks/V/go", "unrelated")
        await caller.write_many(writes)
        assert (await caller.write("/tasks/T/go", "again")).version == 4
    assert (orders(), (await state.verify("/tasks/T")).ok) == (["T"], True)


@one_driver
@pytest.mark.plain_postgres
async def test_an_old_snapshot_fails_even_if_its_process_has_not_seen_the_new_definitions(caller, state):
    with pytest.raises(caller.driver.error, match="could not serialize"):
        async with caller.transaction("REPEATABLE READ"):
            await caller.execute("SELECT 1")
            await state.define("policies", "limited", LIMITED)
            await caller.write("/tasks/T/go", 1)


@pytest.mark.parametrize("driver", ["asyncpg", "async-psycopg"])
async def test_a_call_that_is_cancelled_while_it_waits_leaves_the_transaction_usable(
    driver, caller, state, database_url
):
    async with calling(driver, database_url) as second, second.transaction():
        async with caller.transaction():
            await caller.write("/tasks/T/a", 1)
            waiting = asyncio.ensure_future(second.write("/tasks/T/a", 2))
            await until_waiting(database_url)
            waiting.cancel()
            await asyncio.wait([waiting])
        assert await second.execute("SHOW lock_timeout") == [("0",)]
        await second.write("/tasks/U/a", 3)
    assert await values(state, "/tasks/*/a") == {"/tasks/T/a": 1, "/tasks/U/a": 3}


@pytest.mark.plain_postgres
async def test_behind_a_pooler_callers_share_sessions_and_leave_nothing_on_them(driver, state, database_url, orders):
    need(PROGRAM, "PgBouncer")

    async def order(name):
        async with calling(driver, url) as caller:
            for n in range(8):
                with suppress(statelayer.VersionConflict):
                    async with caller.transaction():
                        assert await caller.execute("SHOW enable_seqscan") == [("on",)]
                        await caller.execute(f"INSERT INTO orders VALUES ('{name}{n}')")
                        await caller.merge(
                            "/tasks/T/orders", {f"{name}{n}": True}, expected_version=0 if n == 7 else None
                        )

    with pooled(database_url, default_pool_size=2) as url:
        await asyncio.gather(*map(order, "ABC"))
    assert sorted((await state.read("/tasks/T/orders")).value) == orders()
    assert len(orders()) == 21


@pytest.mark.plain_postgres
@one_driver
async def test_a_snapshot_from_before_the_log_existed_is_told_to_begin_again(caller, database_url, sql):
    sql("CREATE SCHEMA log")
    async with caller.transaction("REPEATABLE READ"):
        await caller.execute("SELECT 1")
        async with statelayer.connect(f"{database_url}?schema=log") as new:
            with pytest.raises(statelayer.Unavailable, match="Begin it again"):
                await new.within(caller.driver.connection).write("/tasks/T/a", 1)
