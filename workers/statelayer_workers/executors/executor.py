"""What every kind of workflow or agent provides."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from statelayer import App, State
from statelayer.model.rules import Defined
from statelayer.model.runs import RunRecord, StepRecord
from statelayer.runtime.journal import Journal


class Executor(ABC):
    """A worker makes one of each kind, when it first meets that kind."""

    def __init__(self, state: State, app: App) -> None:
        self.state, self.app = state, app

    def can_run(self, kind: str, action: Defined[Any]) -> bool:
        """`kind` is `workflows` or `agents`. A run that no worker can run stays pending."""
        return True

    @abstractmethod
    async def execute(self, journal: Journal) -> Any:
        """Runs `journal.lease.action` and returns its result. What the journal still holds commits with that."""

    async def recall(self, run: RunRecord, action: Defined[Any], record: Sequence[StepRecord]) -> None:
        """For a kind that `works_outside`: stops that work, as the run has ended unfinished. Tried until it returns."""
        raise NotImplementedError

    async def close(self) -> None:  # noqa: B027 - most have nothing to close
        pass
