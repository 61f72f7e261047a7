"""Executes a Python handler that is registered on the worker's `App`."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

from statelayer import App, State
from statelayer.errors import InvalidDefinition
from statelayer.model.rules import DefinitionVersion
from statelayer.runtime.context import RunContext
from statelayer.runtime.functions import call
from statelayer.runtime.journal import Journal
from statelayer.runtime.timers import RecordedTimer
from statelayer_workers.executors.executor import Executor

Handler = Callable[[RunContext], Any]
# An object from one of these packages can be registered as a handler. The module named here has an `as_handler` that
# wraps it in a function.
_ADAPTERS = {
    "langgraph": "statelayer.integrations.langgraph.workflow",
    "pydantic_ai": "statelayer_workers.llm.agent_loop",
}


class Python(Executor):
    def __init__(self, state: State, app: App) -> None:
        super().__init__(state, app)
        self._handlers: dict[tuple[str, str], Handler] = {
            key: _as_function(key[1], handler) for key, handler in app.handlers.items()
        }

    def can_run(self, kind: str, action: DefinitionVersion[Any]) -> bool:
        return (kind, action.id) in self._handlers

    async def execute(self, journal: Journal) -> Any:
        return await run_handler(self._handlers[journal.run.next_action], journal, self.state)


async def run_handler(handler: Handler, journal: Journal, state: State) -> Any:
    """Replays the handler through its record and on to its end, and returns its result."""
    tasks = journal.scheduler.tasks
    tasks.make_timer = partial(RecordedTimer, journal)
    result = await tasks.run(call(handler, RunContext(journal, state)))
    journal.check_all_replayed()
    return result


def adapter_of(handler: Any) -> str | None:
    """Returns the module that wraps this handler, if it is a framework's object and not a function of a run."""
    packages = (base.__module__.partition(".")[0] for base in type(handler).__mro__)
    return next(filter(None, map(_ADAPTERS.get, packages)), None)


def _as_function(id: str, handler: Any) -> Handler:
    if adapter := adapter_of(handler):
        handler = import_module(adapter).as_handler(handler)
    if not callable(handler):
        raise InvalidDefinition(f"The handler of {id!r} is a {type(handler).__name__}. Register a function of a run.")
    return handler  # type: ignore[no-any-return]
