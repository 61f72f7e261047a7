"""Has the calls on one connection take turns, since the refusal of one would roll back the other's write too."""

import asyncio
import threading
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext
from typing import Any
from weakref import WeakKeyDictionary, WeakValueDictionary

from statelayer.store.sharing.drivers import UserConnection

_task_locks: WeakValueDictionary[int, asyncio.Lock] = WeakValueDictionary()
_thread_locks: WeakKeyDictionary[Any, threading.Lock] = WeakKeyDictionary()


def opened_in_turn(connection: UserConnection) -> AbstractAsyncContextManager[None]:
    """Opens the connection, and keeps other calls off it until the block ends."""
    return _among_threads(connection) if connection.is_blocking else _among_tasks(connection)


@asynccontextmanager
async def _among_threads(connection: UserConnection) -> AsyncIterator[None]:
    await connection.open()
    identity = connection.identity
    with nullcontext() if identity is None else _thread_locks.setdefault(identity, threading.Lock()):
        yield


@asynccontextmanager
async def _among_tasks(connection: UserConnection) -> AsyncIterator[None]:
    try:
        async with _lock_of(connection.given):  # A session lets only one task at a time ask for its connection.
            await connection.open()
        async with _lock_of(connection.identity):
            yield
    except (Exception, asyncio.CancelledError):
        # `asyncio.gather` passes on the first error while its other calls go on, and the user then rolls back. Those
        # calls must end first, or they would write outside the transaction. So the error queues up behind them.
        await asyncio.sleep(0)
        for queue in (connection.given, connection.identity):
            async with _lock_of(queue):
                pass
        raise


def _lock_of(thing: object) -> asyncio.Lock:
    return _task_locks.setdefault(id(thing), asyncio.Lock())
