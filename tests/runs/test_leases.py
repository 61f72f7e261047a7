import asyncio
import signal
import sys

import pytest

import statelayer
from statelayer_workers import Worker
from tests.rig.working import only_run, working
from tests.runs import three_steps

# The first attempt tells the test that it has begun, and then goes on when the test makes a file.
SLOW = """
import asyncio, os, time, statelayer
app = statelayer.App()
app.subscribe("s", "/tasks/*/go", workflow="w")

@app.workflow("w")
async def slow(run):
    await run.step("begin", run.write, "/tasks/T/begun", True)
    while not os.path.exists("go-on"):
        time.sleep(0.01) if run.event.value == "block" else await asyncio.sleep(0.01)
    run.write("/tasks/T/out", "first")
"""


@pytest.fixture
def start_slow(state, processes, tmp_path):
    async def start(how, **settings):
        (tmp_path / "slow.py").write_text(SLOW)
        processes.env.update({f"STATELAYER_{name.upper()}": str(value) for name, value in settings.items()})
        worker = processes.start("worker", "--app", "slow:app")
        assert await state.wait_for("/$system/subscriptions/s", timeout=60), processes.log()
        await state.write("/tasks/T/go", how)
        assert await state.wait_for("/tasks/T/begun", timeout=60), processes.log()
        return worker

    return start


@pytest.fixture
def second(app):
    @app.workflow("w")
    async def take_over(run):
        await run.step("begin", int)
        run.write("/tasks/T/out", "second")

    return app


async def outs(state):
    await state.wait_for("/tasks/T/out", timeout=60)
    return [event.value for event in await state.history("/tasks/T/out")], (await only_run(state)).attempt


async def test_a_kill_at_each_commit_point_leaves_the_same_facts(state, processes):
    async def facts(task):
        return [(it.path.removeprefix(task), it.seq, it.version, it.value) for it in await state.events(task)]

    async with working(state, three_steps.app):
        await state.write("/tasks/unharmed/go", 1)
    assert len(expected := await facts("/tasks/unharmed")) == 7
    # The claim, three steps and the completion. There is no sixth, so that process is not killed.
    for number, moment in [*((n, moment) for n in range(1, 6) for moment in ("before", "after")), (6, "before")]:
        async with statelayer.connect(processes.url) as fresh:
            await fresh.write(f"/tasks/{moment}-{number}/go", 1)
            worker = processes.start("-m", "tests.runs.three_steps", number, moment, program=sys.executable)
            assert worker.wait(60) == (0 if number == 6 else -signal.SIGKILL), processes.log()
            async with working(fresh, three_steps.app) as scratch:
                await scratch.advance(20)
        assert await facts(f"/tasks/{moment}-{number}") == expected
    assert {run.status for run in await state.runs()} == {"completed"}


@pytest.mark.parametrize("how", ["block", "drain"])
async def test_a_worker_that_is_blocked_or_draining_keeps_its_lease(state, start_slow, second, tmp_path, how):
    worker = await start_slow(how, lease_seconds=2, drain_seconds=60)
    if how == "drain":
        worker.terminate()
    async with Worker(state, second):
        assert await state.wait_for("/tasks/T/out", timeout=4.5) is None
        (tmp_path / "go-on").touch()
        assert await outs(state) == (["first"], 1)
    assert how == "block" or worker.wait(30) == 0


async def test_sigterm_hands_back_a_run_that_does_not_finish_in_time(state, start_slow, second):
    worker = await start_slow("wait", drain_seconds=0.1)
    worker.terminate()
    assert worker.wait(30) == 0 and (await only_run(state)).status == "pending"
    async with Worker(state, second):
        assert await outs(state) == (["second"], 1)


async def test_a_worker_that_lost_its_lease_writes_nothing(state, start_slow, second, tmp_path):
    worker = await start_slow("block", lease_seconds=600)
    async with working(state, second) as scratch:
        await scratch.advance(1000)
    (tmp_path / "go-on").touch()
    worker.terminate()
    assert worker.wait(30) == 0
    assert await outs(state) == (["second"], 2)


async def test_a_run_that_keeps_losing_its_worker_fails_as_crashed(state, app):
    app.define("agents", "a", {"kind": "pull"})
    app.subscribe("s", "/tasks/*/go", agent="a")
    async with working(state, app) as scratch:
        await state.write("/tasks/T/go", 1)
        for attempt in range(1, 6):
            assert [claim.run.attempt for claim in await state.claim("a")] == [attempt]
            await scratch.advance(16)
    error = (await only_run(state)).error
    assert (error.type, error.code) == ("execution", "crashed")


async def test_workers_on_several_connections_share_a_backlog_and_double_nothing(state, database_url, app, on_go):
    on_go()(lambda run: run.write(f"{run.event.path}/done", True))
    await state.apply(app.definitions)
    await state.write_many([statelayer.Write(f"/tasks/{n}/go", 1) for n in range(200)])

    async def work():
        async with statelayer.connect(database_url, worker_slots=16) as own, working(own, app):
            pass

    await asyncio.gather(work(), work(), work())
    assert [fact.version for fact in await state.facts("/tasks/*/go/done")] == [1] * 200
