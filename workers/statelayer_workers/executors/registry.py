"""Finds the executor of a kind. Each is imported when first needed, so that an extra is never loaded unless used."""

from importlib import import_module
from typing import Any

from statelayer import App, State
from statelayer.logs import logger
from statelayer.model.rules import Defined
from statelayer_workers.executors.executor import Executor

log = logger(__name__)

# The kind; the module here and its class; the extra that it needs. A `pull` agent has none: it claims for itself.
_EXECUTORS: dict[str, tuple[str, str, str | None]] = {
    "nodes": ("nodes", "Nodes", None),
    "python": ("python", "Python", None),
    "webhook": ("webhook", "Webhook", None),
    "llm": ("llm", "Llm", "llm"),
    "a2a": ("a2a", "A2a", "a2a"),
    "temporal": ("temporal", "Temporal", "temporal"),
}


class Executors:
    def __init__(self, state: State, app: App) -> None:
        self._state, self._app = state, app
        self._made: dict[str, Executor | None] = {}

    def load(self, *kinds: str) -> None:
        self._made.update({kind: self._make(kind) for kind in kinds})

    def of(self, action: Defined[Any]) -> Executor | None:
        kind = action.spec.kind
        if kind not in self._made:
            self.load(kind)
        return self._made[kind]

    def can_run(self, kind: str, action: Defined[Any]) -> bool:
        executor = self.of(action)
        return executor is not None and executor.can_run(kind, action)

    def can_run_at_once(self, kind: str, action: Defined[Any]) -> bool:
        """For the committer, which must not wait for an import."""
        executor = self._made.get(action.spec.kind)
        return executor is not None and executor.can_run(kind, action)

    async def close(self) -> None:
        for executor in filter(None, self._made.values()):
            await executor.close()

    def _make(self, kind: str) -> Executor | None:
        if kind not in _EXECUTORS:
            return None
        module, name, extra = _EXECUTORS[kind]
        try:
            executor: Executor = getattr(import_module(f"{__package__}.{module}"), name)(self._state, self._app)
        except ModuleNotFoundError:
            if extra is None:
                raise
            log.error("runs of this kind stay pending: install the extra", kind=kind, extra=f"statelayer[{extra}]")
            return None
        return executor
