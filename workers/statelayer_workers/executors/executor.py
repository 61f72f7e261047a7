"""The interface that the executor of every kind of workflow or agent implements."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from statelayer import App, State
from statelayer.model.rules import DefinitionVersion
from statelayer.model.runs import RunRecord, StepRecord
from statelayer.runtime.journal import Journal


class Executor(ABC):
    """Runs the actions of one kind. A worker creates one instance, when it first meets that kind."""

    def __init__(self, state: State, app: App) -> None:
        self.state, self.app = state, app

    def can_run(self, kind: str, action: DefinitionVersion[Any]) -> bool:
        """Returns whether this worker has what the action needs. A run that no worker can run stays pending.

        `kind` is `workflows` or `agents`.
        """
        return True

    @abstractmethod
    async def execute(self, journal: Journal) -> Any:
        """Runs `journal.lease.action` and returns its result, which commits with the journal's uncommitted work."""

    async def cancel_external_work(
        self, run: RunRecord, action: DefinitionVersion[Any], record: Sequence[StepRecord]
    ) -> None:
        """Cancels what a run that ended unfinished had started elsewhere. If this raises, it is called again later.

        Only a kind whose definition says `starts_external_work` needs to implement it.
        """
        raise NotImplementedError

    async def close(self) -> None:  # noqa: B027 - most have nothing to close
        pass
