"""Delivery, acceptance, settlement: the caller writes the first and waits until it can read the last."""

import asyncio
import sys
from contextlib import AsyncExitStack
from pathlib import Path

import statelayer
from benchmarks.load import Figures, drive, value
from statelayer_workers import Worker

COMMAND = str(Path(sys.executable).with_name("statelayer"))
IDLE_PAUSE = 0.02


def subscribed() -> statelayer.App:
    made = statelayer.App()
    made.subscribe("accept", "/tasks/*/deliveries/*", condition="$event.op eq set", workflow="accept")
    made.subscribe(
        "settle", "/tasks/*/deliveries/*/acceptance", condition="$event.value.accepted eq true", workflow="settle"
    )
    return made


app = subscribed()


@app.workflow("accept")
async def accept(run: statelayer.RunContext) -> None:
    run.write(f"{run.event.path}/acceptance", {"accepted": run.event.value["good"], "basedOn": run.event.value})


@app.workflow("settle")
async def settle(run: statelayer.RunContext) -> None:
    run.write(f"{run.event.namespace}/settlement", {"settled": True, "basedOn": run.event.value["basedOn"]})


def as_nodes() -> statelayer.App:
    """The same chain as data. Its first node reads the delivery again."""
    acceptance = {"accepted": "$reads.delivery.value.good", "basedOn": "$reads.delivery.value"}
    settlement = {"settled": True, "basedOn": "$event.value.basedOn"}
    made = subscribed()
    for id, reads, path, written in [
        ("accept", {"delivery": "{$event.path}"}, "{$event.path}/acceptance", acceptance),
        ("settle", {}, "{$event.namespace}/settlement", settlement),
    ]:
        node = {"id": id, "stateReads": reads, "stateWrites": [{"path": path, "value": written}]}
        made.define("workflows", id, {"nodes": [node]})
    return made


async def one_chain(state: statelayer.State, name: object, number: int = 0) -> None:
    await state.write(f"/tasks/T{name}/deliveries/D", value(number))
    if await state.wait_for(f"/tasks/T{name}/settlement", timeout=60) is None:
        raise TimeoutError("a chain did not settle")


async def chains(url: str, callers: int, nodes: bool = False, apart: bool = False) -> Figures:
    """With `apart`, the worker is another process."""
    async with statelayer.connect(url) as state, AsyncExitStack() as stack:
        if apart:
            await state.apply(app.definitions)
            arguments = ["worker", "--url", url, "--app", "benchmarks.chains:app", "--log-level", "warning"]
            worker = await asyncio.create_subprocess_exec(COMMAND, *arguments)
            stack.push_async_callback(worker.wait)
            stack.callback(worker.terminate)
        else:
            await stack.enter_async_context(Worker(state, as_nodes() if nodes else app))
        await one_chain(state, "first")
        return await drive(lambda n: one_chain(state, n, n), callers, pause=IDLE_PAUSE if callers == 1 else 0)
