"""A proposal is one caller's all-or-nothing part of a group."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Generic, NamedTuple, TypeVar

from statelayer.errors import StateLayerError
from statelayer.model.decisions.change_set import ChangeSet

T_co = TypeVar("T_co", covariant=True)


class Proposal(ABC, Generic[T_co]):
    """`decide` may be called many times, on ledgers that know more and more. Only the last call counts."""

    __slots__ = ()
    changes_definitions = False
    """Then it is committed alone, while no other commit is under way anywhere."""

    @abstractmethod
    def decide(self, ledger: ChangeSet) -> T_co:
        """Writes to the ledger and returns the caller's result, or raises the caller's refusal."""

    def size(self) -> tuple[int, int]:
        """About how many rows and bytes it writes."""
        return 1, 0


class Outcome(NamedTuple):
    result: Any
    error: Exception | None
    namespaces: set[str]
    wrote: bool


def decide_group(ledger: ChangeSet, proposals: Sequence[Proposal[Any]]) -> list[Outcome]:
    outcomes = []
    for proposal in proposals:
        ledger.begin()
        try:
            result = proposal.decide(ledger)
        except Exception as error:
            # Also a fault of our own: it must not take the other callers with it.
            ledger.undo()
            refusal = error.with_traceback(None) if isinstance(error, StateLayerError) else error
            outcomes.append(Outcome(None, refusal, ledger.touched, False))
        else:
            outcomes.append(Outcome(result, None, ledger.touched, ledger.has_written))
    _wake_runs_parked_in_this_group(ledger)
    return outcomes


def _wake_runs_parked_in_this_group(ledger: ChangeSet) -> None:
    """The store wakes the runs that were parked before it. Waking too often is harmless: the run looks, and parks."""
    for run in [run for run in ledger.runs.values() if run.wait_path in ledger.facts]:
        ledger.runs[run.id] = run.changed(due_at=ledger.now)
