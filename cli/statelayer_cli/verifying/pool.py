"""A pool of processes that each open the database and verify batches of namespaces.

They speak JSON Lines over pipes. A process is sent the database's URL, which may hold a password and so is not an
argument, and then one list of namespaces at a time. It answers with counts of events, and then the results or an error.
It ends when either pipe closes, so none outlives the command even if that is killed.
"""

import asyncio
import json
import sys
from asyncio.subprocess import PIPE, Process
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import Any

from statelayer.connecting import connect
from statelayer.errors import StateLayerError, Unavailable, from_problem
from statelayer.model.replies import Verification
from statelayer_cli.verifying.batches import CheckBatch, Checked, check_batch

_LONGEST_ANSWER = 2**30


@asynccontextmanager
async def process_pool(url: str, size: int) -> AsyncIterator[CheckBatch]:
    idle: asyncio.Queue[Process] = asyncio.Queue()

    async def check(namespaces: list[str], count: Callable[[int], None]) -> list[Checked]:
        process = await idle.get()
        try:
            return await _ask(process, namespaces, count)
        finally:
            idle.put_nowait(process)

    async with AsyncExitStack() as stack:
        for _ in range(size):
            idle.put_nowait(await stack.enter_async_context(_started(url)))
        yield check


@asynccontextmanager
async def _started(url: str) -> AsyncIterator[Process]:
    # -P keeps the working directory out of its imports. In a session of its own, it does not hear the user's Ctrl-C.
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-P", "-m", __name__, stdin=PIPE, stdout=PIPE, limit=_LONGEST_ANSWER, start_new_session=True
    )
    try:
        _send(process, url)
        yield process
    finally:
        with suppress(ProcessLookupError):
            process.kill()
        await process.communicate()


def _send(process: Process, message: Any) -> None:
    assert process.stdin is not None
    process.stdin.write(json.dumps(message).encode() + b"\n")


async def _ask(process: Process, namespaces: list[str], count: Callable[[int], None]) -> list[Checked]:
    assert process.stdout is not None
    _send(process, namespaces)
    while (line := await process.stdout.readline()).endswith(b"\n"):
        match json.loads(line):
            case int(events):
                count(events)
            case list(results):
                return [(namespace, it and Verification.from_dict(it)) for namespace, it in results]
            case problem:
                raise from_problem(problem)
    raise Unavailable(f"The process that was checking {namespaces[0]} has died. Try again, or with --jobs 1.")


async def _serve() -> None:
    def answer(message: Any) -> None:
        print(json.dumps(message), flush=True)

    try:
        async with connect(json.loads(sys.stdin.readline() or '""'), schema="existing") as state:
            while line := await asyncio.to_thread(sys.stdin.readline):
                results = await check_batch(state, json.loads(line), answer)
                answer([(namespace, result and result.to_dict()) for namespace, result in results])
    except StateLayerError as error:
        answer(error.to_problem())


if __name__ == "__main__":
    with suppress(BrokenPipeError):
        asyncio.run(_serve())
