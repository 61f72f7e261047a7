"""How fast a worker claims runs, and the waiting runs that might slow it. Each public function is run as a trial."""

import asyncio

import statelayer
from benchmarks.filling import BATCH
from benchmarks.load import Figures, drive
from statelayer_workers import Worker

CALLERS, LIMITED_SUBSCRIPTIONS = 64, 10
_LIMIT, _LIMITED_RUN_SECONDS = 2, 1


async def nothing_waiting(url: str) -> Figures:
    async with statelayer.connect(url) as state:
        return {"subscriptions": len((await state.status()).subscriptions)}


async def limited_backlogs(url: str, count: int) -> Figures:
    """Leaves `count` runs waiting for each of the subscriptions that have a `concurrency` limit."""
    app = statelayer.App()
    app.workflow("slow")(_slow)
    for number in range(LIMITED_SUBSCRIPTIONS):
        app.subscribe(f"limited{number}", "/backlog/*/request", workflow="slow", concurrency=_LIMIT)
    async with statelayer.connect(url) as state:
        await state.apply(app.definitions)
        for start in range(0, count, BATCH):
            numbers = range(start, min(start + BATCH, count))
            await asyncio.gather(*(state.write(f"/backlog/B{n}/request", n) for n in numbers))
        return {"pending": sum(counts.pending for counts in (await state.status()).subscriptions)}


async def old_versions(url: str, count: int) -> Figures:
    """Parks one run until tomorrow on each of `count` versions of a workflow, and then defines a newer one."""

    def version(number: int) -> dict[str, object]:
        return {"nodes": [{"id": "ask", "ask": {"prompt": f"Accept terms {number}?", "timeoutSeconds": 86_400}}]}

    app, in_use = statelayer.App(), set()
    app.define("workflows", "ask", version(0))
    app.subscribe("ask", "/terms/*/request", workflow="ask")
    async with statelayer.connect(url) as state, Worker(state, app):
        for n in range(count):
            event = await state.write(f"/terms/T{n}/request", n)
            while not (parked := list(await state.runs(event_id=event.id, status="needs_input"))):
                await asyncio.sleep(0.001)
            in_use.add(parked[0].action_version)
            await state.define("workflows", "ask", version(n + 1))
    if len(in_use) != count:
        raise RuntimeError(f"The parked runs use {len(in_use)} versions, and should use {count}.")
    return {"versions": len(in_use)}


async def _slow(_: statelayer.RunContext) -> None:
    await asyncio.sleep(_LIMITED_RUN_SECONDS)


async def claimed(url: str) -> Figures:
    """Each caller writes an event and waits until its run has started.

    The callers have a connection of their own, with no worker, so no run is leased by the commit that creates it.
    """
    app, started = statelayer.App(), dict[int, asyncio.Event]()
    app.workflow("slow")(_slow)
    app.subscribe("quick", "/jobs/*/request", workflow="quick")

    @app.workflow("quick")
    async def quick(run: statelayer.RunContext) -> None:
        started.pop(run.event.value).set()

    async with statelayer.connect(url) as state, Worker(state, app), statelayer.connect(url) as writer:

        async def one_run(number: int) -> None:
            has_started = started[number] = asyncio.Event()
            await writer.write(f"/jobs/J{number}/request", number)
            async with asyncio.timeout(60):
                await has_started.wait()

        return await drive(one_run, CALLERS)
