"""Keeps a copy of every seal that a server shows, as somebody outside would."""

import asyncio
import itertools
from collections.abc import Sequence

from faults.checker.history import History
from faults.http import call_once


async def keep_seals(history: History, ports: Sequence[int]) -> None:
    for port in itertools.cycle(ports):
        await keep_latest_seal(history, port)
        await asyncio.sleep(0.3)


async def keep_latest_seal(history: History, port: int) -> int:
    """Returns the seal's size, or 0 if the server shows none."""
    reply = await call_once(port, "GET", "/v1/seal")
    if reply.status != 200:
        return 0
    _, size, root, *_ = reply.body.splitlines()
    history.seals.add((int(size), root))
    return int(size)
