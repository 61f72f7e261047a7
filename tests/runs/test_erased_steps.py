"""A step whose name a redaction has erased is never called again."""

import asyncio

import pytest

from statelayer import Branch
from statelayer_workers import check_runs
from tests.rig.forgetting import SECRET, tables_holding
from tests.rig.working import only_run, working


async def in_order(run, name, function):
    await run.step(name, function)


async def in_a_task(run, name, function):
    await asyncio.gather(run.step("other", lambda: None), run.step(name, function), run.step("last", lambda: None))


async def in_a_branch(run, name, function):
    await Branch(run, name).step("send", function)


async def in_a_frameworks_branch(run, name, function):
    await run.branch("node").step(name, function)


async def in_a_transaction(run, name, function):
    async def with_connection(_):
        return function()

    await run.transaction(name, with_connection)


async def redacted_while_parked(state, app):
    """Returns the ended run, and what `runs check` said of it while it was parked."""
    async with working(state, app):
        await state.write("/tasks/T/go", SECRET)
    await state.redact("/tasks/T/go", reason="asked")
    check = await check_runs(state, app)
    async with working(state, app):
        await state.resume((await only_run(state)).id, "yes")
    return await only_run(state), (check.fitting, len(check.unchecked), check.misfits)


@pytest.mark.parametrize("call", [in_order, in_a_task, in_a_branch, in_a_frameworks_branch, in_a_transaction])
@pytest.mark.parametrize("result", [SECRET, None])
async def test_it_replays_if_it_returned_nothing_and_otherwise_fails_the_run(state, app, on_go, sql, call, result):
    calls = []

    @on_go()
    async def handler(run):
        for number in range(2):
            await call(run, f"mail {number} to {SECRET}", lambda: calls.append("mail") or result)
        await run.ask("Go on?")
        await run.step("afterwards", calls.append, "afterwards")

    run, check = await redacted_while_parked(state, app)
    assert tables_holding(sql) == []
    if result is None:
        assert (run.status, calls, check) == ("completed", ["mail", "mail", "afterwards"], (1, 0, []))
    else:
        assert (run.error.code, calls, check) == ("redacted", ["mail", "mail"], (0, 1, []))


@pytest.mark.parametrize("call", [in_order, in_a_task, in_a_frameworks_branch])
async def test_a_name_that_was_made_of_the_erased_value_does_not_make_a_new_step(state, app, on_go, call):
    calls = []

    @on_go()
    async def handler(run):
        await call(run, f"mail {run.event.value}", lambda: calls.append("mail"))
        await run.ask("Go on?")

    run, check = await redacted_while_parked(state, app)
    assert (calls, run.error.code, check) == (["mail"], "redacted", (0, 1, []))


async def test_one_name_differs_between_runs_and_a_second_redaction_leaves_it(state, app, on_go):
    @on_go()
    async def handler(run):
        await run.step("mail", lambda: None)

    async def names():
        await state.redact("/tasks/*/go", reason="asked")
        return [step.name for run in await state.runs() for step in await state.run_steps(run.id)]

    async with working(state, app):
        for task in "TU":
            await state.write(f"/tasks/{task}/go", 1)
    one, other = first = await names()
    assert (one != other, one[:8], await names()) == (True, "$erased:", first)


async def test_a_check_still_finds_code_that_does_not_fit_a_readers_erased_record(state, app, on_go):
    name = "mail"

    @on_go()
    async def handler(run):
        await run.step(name, lambda: None)
        await run.read("/people/P/passport")
        await run.ask("Go on?")

    await state.write("/people/P/passport", SECRET)
    async with working(state, app):
        await state.write("/tasks/T/go", 1)
    await state.redact("/people/P/passport", reason="asked")
    name = "renamed"
    [misfit] = (await check_runs(state, app)).misfits
    assert "renamed" in misfit.message and "$erased:" in misfit.message
