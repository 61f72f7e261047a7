"""Lets sync and async callers, in any thread, share one statelayer connection.

LangGraph calls a saver or a store through both its sync and its async methods, whereas the user supplies a single
connection, which is either async or blocking.
"""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

from statelayer import BlockingState, ConfigurationError, State

T = TypeVar("T")
Operation = Callable[[State], Coroutine[Any, Any, T]]


class Bridge:
    """Runs operations on a connection, in the event loop that the connection belongs to.

    For an async connection, that is taken to be the loop in which the bridge was created, or else first used.
    """

    def __init__(self, state: State | BlockingState) -> None:
        if not isinstance(state, State | BlockingState):
            raise ConfigurationError("Pass an open connection: `await statelayer.connect(url)` or `connect_sync(url)`.")
        self._state, self._loop = state, asyncio._get_running_loop()

    async def run(self, operation: Operation[T]) -> T:
        """Runs the operation for an async caller."""
        if isinstance(self._state, BlockingState):
            return await asyncio.to_thread(self._state.call, operation)
        if self._loop is None or self._loop.is_closed():
            self._loop = asyncio.get_running_loop()
        if self._loop is asyncio.get_running_loop():
            return await operation(self._state)
        return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(operation(self._state), self._loop))

    def block(self, operation: Operation[T]) -> T:
        """Runs the operation for a sync caller. It refuses in the connection's own loop, where it would deadlock."""
        if isinstance(self._state, BlockingState):
            return self._state.call(operation)
        if self._loop is None or self._loop is asyncio._get_running_loop():
            raise ConfigurationError("This would block the connection's own loop. Use ainvoke, or connect_sync.")
        return asyncio.run_coroutine_threadsafe(operation(self._state), self._loop).result()
