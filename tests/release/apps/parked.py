"""Handlers of many shapes, which the last release parks. Both it and the present code run this file.

`python -m parked park URL` leaves the runs parked, and `python -m parked resume URL` prints how they ended.
"""

import asyncio
import json
import sys
from contextlib import suppress

import statelayer
from statelayer.testing import scratch_database
from statelayer_workers import Worker

app = statelayer.App()
called = []
"""The steps whose functions this process has called."""


def shape(handler):
    app.workflow(handler.__name__)(handler)
    app.subscribe(handler.__name__, f"/tasks/{handler.__name__}/go", workflow=handler.__name__)
    return handler


def step(run, name, before=None):
    """A step that gives its own name, once it has awaited `before()`."""

    async def function():
        called.append(run.effect_key.replace(run.id, run.event.namespace))
        if before:
            await before()
        return name

    return run.step(name, function)


def path(run, name):
    return f"{run.event.namespace}/{name}"


async def never():
    await asyncio.Event().wait()


async def race(run, winner, cancels_the_loser):
    is_decided = asyncio.Event()
    tasks = [asyncio.create_task(step(run, name, None if name == winner else is_decided.wait)) for name in "ab"]
    done, pending = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    for task in pending if cancels_the_loser else ():
        task.cancel()
    is_decided.set()
    await asyncio.wait(tasks)
    answer = await run.ask("Go on?")
    return [sorted(task.result() for task in done), answer, await step(run, "last")]


@shape
async def race_won_by_the_first(run):
    return await race(run, "a", cancels_the_loser=False)


@shape
async def race_won_by_the_second(run):
    return await race(run, "b", cancels_the_loser=False)


@shape
async def race_with_a_cancelled_loser(run):
    return await race(run, "b", cancels_the_loser=True)


@shape
async def race_of_a_step_and_a_wait(run):
    tasks = [asyncio.create_task(run.wait_for(path(run, "x"))), asyncio.create_task(step(run, "quick"))]
    done, pending = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    for task in pending:
        task.cancel()
    return [[task in done for task in tasks], await run.ask("Go on?")]


@shape
async def race_of_two_waits(run):
    tasks = [asyncio.create_task(run.wait_for(path(run, name))) for name in ("absent", "x")]
    done, pending = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    for task in pending:
        task.cancel()
    return [task.result().path for task in done]


@shape
async def nested_gathers(run):
    async def leaf(name):
        seen = await run.read(path(run, "changing"))
        before = await step(run, f"before-{name}")
        came = await run.wait_for(path(run, name))
        return [seen.value, before, came.value, await step(run, f"after-{name}")]

    async def pair(first, second):
        return await asyncio.gather(leaf(first), leaf(second), step(run, f"beside-{first}"))

    return await asyncio.gather(pair("x", "there"), pair("y", "z"))


@shape
async def two_questions(run):
    async def asking(name):
        return [await run.ask(name), await step(run, f"after-{name}")]

    return await asyncio.gather(asking("first"), asking("second"))


@shape
async def question_beside_a_wait(run):
    answer, came = await asyncio.gather(run.ask("Go on?"), run.wait_for(path(run, "x")))
    return [answer, came.value]


@shape
async def several_paths(run):
    return [it.value for it in await asyncio.gather(*(run.wait_for(path(run, name)) for name in "xyz"))]


@shape
async def sleep_and_deadlines(run):
    await run.sleep(3000)
    return [await run.wait_for(path(run, "absent"), timeout=60), await step(run, "last")]


@shape
async def caught_failure(run):
    async def fail():
        raise KeyError("missing")

    try:
        await step(run, "failing", fail)
    except LookupError as error:
        await step(run, "making-up")
        return [await run.ask("Go on?"), type(error).__name__, str(error)]


@shape
async def cut_by_timeout(run):
    with suppress(TimeoutError):
        async with asyncio.timeout(0.2):
            return await step(run, "slow", never)
    return [await step(run, "instead"), await run.ask("Go on?"), await step(run, "last")]


@shape
async def cut_by_wait_for(run):
    with suppress(TimeoutError):
        return await asyncio.wait_for(step(run, "slow", never), 0.2)
    return [await step(run, "instead"), await run.ask("Go on?"), await step(run, "last")]


@shape
async def held_writes(run):
    async def writing(name):
        run.write(path(run, f"before-{name}"), name)
        await step(run, name)
        run.merge(path(run, f"between-{name}"), {name: 1})
        await run.wait_for(path(run, name))
        run.write(path(run, f"after-{name}"), name)

    run.write(path(run, "count"), 1)
    await asyncio.gather(writing("x"), writing("y"))
    run.write(path(run, "count"), 2)


@shape
async def many_reads(run):
    items = await run.facts("/items/all/*")
    run.write(path(run, "before"), len(items))
    await run.ask("Go on?")
    run.write(path(run, "after"), [len(items), (await run.read(path(run, "changing"))).value])


@shape
async def lost_worker(run):
    """Its first attempt ends without a commit, as if its worker had died."""

    async def vanish():
        if run.attempt == 1:
            raise statelayer.Unavailable("The worker is gone.")

    return [await step(run, "kept"), await step(run, "interrupted", vanish), run.attempt, await run.ask("Go on?")]


_SETTLE = {"id": "settle", "stateWrites": [{"path": "/tasks/nodes/settlement", "value": "$nodes.paid.value"}]}
app.define("workflows", "nodes", {"nodes": [{"id": "paid", "waitFor": {"path": "/tasks/nodes/x"}}, _SETTLE]})
app.subscribe("nodes", "/tasks/nodes/go", workflow="nodes")
SHAPES = sorted(app.definitions["subscriptions"])


def for_each_shape(name, value):
    return [statelayer.Write(f"/tasks/{it}/{name}", value) for it in SHAPES]


async def park(url):
    async with scratch_database(url) as scratch, Worker(state := scratch.state, app):
        await state.write_many([statelayer.Write(f"/items/all/{number}", number) for number in range(80)])
        await state.write_many(for_each_shape("changing", "before") + for_each_shape("there", "already"))
        await state.write_many(for_each_shape("go", None))
        await scratch.advance(20)
        await state.write_many(for_each_shape("changing", "after"))
        return {run.subscription_id: run.status for run in await state.runs()}


async def resume(url):
    called.clear()
    async with scratch_database(url) as scratch, Worker(state := scratch.state, app):
        await scratch.advance(60)
        for name in "yxz":
            await state.write_many(for_each_shape(name, name))
            await scratch.advance(1800)
            for run in await state.runs(status="needs_input"):
                await state.resume(run.id, f"yes to {run.prompt}")
            await scratch.run_until_idle()
        return {
            "runs": {
                it.subscription_id: [it.status, it.result, it.error and it.error.code] for it in await state.runs()
            },
            "facts": {it.path: [it.version, it.value, len(it.reads or ())] for it in await state.facts("/tasks/**")},
            "called": sorted(called),
            "verified": all([(await state.verify(it.namespace)).ok for it in await state.namespaces()]),
        }


if __name__ == "__main__":
    print(json.dumps(asyncio.run({"park": park, "resume": resume}[sys.argv[1]](sys.argv[2]))))
