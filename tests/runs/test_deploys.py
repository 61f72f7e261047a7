"""A handler's code changes while its runs are parked."""

import asyncio

import pytest

import statelayer
from statelayer_workers import Worker, check_runs
from tests.rig.working import only_run, working


def app_of(handler, **options):
    app = statelayer.App(**options)
    app.workflow("w")(handler)
    app.subscribe("s", "/tasks/*/go", workflow="w")
    return app


async def first(run):
    await run.ask("Start?")
    await run.step("charge", int)
    return await run.ask("Ship?")


async def inserted(run):
    await run.ask("Start?")
    await run.step("screen", int)
    await run.step("charge", int)
    return await run.ask("Ship?")


async def patched(run):
    await run.ask("Start?")
    if is_new := await run.patched("screening"):
        await run.step("screen", int)
    await run.step("charge", int)
    return [await run.ask("Ship?"), is_new]


async def appended(run):
    await first(run)
    await run.step("notify", int)
    return await run.ask("Close?")


async def appended_in_tasks(run):
    await first(run)
    return await asyncio.gather(run.step("notify", int), run.ask("Close?"))


async def answered(state, app, task, answers):
    """Starts the task's run, unless it exists, and answers that many questions."""
    async with working(state, app) as scratch:
        await state.write(f"/tasks/{task}/go", 1, if_absent=True)
        for _ in range(answers):
            await scratch.run_until_idle()
            await state.resume((await only_run(state, namespace=f"/tasks/{task}")).id, "yes")
    return await only_run(state, namespace=f"/tasks/{task}")


async def test_a_patch_is_taken_only_by_runs_that_have_not_passed_it_and_its_check_can_later_be_removed(state):
    for task, answers in [("before", 0), ("past", 1), ("kept", 0)]:
        await answered(state, app_of(first), task, answers)
    new = app_of(patched)
    assert (await check_runs(state, new)).to_dict() == {"fitting": 3, "misfits": [], "unchecked": []}
    results = [(await answered(state, new, task, answers)).result for task, answers in [("before", 2), ("past", 1)]]
    assert results == [["yes", True], ["yes", False]]
    await answered(state, new, "kept", 1)
    assert (await answered(state, app_of(inserted), "kept", 1)).result == "yes"


async def test_a_patch_in_a_loop_holds_from_the_first_round_that_is_new(state):
    async def old(run):
        return [await run.ask("?") for _ in range(3)]

    async def new(run):
        return [[await run.patched("p"), await run.ask("?")][0] for _ in range(3)]

    await answered(state, app_of(old), "T", 1)
    assert (await answered(state, app_of(new), "T", 2)).result == [False, False, True]


@pytest.mark.parametrize("newer", [appended, appended_in_tasks])
async def test_old_code_leaves_a_longer_record_for_new_code(state, newer):
    await answered(state, app_of(newer), "T", 2)
    run = await answered(state, app_of(first), "T", 1)
    assert (run.status, run.attempt, run.error) == ("pending", 1, None)
    assert (await answered(state, app_of(newer), "T", 0)).status == "completed"


async def test_a_record_that_nobody_can_take_for_ten_minutes_is_a_mismatch(state):
    await answered(state, app_of(appended), "T", 2)
    async with working(state, app_of(first)) as scratch:
        await state.resume((await only_run(state)).id, "yes")
        await scratch.advance(590)
        assert (await only_run(state)).status == "pending"
        await scratch.advance(11)
    assert (error := (await only_run(state)).error).code == "record_mismatch" and "'notify'" in error.message


async def test_a_rolling_deploy_fails_no_run(state, database_url):
    tasks = [f"/tasks/{number}" for number in range(20)]
    async with (
        statelayer.connect(database_url) as other,
        Worker(state, app_of(first)),
        Worker(other, app_of(patched)),
    ):

        async def play(task, through):
            await through.write(f"{task}/go", 1)
            with state.engine.signals.on_news("runs") as signal:
                while not (run := await only_run(state, namespace=task)).ended_at:
                    if run.status == "needs_input":
                        await through.resume(run.id, "yes", question_id=run.question_id)
                    await signal.wait(0.05)
            return run.status

        statuses = await asyncio.gather(*(play(task, (state, other)[n % 2]) for n, task in enumerate(tasks)))
    assert statuses == ["completed"] * 20


@pytest.mark.parametrize(("other_version", "outcome"), [("2", "pending"), ("1", "failed")])
async def test_a_misfit_is_handed_back_only_if_a_live_worker_has_another_version(
    state, database_url, other_version, outcome
):
    await answered(state, app_of(first), "T", 1)
    async with statelayer.connect(database_url) as other, Worker(other, app_of(first, version=other_version)) as busy:
        await busy._periodic_tasks[0].stop(5)
        while not (await state.status()).workers:
            await asyncio.sleep(0.01)
        assert (await answered(state, app_of(inserted, version="1"), "T", 1)).status == outcome


async def test_a_check_lists_the_runs_that_would_not_fit_calls_no_step_and_writes_nothing(state):
    calls = []

    async def changed(run):
        await run.ask("Start?")
        run.write("/tasks/T/out", 1)
        await run.step("screen", calls.append, 1)

    async def broken(run):
        raise KeyError("price")

    async def writes_directly(run):
        await run.state.write("/tasks/T/out", 1)

    before = await answered(state, app_of(first), "before", 0)
    past = await answered(state, app_of(first), "past", 1)
    await answered(state, app_of(first), "ended", 2)
    await state.resume(before.id, "yes")
    dump = [line async for line in state.export_lines()]

    found = await check_runs(state, app_of(changed))
    assert (found.fitting, [it.run_id for it in found.misfits]) == (1, [past.id])
    assert "'screen'" in found.misfits[0].message and "'charge'" in found.misfits[0].message
    assert ["KeyError" in it.message for it in (await check_runs(state, app_of(broken))).misfits] == [True, True]
    for app in (app_of(writes_directly), statelayer.App()):
        assert ((found := await check_runs(state, app)).misfits, len(found.unchecked)) == ([], 2)
    assert (calls, [line async for line in state.export_lines()]) == ([], dump)


async def test_the_command_exits_with_1_if_a_run_would_not_fit(state, processes, tmp_path):
    run = await answered(state, app_of(appended_in_tasks), "T", 2)
    (tmp_path / "apps.py").write_text(f"from {__name__} import *\nold, same = app_of(first), app_of(appended_in_tasks)")
    same, old = (processes.run("runs", "check", "--app", f"apps:{name}") for name in ("same", "old"))
    assert (same.returncode, same.stdout) == (0, "Of 1 run checked, 0 would not fit.\n"), same.stderr
    assert old.returncode == 1 and run.id in old.stdout and "'notify'" in old.stdout


async def test_a_check_finds_a_question_whose_answer_the_new_code_would_not_see(state):
    async def old(run):
        await asyncio.gather(run.ask("Pay?"), run.sleep(60))

    async def new(run):
        await asyncio.gather(run.step("first", int), run.ask("Pay?"), run.sleep(60))

    await answered(state, app_of(old), "T", 0)
    assert [len((await check_runs(state, app_of(code))).misfits) for code in (old, new)] == [0, 1]
