"""Handlers that use asyncio's own tools: gather, tasks and timeouts."""

import asyncio
import threading

import pytest

from statelayer import Write
from tests.rig.working import only_run, values, working


async def answering(state, app, *answers):
    """Starts the run and answers each prompt; an answer may be a function of the prompt."""
    async with working(state, app) as scratch:
        await state.write("/tasks/T/go", 1)
        for answer in answers:
            await scratch.run_until_idle()
            run = await only_run(state)
            await state.resume(run.id, answer(run.prompt) if callable(answer) else answer)
    return await only_run(state)


def overtaking(state, steps):
    """A step's function, in which A ends only once B has committed that many steps."""

    async def quote(item):
        while item == "A" and len(await state.run_steps((await only_run(state)).id)) < steps:
            pass

    return quote


@pytest.mark.parametrize("shares", ["step", "path"])
async def test_tasks_that_race_to_one_name_are_refused_before_anything_is_doubled(state, app, on_go, shares):
    charged, quote = [], overtaking(state, steps=2)

    @on_go()
    async def handler(run):
        async def sell(item):
            await run.step("quote", quote, item)
            if shares == "path":
                run.merge("/tasks/T/status", {item: "quoted"})
            await run.step("charge" if shares == "step" else f"charge {item}", charged.append, item)

        await asyncio.gather(sell("A"), sell("B"), return_exceptions=True)

    run = await answering(state, app)
    assert run.error.code == "racing_tasks"
    assert ("'charge'" if shares == "step" else "/tasks/T/status") in run.error.message
    async with working(state, app):
        await state.retry(run.id)
    assert (await only_run(state)).error.code == "racing_tasks"
    assert charged.count("B") == 1


async def test_first_steps_that_come_out_of_order_are_refused(state, app, on_go):
    @on_go()
    async def handler(run):
        async def late():
            await asyncio.sleep(0)
            await run.step("charge", int)

        await asyncio.gather(late(), run.step("charge", int))

    assert (await answering(state, app)).error.code == "racing_tasks"


async def test_tasks_may_share_a_name_where_their_order_is_certain(state, app, on_go):
    calls = []

    @on_go()
    async def handler(run):
        two_at_once = asyncio.Semaphore(2)

        async def fetch(item):
            async with two_at_once:
                return await run.step("fetch", lambda: calls.append(run.effect_key) or item)

        async def twice(item):
            return [await fetch(item), await fetch(item + 1)]

        found = [await fetch(0), *await asyncio.gather(*map(fetch, range(1, 6)))]
        for item in (6, 8):
            found += await asyncio.wait_for(twice(item), 30)
        await run.ask("?")
        return [*found, await fetch(10)]

    assert (await answering(state, app, "yes")).result == list(range(11))
    assert len(set(calls)) == len(calls) == 11


async def test_steps_with_timeouts_of_their_own_do_not_count_as_racing(state, app, on_go):
    @on_go()
    async def handler(run):
        two_at_once = asyncio.Semaphore(2)

        def step(name, item):
            return asyncio.wait_for(run.step(name, int, item), 30)

        async def work(item):
            async with two_at_once:
                return [await step(name, item) for name in ("first", f"own {item}", f"own {item}")]

        beside = asyncio.gather(*map(work, range(4)))
        pages = [await step("page", number) for number in range(3)]
        found = [pages, *await beside]
        await run.ask("?")
        return found

    assert (await answering(state, app, "yes")).result == [[0, 1, 2], *([item] * 3 for item in range(4))]


@pytest.mark.parametrize("names", [("sound", "flaky"), ("flaky", "sound")])
async def test_a_failure_is_retried_though_the_step_beside_it_has_committed(state, app, on_go, names):
    @on_go(retry={"maxAttempts": 2, "backoffSeconds": 0})
    async def handler(run):
        async def act(name):
            if (name, run.attempt) == ("flaky", 1):
                raise ConnectionError
            return run.attempt

        outcomes = await asyncio.gather(*(run.step(name, act, name) for name in names), return_exceptions=True)
        return sum(outcomes)

    assert (await answering(state, app)).result == 1 + 2


async def test_reads_from_threads_replay_in_any_order(state, app, on_go):
    passes = []

    @on_go()
    async def handler(run):
        passes.append(first := "ab"[len(passes)])
        has_read = threading.Event()

        def load(name):
            assert name == first or has_read.wait(30)
            value = run.read_sync(f"/prices/{name}").value
            has_read.set()
            return value

        found = await asyncio.gather(*(asyncio.to_thread(load, name) for name in "ab"))
        await run.ask(found)
        return found

    await state.write_many([Write(f"/prices/{name}", 1) for name in "ab"])
    run = await answering(state, app)
    await state.write_many([Write(f"/prices/{name}", 2) for name in "ab"])
    async with working(state, app):
        await state.resume(run.id, "yes")
    assert (await only_run(state)).result == [1, 1]


async def test_the_programs_own_task_factory_still_makes_every_task(state, app, on_go):
    made = []

    def factory(loop, coroutine, **options):
        made.append(asyncio.Task(coroutine, loop=loop, **options))
        return made[-1]

    @on_go()
    async def handler(run):
        task = asyncio.create_task(run.step("one", int))
        return [await task, task in made]

    asyncio.get_running_loop().set_task_factory(factory)
    assert (await answering(state, app)).result == [0, True]


@pytest.mark.parametrize("within", [lambda step: step, asyncio.gather], ids=["directly", "in a task"])
async def test_each_task_gets_the_answer_to_its_own_question_and_writes_it_once(state, app, on_go, within):
    quote = overtaking(state, steps=1)

    @on_go()
    async def handler(run):
        async def sell(item):
            await within(run.step(f"quote {item}", quote, item))
            run.write(f"/tasks/T/votes/{item}", await run.ask(item))

        await asyncio.gather(sell("A"), sell("B"))

    assert (await answering(state, app, str.lower, str.lower)).status == "completed"
    assert [(it.value, it.version) for it in await state.facts("/tasks/T/votes/*")] == [("a", 1), ("b", 1)]


async def test_a_tasks_write_is_not_lost_while_the_handler_replays_beside_it(state, app, on_go):
    @on_go()
    async def handler(run):
        async def vote():
            run.write("/tasks/T/vote", await run.ask("?"))

        voting = asyncio.create_task(vote())
        await run.read("/tasks/T/go")
        await run.step("prepare", int)
        await voting

    await answering(state, app, "yes")
    assert [event.value for event in await state.history("/tasks/T/vote")] == ["yes"]


async def test_a_question_a_sleep_and_two_facts_are_awaited_together(state, app, on_go):
    @on_go()
    async def handler(run):
        async def note(name, waiting):
            await waiting
            run.write(f"/tasks/T/done/{name}", True)

        waits = {"x": run.wait_for("/bank/x"), "y": run.wait_for("/bank/y"), "ask": run.ask("?"), "nap": run.sleep(10)}
        await asyncio.gather(*(note(*it) for it in waits.items()))

    async def done():
        return {path.rpartition("/")[2] for path in await values(state, "/tasks/T/done/*")}

    async with working(state, app) as scratch:
        await state.write("/tasks/T/go", 1)
        await scratch.advance(11)
        assert (await done(), (await only_run(state)).prompt) == ({"nap"}, "?")
        await state.write("/bank/y", 1)
        await scratch.run_until_idle()
        assert await done() == {"nap", "y"}
        await state.write("/bank/x", 1)
        await scratch.run_until_idle()
        await state.resume((await only_run(state)).id, "yes")
    assert [fact.version for fact in await state.facts("/tasks/T/done/*")] == [1] * 4
    assert (await only_run(state)).status == "completed"


@pytest.mark.parametrize("form", ["timeout", "wait_for"])
async def test_a_step_that_timed_out_times_out_again_and_is_not_called_again(state, app, on_go, form):
    calls = []

    async def hang():
        calls.append(1)
        await asyncio.Event().wait()

    @on_go()
    async def handler(run):
        run.write("/tasks/T/begun", True)
        try:
            if form == "wait_for":
                await asyncio.wait_for(run.step("slow", hang), 0.2)
            async with asyncio.timeout(0.2):
                await run.step("slow", hang)
        except TimeoutError:
            return await run.ask("by hand?")

    assert ((await answering(state, app, "yes")).result, calls) == ("yes", [1])
    assert (await state.read("/tasks/T/begun")).version == 1


async def test_a_timeout_that_falls_in_a_steps_commit_loses_no_write(state, app, on_go):
    @on_go()
    async def handler(run):
        async def just_in_time():
            limit.reschedule(0)

        run.write("/tasks/T/begun", True)
        try:
            async with asyncio.timeout(0.2) as limit:
                await run.step("close", just_in_time)
        except TimeoutError:
            return await run.ask("by hand?")

    assert (await answering(state, app, "yes")).result == "yes"
    assert (await state.read("/tasks/T/begun")).version == 1
