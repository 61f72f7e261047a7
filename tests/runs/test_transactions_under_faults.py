"""`run.transaction` on PostgreSQL, beside other transactions and when connections, leases and workers are lost."""

import asyncio

import pytest
from sqlalchemy import text

import statelayer
from tests.rig.needs import need
from tests.rig.pooler import PROGRAM, pooled
from tests.rig.postgres import run_sql
from tests.rig.proxy import Proxy
from tests.rig.working import only_run, working
from tests.runs.crediting import credit


@pytest.fixture
def database_url(postgres_url):
    return postgres_url


async def test_a_slow_one_holds_up_no_other_commit_even_in_its_own_namespace(state, app, on_go, balance):
    is_inside, may_end = asyncio.Event(), asyncio.Event()

    async def slow(connection):
        await credit(connection, 900)
        is_inside.set()
        await may_end.wait()

    @on_go()
    async def settle(run):
        if run.event.value == "slow":
            await asyncio.gather(run.transaction("slow", slow), beside(run))
        else:
            await run.transaction("quick", lambda connection: connection.scalar(text("SELECT 1")))
            run.write("/tasks/T/quick", 1)

    async def beside(run):
        await is_inside.wait()
        await run.step("beside", run.write, "/tasks/T/beside", 1)

    async with working(state, app):
        await state.write("/tasks/T/go", "slow")
        await state.wait_for("/tasks/T/beside")
        await state.write("/tasks/T/go", "quick")
        await state.wait_for("/tasks/T/quick")
        await state.define("policies", "any", {"pattern": "/tasks/**", "schema": {}})
        may_end.set()
    assert ({it.status for it in await state.runs()}, balance()) == ({"completed"}, 900)


async def test_no_more_connections_are_open_than_the_pool_allows(database_url, app, on_go):
    inside, most, full = set(), set(), asyncio.Barrier(3)

    async def note(connection):
        inside.add(connection)
        await full.wait()
        most.add(len(inside))
        pid = await connection.scalar(text("SELECT pg_backend_pid()"))
        inside.remove(connection)
        return pid

    on_go()(lambda run: run.transaction("note", note))
    async with statelayer.connect(database_url, transaction_pool_size=3) as state:
        async with working(state, app):
            await state.write_many([statelayer.Write(f"/tasks/T{n}/go", n) for n in range(30)])
        runs = await state.runs(status="completed")
    assert (len(runs), max(most)) == (30, 3)
    assert "pgbouncer" in database_url or len({it.result for it in runs}) == 3


async def test_the_victim_of_a_deadlock_starts_over_within_its_attempt(state, app, on_go, balance, sql):
    sql("INSERT INTO balances VALUES ('B', 0)")
    both_hold_one, calls = asyncio.Barrier(2), []

    async def transfer(connection, ids):
        calls.append(ids)
        for id in ids:
            await connection.execute(text("UPDATE balances SET cents = cents + 1 WHERE id = :id"), {"id": id})
            if id == ids[0] and len(calls) <= 2:
                await both_hold_one.wait()

    @on_go()
    async def settle(run):
        run.write(f"{run.event.namespace}/before", 1)
        await run.transaction("transfer", transfer, run.event.value)

    async with working(state, app):
        await state.write_many([statelayer.Write("/tasks/T/go", "SB"), statelayer.Write("/tasks/U/go", "BS")])
    assert [(it.status, it.attempt) for it in await state.runs()] == [("completed", 1)] * 2
    assert (len(calls), balance(), [it.version for it in await state.facts("/tasks/*/before")]) == (3, 2, [1, 1])


async def test_the_function_may_choose_its_isolation_level(state, app, on_go, balance):
    async def add_one(connection):
        await connection.execute(text("SET TRANSACTION ISOLATION LEVEL SERIALIZABLE"))
        cents = await connection.scalar(text("SELECT cents FROM balances"))
        await connection.execute(text("UPDATE balances SET cents = :cents"), {"cents": cents + 1})

    on_go()(lambda run: run.transaction("add", add_one))
    async with working(state, app):
        await state.write_many([statelayer.Write(f"/tasks/T{n}/go", n) for n in range(6)])
    assert ({it.status for it in await state.runs()}, balance()) == ({"completed"}, 6)


async def test_a_run_that_another_process_has_cancelled_commits_no_sql(database_url, app, on_go, balance, state):
    async def pay(connection, run_id):
        await credit(connection, 900)
        await state.cancel(run_id)

    on_go()(lambda run: run.transaction("pay", pay, run.id))
    async with statelayer.connect(database_url, poll_seconds=3600) as other, working(other, app):
        await other.write("/tasks/T/go", 1)
    assert ((await only_run(state)).status, balance()) == ("cancelled", 0)


@pytest.mark.plain_postgres
@pytest.mark.parametrize(("fault", "calls"), [("cut", 2), ("lost reply", 1), ("late commit", 2)])
async def test_a_lost_connection_credits_once(database_url, app, on_go, balance, monkeypatch, fault, calls):
    called = []
    monkeypatch.setattr("tests.rig.proxy.is_a_commit", lambda data: b"COMMIT" in data)

    async def pay(connection):
        called.append(await credit(connection, 900))
        if len(called) == 1 and fault == "cut":
            proxy.cut()
        elif len(called) == 1:
            proxy.replies_to_drop, proxy.commits_to_hold = (1, 0) if fault == "lost reply" else (0, 1)

    @on_go()
    async def settle(run):
        run.write("/tasks/T/settlement", 900)
        await run.transaction("pay", pay)

    async with (
        Proxy(database_url, aimed_at=b"UPDATE balances") as proxy,
        statelayer.connect(proxy.url, database_timeout_seconds=1) as state,
    ):
        async with working(state, app):
            await state.write("/tasks/T/go", 1)
            await asyncio.wait_for(state.wait_for("/tasks/T/settlement"), 30)
        run = await only_run(state)
        assert (run.status, run.attempt, balance()) == ("completed", 1, 900)
        # A slow machine may cause a further try. What matters is that no call came after a commit, and so saw 1,800.
        assert set(called) == {900} and len(called) >= calls
        assert (proxy.replies_to_drop, proxy.commits_to_hold) == (0, 0)
        assert len(await state.history("/tasks/T/settlement")) == 1


@pytest.mark.plain_postgres
@pytest.mark.parametrize("is_pooled", [False, True])
async def test_the_users_tables_are_found_beside_a_log_in_its_own_schema(database_url, app, on_go, balance, is_pooled):
    run_sql(database_url, "CREATE SCHEMA log")
    run_sql(database_url, f"ALTER DATABASE {database_url.rpartition('/')[2]} SET synchronous_commit = off")
    run_sql(database_url, "CREATE TABLE commits (synchronous text)")
    note = "BEGIN INSERT INTO commits VALUES (current_setting('synchronous_commit')); RETURN NULL; END"
    run_sql(database_url, f"CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $${note}$$")
    at_commit = "AFTER UPDATE ON balances INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION note()"
    run_sql(database_url, f"CREATE CONSTRAINT TRIGGER noting {at_commit}")
    on_go()(lambda run: run.transaction("pay", credit, 1))
    need(PROGRAM, "PgBouncer")
    with pooled(database_url) as pooled_url:
        url = f"{pooled_url}&schema=log" if is_pooled else f"{database_url}?schema=log"
        async with statelayer.connect(url) as state, working(state, app):
            await state.write_many([statelayer.Write(f"/tasks/T{n}/go", n) for n in range(20)])
    assert (balance(), run_sql(database_url, "SELECT DISTINCT synchronous FROM commits")) == (20, [("on",)])


async def test_a_migration_between_two_transactions_fails_neither(state, app, on_go, balance, sql):
    async def look(connection):
        return len((await connection.execute(text("SELECT * FROM balances"))).one())

    on_go()(lambda run: run.transaction("look", look))
    async with working(state, app) as scratch:
        await state.write("/tasks/T/go", 1)
        await scratch.run_until_idle()
        sql("ALTER TABLE balances ADD COLUMN currency text")
        await state.write("/tasks/T/go", 2)
    assert [it.result for it in await state.runs()] == [2, 3]


@pytest.mark.parametrize(
    ("statement", "error"), [("SET LOCAL ROLE pg_monitor", None), ("SET TRANSACTION READ ONLY", "invalid_state")]
)
async def test_the_function_may_take_another_role_but_not_forbid_writes(state, app, on_go, statement, error):
    async def change(connection):
        await connection.execute(text(statement))

    on_go()(lambda run: run.transaction("change", change))
    async with working(state, app):
        await state.write("/tasks/T/go", 1)
    run = await only_run(state)
    assert (run.status, run.error and run.error.code) == ("failed" if error else "completed", error)
