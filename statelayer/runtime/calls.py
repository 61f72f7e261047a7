"""Calls a user's function, whether or not it is a coroutine function."""

import asyncio
import contextvars
import inspect
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any


async def call(function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
    if inspect.iscoroutinefunction(function) or inspect.iscoroutinefunction(type(function).__call__):
        return await function(*arguments, **keywords)
    result = await _in_a_thread(lambda: function(*arguments, **keywords))
    return await result if inspect.isawaitable(result) else result


def _in_a_thread(job: Callable[[], Any]) -> asyncio.Future[Any]:
    """A thread of its own, not a pool's: one that hangs can neither starve other runs nor keep the process alive."""
    outcome: Future[Any] = Future()

    def run() -> None:
        if outcome.set_running_or_notify_cancel():
            try:
                outcome.set_result(job())
            except StopIteration as error:  # A future cannot carry it.
                outcome.set_exception(RuntimeError(f"The function raised {error!r}."))
            except BaseException as error:
                outcome.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=(run,), name="statelayer-run", daemon=True).start()
    return asyncio.wrap_future(outcome)
