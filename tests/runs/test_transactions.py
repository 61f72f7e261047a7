"""`run.transaction` changes the user's tables exactly once."""

import asyncio
import signal
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal

import pytest
from sqlalchemy import text
from sqlalchemy.exc import IntegrityError
from sqlalchemy.ext.asyncio import AsyncSession

import statelayer
from statelayer.testing import Scratch
from statelayer_workers import Worker, check_runs
from tests.rig.working import only_run, values, working
from tests.runs import crediting
from tests.runs.crediting import credit


async def test_its_sql_its_result_and_the_held_writes_commit_together_and_once(state, app, on_go, balance):
    seen = []

    @on_go()
    async def settle(run):
        async def pay(connection, *, cents):
            run.write("/tasks/T/inside", run.effect_key == f"{key}:pay")
            total = await credit(connection, cents)
            seen.append((balance(), await values(state, "/tasks/T/*")))
            return total

        key = run.effect_key
        run.write("/tasks/T/before", 1)
        total = await run.transaction("pay", pay, cents=900)
        await run.ask("Close?")
        return total

    async with working(state, app) as scratch:
        await state.write("/tasks/T/go", 1)
        await scratch.run_until_idle()
        assert (balance(), seen) == (900, [(0, {"/tasks/T/go": 1})])
        assert await values(state, "/tasks/T/*") == {"/tasks/T/go": 1, "/tasks/T/before": 1, "/tasks/T/inside": True}
        assert ((await check_runs(state, app)).fitting, balance()) == (1, 900)
        await state.resume((await only_run(state)).id, "yes")
    run = await only_run(state)
    assert (run.status, run.result, balance(), len(seen)) == ("completed", 900, 900, 1)
    assert [(it.kind, it.name, it.value) for it in await state.run_steps(run.id)][:1] == [("step", "pay", 900)]
    assert len(await state.history("/tasks/T/before")) == 1
    assert (await state.verify("/tasks/T")).ok


@dataclass
class Receipt:
    amount: Decimal


async def test_an_annotated_function_gives_its_model_on_both_passes(state, app, on_go, balance):
    receipts = []

    async def pay(connection) -> Receipt:
        return Receipt(Decimal(await credit(connection, 110)).scaleb(-2))

    @on_go()
    async def settle(run):
        receipts.append(await run.transaction("pay", pay))
        await run.sleep(60)

    async with working(state, app) as scratch:
        await state.write("/tasks/T/go", 1)
        await scratch.advance(60)
    assert repr(receipts) == repr([Receipt(Decimal("1.10"))] * 2)


async def test_a_function_that_raises_changes_nothing_and_a_retry_calls_it_again(state, app, on_go, balance):
    @on_go(retry={"maxAttempts": 2, "backoffSeconds": 1})
    async def settle(run):
        async def pay(connection):
            await credit(connection, 900)
            run.write(f"/tasks/T/attempt-{run.attempt}", 1)
            if run.attempt == 1:
                raise RuntimeError("not yet")

        await run.transaction("pay", pay)

    async with working(state, app) as scratch:
        await state.write("/tasks/T/go", 1)
        await scratch.run_until_idle()
        assert balance() == 0
        await scratch.advance(60)
    assert (balance(), await values(state, "/tasks/T/*")) == (900, {"/tasks/T/go": 1, "/tasks/T/attempt-2": 1})


async def test_a_caught_error_of_the_database_is_replayed_and_keeps_the_held_writes(state, app, on_go, balance):
    caught = []

    @on_go()
    async def settle(run):
        run.write("/tasks/T/before", 1)
        try:
            await run.transaction("overdraw", credit, -31337)
        except IntegrityError as error:
            caught.append(type(error))
        await run.transaction("pay", credit, 5)
        await run.sleep(60)

    async with working(state, app) as scratch:
        await state.write("/tasks/T/go", 1)
        await scratch.advance(60)
    assert ((await only_run(state)).status, caught, balance()) == ("completed", [IntegrityError] * 2, 5)
    assert len(await state.history("/tasks/T/before")) == 1


async def test_a_constraint_that_fails_at_the_commit_is_the_steps_error(state, app, on_go, balance, sql):
    sql("CREATE TABLE payouts (id text REFERENCES balances DEFERRABLE INITIALLY DEFERRED)")

    @on_go()
    async def settle(run):
        async def pay_nobody(connection):
            await credit(connection, 900)
            await connection.execute(text("INSERT INTO payouts VALUES ('nobody')"))
            run.write("/tasks/T/inside", 1)

        run.write("/tasks/T/before", 1)
        with pytest.raises(IntegrityError):
            await run.transaction("orphan", pay_nobody)
        await run.transaction("pay", credit, 5)

    async with working(state, app):
        await state.write("/tasks/T/go", 1)
    run = await only_run(state)
    assert [(it.name, it.status) for it in await state.run_steps(run.id)] == [("orphan", "failed"), ("pay", "done")]
    assert (run.status, balance()) == ("completed", 5)
    assert await values(state, "/tasks/T/*") == {"/tasks/T/go": 1, "/tasks/T/before": 1}


async def test_a_refused_write_rolls_the_sql_back_and_fails_the_run(state, app, on_go, balance):
    @on_go()
    async def settle(run):
        run.write("/tasks/T/settlement", 900, expected_version=0)
        await run.transaction("pay", credit, 900)

    async with working(state, app):
        await asyncio.gather(state.write("/tasks/T/go", 1), state.write("/tasks/T/go", 2))
    ends = sorted((it.status, it.error and it.error.code) for it in await state.runs())
    assert (ends, balance()) == ([("completed", None), ("failed", "version_conflict")], 900)


async def _commits(connection):
    await credit(connection, 900)
    await connection.commit()


async def _commits_and_goes_on(connection):
    await credit(connection, 900)
    with pytest.raises(statelayer.InvalidState):
        await connection.commit()


async def _rolls_back(connection):
    await credit(connection, 900)
    await connection.rollback()


async def _sends_commit(connection):
    await credit(connection, 900)
    await connection.execute(text("commit"))


async def _returns_no_json(connection):
    await credit(connection, 900)
    return {1, 2}


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (_commits, "may not commit"),
        (_commits_and_goes_on, "ended its transaction"),
        (_rolls_back, "ended its transaction"),
        (_sends_commit, "may not commit"),
        (_returns_no_json, "not JSON"),
        (lambda connection: None, "must be async"),
    ],
)
async def test_a_function_that_breaks_the_rules_never_commits(state, app, on_go, balance, function, message):
    @on_go()
    async def settle(run):
        await (run.transaction("pay", function) if run.event.value == "bad" else run.transaction("pay", credit, 5))

    async with working(state, app) as scratch:
        await state.write("/tasks/T/go", "bad")
        await scratch.run_until_idle()
        await state.write("/tasks/U/go", "good")
    assert message in (await only_run(state, status="failed")).error.message
    assert balance() == 5


async def test_it_cannot_be_called_inside_a_step(state, app, on_go, balance):
    @on_go()
    async def settle(run):
        await run.step("outer", run.transaction, "pay", credit, 900)

    async with working(state, app):
        await state.write("/tasks/T/go", 1)
    assert ("inside a step" in (await only_run(state)).error.message, balance()) == (True, 0)


async def test_the_function_may_use_a_session_savepoints_and_within(state, app, on_go, balance):
    @on_go()
    async def settle(run):
        async def pay(connection):
            async with AsyncSession(connection) as session:
                await credit(session, 900)
                await session.commit()
            with pytest.raises(IntegrityError):
                async with connection.begin_nested():
                    await credit(connection, -5000)
            await run.state.within(connection).write("/tasks/T/direct", 1)
            return balance()

        return await run.transaction("pay", pay)

    async with working(state, app):
        await state.write("/tasks/T/go", 1)
    assert ((await only_run(state)).result, balance(), (await state.read("/tasks/T/direct")).seq) == (0, 900, 2)


async def test_transactions_and_steps_side_by_side_replay_in_their_order(state, app, on_go, balance):
    orders = []

    @on_go()
    async def settle(run):
        orders.append(order := [])

        async def one(n):
            await (run.transaction(f"pay {n}", credit, 1) if n % 2 else run.step(f"step {n}", asyncio.sleep, 0))
            run.write(f"/tasks/T/done/{n}", len(order))
            order.append(n)

        await asyncio.gather(*map(one, range(24)))
        await run.sleep(60)

    async with working(state, app) as scratch:
        await state.write("/tasks/T/go", 1)
        await scratch.advance(60)
    assert ((await only_run(state)).status, balance(), len(orders), orders[0]) == ("completed", 12, 2, orders[1])
    assert {it.version for it in await state.facts("/tasks/T/done/*")} == {1}


async def test_one_that_loses_a_race_is_rolled_back_and_frees_its_connection(state, app, on_go, balance):
    has_credited = asyncio.Event()

    async def hang(connection):
        await credit(connection, 900)
        has_credited.set()
        await asyncio.Event().wait()

    @on_go()
    async def settle(run):
        slow = asyncio.ensure_future(run.transaction("slow", hang))
        await has_credited.wait()
        slow.cancel()
        await asyncio.wait([slow])
        await run.transaction("pay", credit, 5)

    async with working(state, app):
        await state.write("/tasks/T/go", 1)
    assert ((await only_run(state)).status, balance()) == ("completed", 5)


async def test_one_that_outlasts_the_runs_timeout_is_rolled_back(state, app, on_go, balance):
    async def hang(connection):
        await credit(connection, 900)
        await asyncio.Event().wait()

    @on_go(timeout_seconds=0.5)
    async def settle(run):
        await run.transaction("slow", hang)

    async with working(state, app):
        await state.write("/tasks/T/go", 1)
    assert ((await only_run(state)).error.code, balance()) == ("timeout", 0)


async def test_workers_on_several_connections_credit_each_fact_once(database_url, state, app, on_go, balance):
    on_go()(lambda run: run.transaction("pay", credit, run.event.value))
    async with statelayer.connect(database_url) as other, working(state, app), working(other, app):
        await asyncio.gather(*((state, other)[n % 2].write(f"/tasks/T{n % 7}/go", n) for n in range(60)))
    assert ({it.status for it in await state.runs()}, balance()) == ({"completed"}, sum(range(60)))


async def test_a_graphs_branch_finds_its_transaction_again(state, app, on_go, balance):
    @on_go()
    async def settle(run):
        return [await run.branch("node").transaction("pay", credit, 900) for _ in range(2)]

    async with Worker(state, app):
        await state.write("/tasks/T/go", 1)
        await Scratch(state).run_until_idle()
    assert ((await only_run(state)).result, balance()) == ([900, 900], 900)


async def test_a_kill_before_the_commit_and_another_after_it_credit_once(state, balance, processes):
    processes.env["STATELAYER_LEASE_SECONDS"] = "1"
    await state.apply(crediting.app.definitions)
    await state.write("/tasks/T/go", 1)
    for cents in (0, 900):
        worker = processes.start("worker", "--app", "tests.runs.crediting:app")
        assert (await asyncio.to_thread(worker.wait, 60), balance()) == (-signal.SIGKILL, cents), processes.log()
    processes.start("worker", "--app", "tests.runs.crediting:app")
    assert ((await state.wait_for("/tasks/T/settlement", timeout=60)).value, balance()) == (900, 900)
    assert len(await state.history("/tasks/T/paying")) == 1


async def test_a_database_error_is_recorded_without_its_parameters(state, app, on_go, balance, sql):
    @on_go()
    async def settle(run):
        insert = text("INSERT INTO balances VALUES ('S', length(:card))")
        with pytest.raises(IntegrityError):
            await run.transaction("pay", lambda connection: connection.execute(insert, {"card": "4111-1111"}))

    async with working(state, app):
        await state.write("/tasks/T/go", 1)
    [(recorded,)] = sql("SELECT value FROM state_steps")
    assert ("IntegrityError" in recorded, "4111" in recorded) == (True, False)


async def test_a_stream_that_was_left_open_blocks_no_later_transaction(state, app, on_go, balance):
    streams = []

    async def peek(connection, fails):
        streams.append(await connection.stream(text("SELECT * FROM state_events")))
        await anext(streams[-1])
        if fails:
            raise ValueError

    @on_go()
    async def settle(run):
        for fails in (True, False):
            with suppress(ValueError):
                await run.transaction(f"peek {fails}", peek, fails)
            await run.step(f"note {fails}", str)
            await run.transaction(f"pay {fails}", credit, 5)

    async with working(state, app):
        await state.write_many([statelayer.Write(f"/tasks/T/{name}", 1) for name in ["go", *range(20)]])
    assert ((await only_run(state)).status, balance()) == ("completed", 10)


async def test_a_handler_is_never_told_of_a_timeout_whose_sql_committed(state, app, on_go, balance):
    paid = []

    @on_go()
    async def settle(run):
        async def pay(n):
            # The limits sweep across the time that a transaction takes, so some expire just as it is about to commit.
            with suppress(TimeoutError):
                async with asyncio.timeout(1.2**n / 2000):
                    await run.transaction(f"pay {n}", credit, 1)
                    paid.append(n)

        for n in range(40):
            await asyncio.gather(pay(n), run.step(f"beside {n}", asyncio.sleep, 1.2**n / 2500 % 0.02))
        await run.sleep(60)

    async with working(state, app) as scratch:
        await state.write("/tasks/T/go", 1)
        await scratch.run_until_idle()
        first_pass = list(paid)
        await scratch.advance(60)
    assert ((await only_run(state)).status, balance(), paid) == ("completed", len(first_pass), first_pass * 2)


async def test_one_that_writes_through_within_gets_past_a_step_that_waits_for_it(state, app, on_go, balance):
    has_written, has_stepped = asyncio.Event(), asyncio.Event()

    @on_go()
    async def settle(run):
        async def pay(connection):
            await credit(connection, 900)
            await run.state.within(connection).write("/tasks/T/direct", 1)
            has_written.set()
            await has_stepped.wait()

        async def beside():
            await has_written.wait()
            asyncio.get_running_loop().call_soon(has_stepped.set)

        await asyncio.gather(run.transaction("pay", pay), run.step("beside", beside))

    async with working(state, app):
        await state.write("/tasks/T/go", 1)
    run = await only_run(state)
    assert (run.status, run.attempt, balance(), (await state.read("/tasks/T/direct")).version) == (
        "completed",
        1,
        900,
        1,
    )


async def test_a_rollback_by_sqlite_itself_is_not_recorded_as_done(sqlite_url, app, on_go):
    async def pay(connection):
        await connection.execute(text("CREATE TABLE payouts (id text UNIQUE ON CONFLICT ROLLBACK)"))
        with suppress(IntegrityError):
            await connection.execute(text("INSERT INTO payouts VALUES ('T'), ('T')"))

    on_go()(lambda run: run.transaction("pay", pay))
    async with statelayer.connect(sqlite_url) as state:
        async with working(state, app):
            await state.write("/tasks/T/go", 1)
        assert "ended its transaction" in (await only_run(state, status="failed")).error.message
