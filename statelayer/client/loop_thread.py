"""Runs a `State` on an event loop in a thread of its own, for callers that block.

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


class LoopThread:
    def __init__(self, opener: Callable[[], Awaitable[State]]) -> None:
        self._opener, self._closed = opener, False
        self._reset()
        with _fork_lock:
            _instances.add(self)

    def _reset(self) -> None:
        self._thread: threading.Thread | None = None
        self._submit_lock = threading.RLock()
        """Held while work is handed to the loop, so that none is handed to one that has been told to stop."""
        self._state_lock = asyncio.Lock()
        self._state: State | None = None
        self._calls: dict[asyncio.Future[Any], bool] = {}
        self.streams: set[AsyncGenerator[Any, None]] = set()
        """The watches and exports that are open on the present state."""

    def call(self, operation: Callable[[State], Awaitable[T]], *, interruptible: bool = False) -> T:
        """Runs `operation` on the loop and waits for its result.

        A fork or `close` waits for it to end, unless it is `interruptible`. Then it is cancelled, and after a fork it
        is run again.
        """
        if self.is_own_thread():
            raise ConfigurationError("A callback cannot use the blocking connection that called it. Open another.")
        if self._thread is None:
            self._start()
        with self._submit_lock:
            if self._closed:
                raise Unavailable(_CLOSED)
            outcome = asyncio.run_coroutine_threadsafe(self._run_call(operation, interruptible), self._loop)
        try:
            return outcome.result()
        except CancelledError:
            raise Unavailable(_CLOSED) from None
        finally:
            outcome.cancel()  # After Ctrl-C the call must not go on in the background.

    def opened(self) -> tuple[State, asyncio.AbstractEventLoop]:
        """Returns the state and its loop, for work that must stay in the calling thread."""
        state = None if self._closed else self._state
        return state or self.call(_itself), self._loop

    def close_stream(self, stream: AsyncGenerator[Any, None]) -> None:
        """Schedules the closing of a stream. It never blocks, so the garbage collector may call it from any thread."""
        if stream in self.streams:
            asyncio.run_coroutine_threadsafe(self._close_stream(stream), self._loop)

    def close(self) -> None:
        with self._submit_lock:
            if self._thread and not self._closed:
                self._loop.call_soon_threadsafe(self._stop.set)
            self._closed = True
        if self._thread and not self.is_own_thread():
            self._thread.join()

    def is_own_thread(self) -> bool:
        return threading.current_thread() is self._thread

    def _start(self) -> None:
        with _fork_lock, self._submit_lock:
            if self._thread is None and not self._closed:
                self._loop, self._stop = asyncio.new_event_loop(), asyncio.Event()
                self._loop.set_default_executor(DaemonPool(4, "statelayer-helper"))
                self._thread = threading.Thread(target=self._run, name="statelayer", daemon=True)
                self._thread.start()

    def _run(self) -> None:
        async def until_closed() -> None:
            await self._stop.wait()
            await self._close_state()
            self._state_lock.release()

        try:
            with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
                runner.run(until_closed())
        except RuntimeError:
            # At exit Python starts no more threads, which closing needs. Every write that has returned is durable.
            if threading.main_thread().is_alive():
                raise

    async def _run_call(self, operation: Callable[[State], Awaitable[T]], interruptible: bool) -> T:
        while True:
            async with self._state_lock:
                if self._state is None and self._closed:
                    raise Unavailable(_CLOSED)
                self._state = self._state or await self._opener()
                running = asyncio.ensure_future(operation(self._state))
                self._calls[running] = interruptible
                running.add_done_callback(self._calls.pop)
            try:
                return await running
            except asyncio.CancelledError:
                if not interruptible or ((this := asyncio.current_task()) and this.cancelling()):
                    raise

    async def _close_stream(self, stream: AsyncGenerator[Any, None]) -> None:
        async with self._state_lock:
            if stream in self.streams and not stream.ag_running:  # type: ignore[attr-defined]
                self.streams.remove(stream)
                await stream.aclose()

    async def _close_state(self) -> None:
        """Ends all calls and streams and closes the state. It returns holding the state's lock, so none can start."""
        await self._state_lock.acquire()
        for running in [running for running, interruptible in self._calls.items() if interruptible]:
            running.cancel()
        if self._calls:
            await asyncio.wait(self._calls)
        while self.streams:
            await self.streams.pop().aclose()
        state, self._state = self._state, None
        if state:
            await state.close()

    def _pause_for_fork(self) -> None:
        if self._thread is None or self.is_own_thread():
            return
        with self._submit_lock:
            paused = None if self._closed else asyncio.run_coroutine_threadsafe(self._close_state(), self._loop)
        if paused is None:
            self._thread.join()
        else:
            _paused.append(self)
            paused.result()


async def _itself(state: State) -> State:
    return state


_instances: WeakSet[LoopThread] = WeakSet()
_paused: list[LoopThread] = []
_fork_lock = threading.RLock()


def _before_fork() -> None:
    _fork_lock.acquire()
    for loop_thread in list(_instances):
        loop_thread._pause_for_fork()


def _after_fork_in_parent() -> None:
    while _paused:
        loop_thread = _paused.pop()
        loop_thread._loop.call_soon_threadsafe(loop_thread._state_lock.release)
    _fork_lock.release()


def _after_fork_in_child() -> None:
    _paused.clear()
    for loop_thread in _instances:
        loop_thread._reset()
    _fork_lock.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_parent=_after_fork_in_parent, after_in_child=_after_fork_in_child)
