"""A process that follows the feed: `python -m faults.follower KIND CURSOR PORT…`, with an empty cursor at first.

It prints an empty line once it is ready, and then a line for each event. It filters out no repeat and mends no gap.
"""

import asyncio
import itertools
import json
import os
import random
import sys
from collections.abc import AsyncIterator, Sequence
from contextlib import closing, suppress
from typing import Any
from urllib.parse import urlencode

from faults.checker.history import Seen
from faults.http import BROKEN, TRANSIENT, Connection

Events = AsyncIterator[dict[str, Any]]
_RETRY_SECONDS = 0.05
# The small pages end inside commits, and so give cursors that point there.
_PAGE_SIZES = (1, 2, 10, 100, 1000)


async def embedded(cursor: str | None, _: Sequence[int]) -> Events:
    """Only the first read of `follow` may fail in an outage. The imports are here so that other kinds start sooner."""
    import statelayer
    from faults.process import take_out_a_safeguard

    take_out_a_safeguard()
    async with statelayer.connect(os.environ["STATELAYER_URL"], schema="existing") as state:
        _print("")
        has_begun = False
        while True:
            try:
                async for event in state.follow(cursor=cursor):
                    has_begun = True
                    yield event.to_dict()
            except statelayer.Unavailable:
                if has_begun:
                    raise
                await asyncio.sleep(_RETRY_SECONDS)
            else:
                return


async def stream(cursor: str | None, ports: Sequence[int]) -> Events:
    """Goes on at the other API whenever a stream breaks."""
    _print("")
    for port in itertools.cycle(ports):
        with closing(Connection(port)) as connection, suppress(*BROKEN):
            async for event in connection.events(_target("/v1/feed/stream", cursor=cursor)):
                cursor = event["cursor"]
                yield event
        await asyncio.sleep(_RETRY_SECONDS)


async def pages(cursor: str | None, ports: Sequence[int]) -> Events:
    """Asks the APIs by turns, so that each is given the other's cursors."""
    _print("")
    for connection in itertools.cycle([Connection(port) for port in ports]):
        reply = await connection.call(
            "GET", _target("/v1/feed", cursor=cursor, limit=random.choice(_PAGE_SIZES), wait=1), seconds=2
        )
        if reply.code == "ok":
            cursor = reply.body["next"]
            for event in reply.body["items"]:
                yield event
        elif reply.code in TRANSIENT:
            await asyncio.sleep(_RETRY_SECONDS)
        else:
            raise SystemExit(f"The feed refused a page: {reply.body}")


KINDS = {"embedded": embedded, "stream": stream, "pages": pages}


def _target(route: str, **query: object) -> str:
    return f"{route}?{urlencode({name: value for name, value in query.items() if value is not None})}"


def _print(line: str) -> None:
    """A short write to a pipe is atomic, so a kill never leaves half a line."""
    os.write(sys.stdout.fileno(), f"{line}\n".encode())


async def _follow(kind: str, cursor: str, *ports: str) -> None:
    async for event in KINDS[kind](cursor or None, [int(port) for port in ports]):
        _print(json.dumps([event[name] for name in Seen._fields]))


if __name__ == "__main__":
    asyncio.run(_follow(*sys.argv[1:]))
