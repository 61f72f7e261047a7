"""A `State` on an event loop in a thread of its own, for callers that block.

No connection ever crosses a fork. SQLite's locks do not, so a child that inherited an open database could lose commits;
and a shared socket mixes two processes' replies. So a fork first lets the calls under way finish and closes the state.
Parent and child each open their own at their next call, and a call that was only waiting starts again.
"""

import asyncio
import os
import threading
from collections.abc import AsyncGenerator, Awaitable, Callable
from concurrent.futures import CancelledError
from typing import Any, TypeVar
from weakref import WeakSet

from statelayer.errors import ConfigurationError, Unavailable
from statelayer.state import State
from statelayer.threads import DaemonPool

T = TypeVar("T")
_CLOSED = "This connection was closed. Connect again."


class Background:
    def __init__(self, opener: Callable[[], Awaitable[State]]) -> None:
        self._opener, self._closed = opener, False
        self._forget_the_loop()
        with _forking:
            _all.add(self)

    def _forget_the_loop(self) -> None:
        self._thread: threading.Thread | None = None
        self._closing = threading.RLock()
        """Held while work is handed to the loop, so that none is handed to one that has been told to stop."""
        self._gate = asyncio.Lock()
        self._state: State | None = None
        self._calls: dict[asyncio.Future[Any], bool] = {}
        self.streams: set[AsyncGenerator[Any, None]] = set()
        """Those that are open on the present state."""

    def call(self, operation: Callable[[State], Awaitable[T]], *, only_waits: bool = False) -> T:
        """An operation that `only_waits` is cancelled by a fork or by `close`, and run again after a fork."""
        if self.is_own_thread():
            raise ConfigurationError("A callback cannot use the blocking connection that called it. Open another.")
        if self._thread is None:
            self._start()
        with self._closing:
            if self._closed:
                raise Unavailable(_CLOSED)
            outcome = asyncio.run_coroutine_threadsafe(self._use(operation, only_waits), self._loop)
        try:
            return outcome.result()
        except CancelledError:
            raise Unavailable(_CLOSED) from None
        finally:
            outcome.cancel()  # after Ctrl-C

    def drop(self, stream: AsyncGenerator[Any, None]) -> None:
        """Closes a stream, soon. It never blocks, so the garbage collector may call it from any thread."""
        if stream in self.streams:
            asyncio.run_coroutine_threadsafe(self._drop(stream), self._loop)

    def close(self) -> None:
        with self._closing:
            if self._thread and not self._closed:
                self._loop.call_soon_threadsafe(self._stop.set)
            self._closed = True
        if self._thread and not self.is_own_thread():
            self._thread.join()

    def is_own_thread(self) -> bool:
        return threading.current_thread() is self._thread

    def _start(self) -> None:
        with _forking, self._closing:
            if self._thread is None and not self._closed:
                self._loop, self._stop = asyncio.new_event_loop(), asyncio.Event()
                self._loop.set_default_executor(DaemonPool(4, "statelayer-helper"))
                self._thread = threading.Thread(target=self._run, name="statelayer", daemon=True)
                self._thread.start()

    def _run(self) -> None:
        async def until_closed() -> None:
            await self._stop.wait()
            await self._let_go()
            self._gate.release()

        try:
            with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
                runner.run(until_closed())
        except RuntimeError:
            # At exit Python lends no more threads to close with. Every write that has returned is durable already.
            if threading.main_thread().is_alive():
                raise

    async def _use(self, operation: Callable[[State], Awaitable[T]], only_waits: bool) -> T:
        while True:
            async with self._gate:
                if self._state is None and self._closed:
                    raise Unavailable(_CLOSED)
                self._state = self._state or await self._opener()
                running = asyncio.ensure_future(operation(self._state))
                self._calls[running] = only_waits
                running.add_done_callback(self._calls.pop)
            try:
                return await running
            except asyncio.CancelledError:
                if not only_waits or ((this := asyncio.current_task()) and this.cancelling()):
                    raise

    async def _drop(self, stream: AsyncGenerator[Any, None]) -> None:
        async with self._gate:
            if stream in self.streams and not stream.ag_running:  # type: ignore[attr-defined]
                self.streams.remove(stream)
                await stream.aclose()

    async def _let_go(self) -> None:
        """Leaves the state closed and the gate locked."""
        await self._gate.acquire()
        for running in [running for running, only_waits in self._calls.items() if only_waits]:
            running.cancel()
        if self._calls:
            await asyncio.wait(self._calls)
        while self.streams:
            await self.streams.pop().aclose()
        state, self._state = self._state, None
        if state:
            await state.close()

    def _pause(self) -> None:
        if self._thread is None or self.is_own_thread():
            return
        with self._closing:
            paused = None if self._closed else asyncio.run_coroutine_threadsafe(self._let_go(), self._loop)
        if paused is None:
            self._thread.join()
        else:
            _paused.append(self)
            paused.result()


_all: WeakSet[Background] = WeakSet()
_paused: list[Background] = []
_forking = threading.RLock()


def _before_fork() -> None:
    _forking.acquire()
    for background in list(_all):
        background._pause()


def _in_parent() -> None:
    while _paused:
        background = _paused.pop()
        background._loop.call_soon_threadsafe(background._gate.release)
    _forking.release()


def _in_child() -> None:
    _paused.clear()
    for background in _all:
        background._forget_the_loop()
    _forking.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_parent=_in_parent, after_in_child=_in_child)
