"""Finds the executor for each kind of action. Each is imported on first use, so an unused extra is never loaded."""

from importlib import import_module
from typing import Any

from statelayer import App, State
from statelayer.logs import logger
from statelayer.model.rules import DefinitionVersion
from statelayer_workers.executors.executor import Executor

log = logger(__name__)

# For each kind: its module in this package, its class, and the extra that it needs. A `pull` agent has no executor,
# because it claims its own runs.
_EXECUTORS: dict[str, tuple[str, str, str | None]] = {
    "nodes": ("nodes", "Nodes", None),
    "python": ("python", "Python", None),
    "webhook": ("webhook", "Webhook", None),
    "llm": ("llm", "Llm", "llm"),
    "a2a": ("a2a", "A2a", "a2a"),
    "temporal": ("temporal", "Temporal", "temporal"),
}


class Executors:
    """Holds one worker's executors, one for each kind of workflow or agent."""

    def __init__(self, state: State, app: App) -> None:
        self._state, self._app = state, app
        self._loaded: dict[str, Executor | None] = {}

    def load(self, *kinds: str) -> None:
        self._loaded.update({kind: self._create(kind) for kind in kinds})

    def of(self, action: DefinitionVersion[Any]) -> Executor | None:
        """Returns the action's executor, or None if its kind has none or needs an extra that is not installed."""
        kind = action.spec.kind
        if kind not in self._loaded:
            self.load(kind)
        return self._loaded[kind]

    def can_run(self, kind: str, action: DefinitionVersion[Any]) -> bool:
        executor = self.of(action)
        return executor is not None and executor.can_run(kind, action)

    def can_run_without_import(self, kind: str, action: DefinitionVersion[Any]) -> bool:
        """Like `can_run`, but False until the executor is loaded. The committer must not wait for an import."""
        executor = self._loaded.get(action.spec.kind)
        return executor is not None and executor.can_run(kind, action)

    async def close(self) -> None:
        for executor in filter(None, self._loaded.values()):
            await executor.close()

    def _create(self, kind: str) -> Executor | None:
        if kind not in _EXECUTORS:
            return None
        module, name, extra = _EXECUTORS[kind]
        try:
            executor: Executor = getattr(import_module(f"{__package__}.{module}"), name)(self._state, self._app)
        except ModuleNotFoundError as error:
            if extra is None:
                raise
            log.error(
                "runs of this kind stay pending: install the extra",
                kind=kind,
                extra=f"statelayer[{extra}]",
                missing_module=error.name,
            )
            return None
        return executor
