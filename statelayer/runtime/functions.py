"""Calls a user's function without blocking the event loop, whether or not the function is async."""

import asyncio
import contextvars
import inspect
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

running_threads: contextvars.ContextVar[set[Future[Any]] | None] = contextvars.ContextVar("threads", default=None)
"""Collects the futures of the threads that are started in this context, for as long as they run."""


async def call(function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
    """Awaits an async function, or runs a plain one in a thread. If that returns an awaitable, it is awaited too."""
    if inspect.iscoroutinefunction(function) or inspect.iscoroutinefunction(type(function).__call__):
        return await function(*arguments, **keywords)
    result = await _in_a_thread(lambda: function(*arguments, **keywords))
    return await result if inspect.isawaitable(result) else result


def _in_a_thread(job: Callable[[], Any]) -> asyncio.Future[Any]:
    """Runs the job in a new daemon thread, with the caller's context variables.

    A pool is avoided on purpose: a job that hangs would starve other runs of threads, and keep the process from
    exiting.
    """
    outcome: Future[Any] = Future()
    if (threads := running_threads.get()) is not None:
        threads.add(outcome)
        outcome.add_done_callback(threads.discard)

    def run() -> None:
        if outcome.set_running_or_notify_cancel():
            try:
                outcome.set_result(job())
            # asyncio refuses to set this on a future, which would leave the caller waiting for ever.
            except StopIteration as error:
                outcome.set_exception(RuntimeError(f"The function raised {error!r}."))
            except BaseException as error:
                outcome.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=(run,), name="statelayer-run", daemon=True).start()
    return asyncio.wrap_future(outcome)
