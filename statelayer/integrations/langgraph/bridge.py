"""LangGraph calls a saver or a store both ways, from any thread, whichever form of connection it was given."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

from statelayer import BlockingState, ConfigurationError, State

T = TypeVar("T")
Operation = Callable[[State], Coroutine[Any, Any, T]]


class Bridge:
    """An async connection belongs to the loop in which the bridge was made, or else first used."""

    def __init__(self, state: State | BlockingState) -> None:
        if not isinstance(state, State | BlockingState):
            raise ConfigurationError("Pass an open connection: `await statelayer.connect(url)` or `connect_sync(url)`.")
        self._state, self._loop = state, asyncio._get_running_loop()

    async def run(self, operation: Operation[T]) -> T:
        if isinstance(self._state, BlockingState):
            return await asyncio.to_thread(self._state.call, operation)
        if self._loop is None or self._loop.is_closed():
            self._loop = asyncio.get_running_loop()
        if self._loop is asyncio.get_running_loop():
            return await operation(self._state)
        return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(operation(self._state), self._loop))

    def block(self, operation: Operation[T]) -> T:
        if isinstance(self._state, BlockingState):
            return self._state.call(operation)
        if self._loop is None or self._loop is asyncio._get_running_loop():
            raise ConfigurationError("This would block the connection's own loop. Use ainvoke, or connect_sync.")
        return asyncio.run_coroutine_threadsafe(operation(self._state), self._loop).result()
