"""`prune` drops the records of completed runs, and leaves the runs."""

from datetime import timedelta

import pytest

import statelayer
from statelayer import Write
from statelayer.operations import pruning
from statelayer.testing import Scratch
from statelayer_workers.upkeep import Upkeep
from tests.api.calling import until
from tests.rig.forgetting import SECRET, tables_holding
from tests.rig.working import only_run, working


async def days_pass(state, days):
    await Scratch(state).advance(timedelta(days))


@pytest.fixture
def noting(on_go):
    """A workflow that records a step, and then ends as its event's value says."""

    @on_go()
    async def handler(run):
        note = await run.step("note", lambda: SECRET)
        if run.event.value == "fail":
            raise statelayer.BusinessError("refused")
        if run.event.value == "ask":
            await run.ask("Go on?")
        run.write(f"{run.event.namespace}/done", True)
        return note


async def go(state, app, **tasks):
    async with working(state, app):
        await state.write_many([Write(f"/tasks/{task}/go", value) for task, value in tasks.items()])


async def pruned(state):
    return sorted(run.namespace for run in await state.runs() if run.pruned)


async def test_old_completed_runs_lose_their_records_as_a_dry_run_counted(state, app, noting, sql, monkeypatch):
    monkeypatch.setattr(pruning, "_RUNS_PER_COMMIT", 2)
    await go(state, app, **dict.fromkeys("ABCDE", "ok"))
    await days_pass(state, 31)
    assert ((await state.prune(before="30d", dry_run=True)).runs, await pruned(state)) == (5, [])
    counts = []
    assert (await state.prune(before="30d", on_progress=counts.append)).runs == 5
    assert (counts, tables_holding(sql), sql("SELECT * FROM state_steps")) == ([0, 2, 4, 5], [], [])
    assert {(run.status, run.pruned, run.result) for run in await state.runs()} == {("completed", True, None)}
    assert (await state.prune(before=timedelta(30))).runs == 0


async def test_failed_cancelled_unfinished_and_lately_completed_runs_are_untouched(state, app, noting):
    await go(state, app, old="ok", failed="fail", parked="ask", cancelled="ask", late="ask")
    await state.cancel((await only_run(state, namespace="/tasks/cancelled")).id)
    await days_pass(state, 31)
    async with working(state, app):
        await state.resume((await only_run(state, namespace="/tasks/late")).id, "yes")
    assert [(await state.prune(before=age)).runs for age in ("100y", "32d", "30d")] == [0, 0, 1]
    assert await pruned(state) == ["/tasks/old"]
    assert [(await state.run_steps(it.id))[0].value for it in await state.runs() if not it.pruned] == [SECRET] * 4


@pytest.mark.parametrize("fails", [False, True])
async def test_a_called_run_is_kept_until_its_caller_has_completed(state, app, on_go, fails):
    app.agent("double")(lambda run: run.input * 2)

    @on_go()
    async def handler(run):
        doubled = await run.call("double", 21)
        if fails and run.attempt == 1:
            raise statelayer.BusinessError("refused")
        return doubled if fails else await run.ask("Go on?") and doubled

    await go(state, app, T=1)
    await days_pass(state, 31)
    assert [(await state.prune(before="1d", dry_run=it)).runs for it in (True, False)] == [0, 0]
    caller = await only_run(state, subscription_id="s")
    async with working(state, app):
        await (state.retry(caller.id) if fails else state.resume(caller.id, "yes"))
    assert (await state.run(caller.id)).result == 42
    await days_pass(state, 2)
    assert [(await state.prune(before="1d", dry_run=it)).runs for it in (True, False)] == [2, 2]


async def test_traces_hold_a_backfill_does_not_fire_again_and_an_export_keeps_it(state, app, noting, tmp_path):
    await go(state, app, T="ok")
    done = await state.read("/tasks/T/done")
    before = await state.trace_causation(event_id=done.id)
    await days_pass(state, 31)
    await state.prune(before="30d")
    after = await state.trace_causation(event_id=done.id)
    assert (after.events, [run.id for run in after.runs]) == (before.events, [done.trigger.run_id])
    assert ((await state.backfill("s")).created, (await state.explain(done.caused_by))[0].fired) == (0, True)
    assert (await state.verify("/tasks/T")).ok
    async with statelayer.connect(f"sqlite:///{tmp_path}/copy.db") as copy:
        await copy.import_lines([line async for line in state.export_lines()])
        assert await pruned(copy) == ["/tasks/T"]


async def test_a_redaction_still_lists_what_a_pruned_reader_wrote(state, app, on_go):
    @on_go()
    async def handler(run):
        run.write("/tasks/T/copy", (await run.read("/people/P/passport")).value)

    await state.write("/people/P/passport", SECRET)
    await go(state, app, T=1)
    await days_pass(state, 2)
    assert (await state.prune(before="1d")).runs == 1
    assert [it.path for it in (await state.redact("/people/P/passport", reason="asked")).derived] == ["/tasks/T/copy"]


async def test_a_repeated_answer_is_recognised_and_a_new_one_refused(state, app, noting):
    await go(state, app, T="ask")
    asked = await only_run(state)
    async with working(state, app):
        await state.resume(asked.id, "yes", idempotency_key="k")
    await days_pass(state, 2)
    await state.prune(before="1d")
    assert (await state.resume(asked.id, "yes", idempotency_key="k")).pruned
    with pytest.raises(statelayer.StaleQuestion, match="was answered"):
        await state.resume(asked.id, "no", question_id=asked.question_id)
    for refused in (state.resume(asked.id, "no"), state.retry(asked.id), state.cancel(asked.id)):
        with pytest.raises(statelayer.InvalidState, match="completed"):
            await refused


async def test_a_repeated_completion_changes_nothing(state, app):
    app.define("agents", "far", {"kind": "pull"})
    app.subscribe("s", "/tasks/*/go", agent="far")
    await go(state, app, T=1)
    [claim] = await state.claim("far")
    await state.complete(claim.run.id, claim.token, result=7)
    await days_pass(state, 2)
    await state.prune(before="1d")
    again = await state.complete(claim.run.id, claim.token, result=7)
    assert (again.status, again.pruned, again.result) == ("completed", True, None)
    assert [(it.version, it.value) for it in await state.facts("/tasks/T/agents/far/results/*")] == [(1, 7)]


async def test_a_worker_prunes_only_if_it_has_the_setting(state, database_url, app, noting, monkeypatch):
    await go(state, app, old="ok")
    await days_pass(state, 5)
    await go(state, app, young="ok")
    assert "prune" not in Upkeep(state.engine).jobs()
    monkeypatch.setenv("STATELAYER_KEEP_RECORDS_DAYS", "7")
    async with statelayer.connect(database_url) as other:
        await days_pass(other, 8)
        async with working(other, app):
            await until(lambda: pruned(state))
        prune = Upkeep(other.engine).jobs()["prune"]
        while not (rest := await prune()):
            pass
    assert (await pruned(state), rest) == (["/tasks/old"], 7 * 3600)


async def test_an_age_that_could_be_misread_is_refused(sqlite_url):
    async with statelayer.connect(sqlite_url) as state:
        for age in (30, "30", "", "0s", "0.5s", "-1d", "1D", "1 month", "1d2h", "٣d", "101y", None, timedelta(0)):
            with pytest.raises(statelayer.InvalidRequest, match="such as 30d"):
                await state.prune(before=age)
        assert [(await state.prune(before=age)).runs for age in ("1s", " 1.5 h ", "2w", "100y")] == [0] * 4
