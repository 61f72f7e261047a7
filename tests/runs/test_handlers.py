import asyncio
import sys
import threading

import pydantic
import pytest

import statelayer
from tests.rig.working import only_run, values, working


async def test_a_resumed_handler_replays_its_steps_reads_and_answers(state, app, on_go):
    calls = []

    @on_go()
    async def handler(run):
        price, offers = await run.read("/tasks/T/price"), await run.facts("/tasks/T/offers/*")
        run.write("/tasks/T/begun", True)
        quoted = await run.step("quote", lambda: calls.append(run.effect_key) or price.value * 2)
        answers = [await run.ask({"quote": quoted}), await run.ask("sure?")]
        run.write("/tasks/T/out", [price.value, len(offers), quoted, answers, run.attempt, run.params])

    await state.write("/tasks/T/price", 10)
    async with working(state, app) as scratch:
        await state.write("/tasks/T/go", 1)
        await scratch.run_until_idle()
        run = await only_run(state)
        assert (run.status, run.prompt) == ("needs_input", {"quote": 20})
        await state.write("/tasks/T/price", 99)
        await state.write("/tasks/T/offers/late", 1)
        await state.resume(run.id, "yes")
    async with working(state, app):
        await state.resume(run.id, "sure")
    out = await state.read("/tasks/T/out")
    assert out.value == [10, 0, 20, ["yes", "sure"], 1, {"task": "T"}]
    assert out.reads == [{"path": "/tasks/T/price", "version": 1}]
    assert calls == [f"{run.id}:quote"] and (await state.read("/tasks/T/begun")).version == 1
    assert [(act.kind, act.value) for act in (await only_run(state)).interventions] == [
        ("resume", "yes"),
        ("resume", "sure"),
    ]


async def test_code_that_no_longer_fits_its_record_fails_naming_the_step_and_can_be_mended(state, app, on_go):
    names = ["charge"]

    @on_go()
    async def handler(run):
        await run.step(names[-1], int)
        run.write("/tasks/T/out", await run.ask("?"))

    async with working(state, app) as scratch:
        await state.write("/tasks/T/go", 1)
        await scratch.run_until_idle()
        names.append("bill")
        await state.resume((await only_run(state)).id, "yes")
        await scratch.run_until_idle()
        run = await only_run(state)
        assert run.error.code == "record_mismatch" and "'bill'" in run.error.message and "'charge'" in run.error.message
        names.pop()
        await state.retry(run.id)
    assert (await state.read("/tasks/T/out")).value == "yes"


async def test_waits_end_with_the_first_fact_that_fits_or_with_their_time(state, database_url, app, on_go):
    @on_go()
    async def handler(run):
        there = await run.wait_for("/tasks/T/go")
        paid = await run.wait_for("/bank/T/payment", condition="$event.value.cents gte 100", timeout=3600)
        await run.sleep(60)
        run.write("/tasks/T/out", [there.version, paid.version, await run.wait_for("/tasks/T/never", timeout=60)])

    async with working(state, app) as scratch, statelayer.connect(database_url) as other:
        await state.write("/tasks/T/go", 1)
        await scratch.run_until_idle()
        assert (await only_run(state)).status == "waiting"
        for cents in (5, 100, 7):
            await other.write("/bank/T/payment", {"cents": cents})
        await scratch.advance(61)
        assert await state.read("/tasks/T/out") is None
        await scratch.advance(61)
    assert (await state.read("/tasks/T/out")).value == [1, 2, None]


async def test_parked_runs_hold_no_worker(database_url, app, on_go):
    @on_go()
    async def handler(run):
        await run.ask("?")

    async with statelayer.connect(database_url, worker_slots=2, pool_size=1) as state:
        async with working(state, app):
            await state.write_many([statelayer.Write(f"/tasks/{n}/go", 1) for n in range(20)])
        assert [run.status for run in await state.runs()] == ["needs_input"] * 20


async def test_steps_that_run_side_by_side_are_each_kept_once(state, app, on_go):
    calls = []

    async def fetch(name):
        calls.append(name)
        return name.upper()

    @on_go()
    async def handler(run):
        found = await asyncio.gather(*(run.step(name, fetch, name) for name in "abc"))
        await run.sleep(10)
        run.write("/tasks/T/out", found)

    async with working(state, app) as scratch:
        await state.write("/tasks/T/go", 1)
        await scratch.advance(11)
    assert ((await state.read("/tasks/T/out")).value, sorted(calls)) == (["A", "B", "C"], ["a", "b", "c"])


class Order(pydantic.BaseModel):
    number: int

    class Unknown(Exception):
        pass


def find_order():
    raise Order.Unknown


@pytest.mark.parametrize(
    ("fails", "caught"),
    [(lambda: {}["key"], LookupError), (find_order, Order.Unknown), (Order, pydantic.ValidationError)],
)
async def test_a_steps_failure_that_was_caught_is_replayed_as_the_same_failure(state, app, on_go, fails, caught):
    calls = []

    @on_go()
    async def handler(run):
        try:
            await run.step("look", lambda: calls.append(1) or fails())
        except caught:
            await run.sleep(10)
            run.write("/tasks/T/out", "fell back")

    async with working(state, app) as scratch:
        await state.write("/tasks/T/go", 1)
        await scratch.advance(11)
    assert ((await state.read("/tasks/T/out")).value, calls) == ("fell back", [1])


async def test_a_plain_function_runs_in_a_thread_and_its_result_is_a_fact(state, app):
    @app.agent("a")
    def agent(run):
        return [run.read_sync(run.event.path).value, threading.current_thread() is threading.main_thread()]

    app.subscribe("s", "/tasks/*/go", agent="a")
    async with working(state, app):
        go = await state.write("/tasks/T/go", 7)
    result = await state.read(f"/tasks/T/agents/a/results/{go.id}")
    assert (result.value, result.actor, result.source, result.caused_by) == ([7, False], "agent:a", "agent", go.id)


def refuse(run):
    raise statelayer.BusinessError("no_stock", "\ud800" + "x" * 2_000_000)


@pytest.mark.parametrize(
    ("misbehave", "expected"),
    [
        (lambda run: float("nan"), ("validation", "invalid_value", 1)),
        (lambda run: object(), ("validation", "invalid_value", 1)),
        (lambda run: "x" * 2_000_000, ("validation", "too_large", 1)),
        (lambda run: run.write("/tasks/T/go", 1, expected_version=0), ("business", "version_conflict", 1)),
        (refuse, ("business", "no_stock", 1)),
        (lambda run: 1 / 0, ("execution", "exception", 2)),
        (lambda run: sys.exit(3), ("execution", "exception", 2)),
    ],
)
async def test_whatever_goes_wrong_is_one_error_fact_and_only_execution_is_retried(state, app, misbehave, expected):
    app.agent("a")(lambda run: run.write("/tasks/T/held", 1) or misbehave(run))
    app.subscribe("s", "/tasks/*/go", agent="a", retry={"maxAttempts": 2, "backoffSeconds": 0})
    async with working(state, app):
        go = await state.write("/tasks/T/go", 1)
    facts = await values(state, "/**")
    error = facts.pop(f"/tasks/T/agents/a/errors/{go.id}")
    assert (error["error"]["type"], error["error"]["code"], error["attempts"]) == expected
    assert facts == {"/tasks/T/go": 1}
