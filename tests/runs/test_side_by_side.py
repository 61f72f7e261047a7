"""Handlers that use asyncio's own tools: gather, tasks and timeouts."""

import asyncio

import pytest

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


async def test_each_task_gets_the_answer_to_its_own_question_and_writes_it_once(state, app, on_go):
    quote = overtaking(state, steps=1)

    @on_go()
    async def handler(run):
        async def sell(item):
            await run.step(f"quote {item}", quote, item)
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
        await scratch.advance(60)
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
