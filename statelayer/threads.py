"""A pool of threads that still works once the main thread has returned, when the standard one refuses all work."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from queue import SimpleQueue
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")


class DaemonPool(ThreadPoolExecutor):
    """A subclass only because asyncio takes nothing else as a loop's default."""

    def __init__(self, count: int, name: str) -> None:
        self._jobs: SimpleQueue[tuple[Future[Any], Callable[[], Any]] | None] = SimpleQueue()
        self._count, self._name, self._is_shut = count, name, False
        self._started: list[threading.Thread] = []

    def submit(self, function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        if self._is_shut:
            raise RuntimeError("The pool is shut down.")
        if len(self._started) < self._count:
            self._started.append(threading.Thread(target=self._work, name=self._name, daemon=True))
            self._started[-1].start()
        self._jobs.put((outcome := Future[T](), partial(function, *args, **kwargs)))
        return outcome

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """What has been submitted is done first."""
        self._is_shut = True
        for _ in self._started:
            self._jobs.put(None)
        for thread in self._started if wait else ():
            thread.join()

    def _work(self) -> None:
        while job := self._jobs.get():
            _settle(*job)
            del job


def _settle(outcome: Future[Any], function: Callable[[], Any]) -> None:
    if outcome.set_running_or_notify_cancel():
        try:
            outcome.set_result(function())
        except BaseException as error:
            outcome.set_exception(error)
