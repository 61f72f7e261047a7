"""What is known of the database. Whatever is not known is taken to be absent, and the store must then prove it."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from statelayer.model.events import StoredEvent
from statelayer.model.hashing import GENESIS
from statelayer.model.patterns import Pattern
from statelayer.model.runs import RunRecord


class Head(NamedTuple):
    seq: int = 0
    hash: str = GENESIS
    at: int = 0
    awaited: bool = False
    """Whether a run has ever waited for a fact here, so that writes must look for runs to wake."""


class Tally(NamedTuple):
    """How many runs one root event has led to. Most lead to one at most, and those have no row."""

    runs: int
    reported: bool = False


class Receipt(NamedTuple):
    """What an idempotency key wrote in one namespace. The fingerprint is None after a redaction."""

    fingerprint: str | None
    seqs: str


@dataclass(slots=True)
class Space:
    """One namespace at one revision.

    Every commit that changes anything in a namespace gives its head a new random revision. So all that is held here
    is true for as long as the head has this one. Revision 0 is a namespace that nothing has changed.
    """

    revision: int = 0
    head: Head = Head()  # noqa: RUF009 - a tuple
    whole: bool = True
    """Whether `facts` and `tallies` are all that there are."""
    facts: dict[str, StoredEvent | None] = field(default_factory=dict)
    tallies: dict[str, Tally | None] = field(default_factory=dict)
    running: dict[str, RunRecord] = field(default_factory=dict)
    weight: int = 0


@dataclass(frozen=True, slots=True)
class Question:
    """Something that is looked up afresh in each transaction. The first field is always where."""

    namespace: str


@dataclass(frozen=True, slots=True)
class ReceiptOf(Question):
    actor: str
    key: str


@dataclass(frozen=True, slots=True)
class EventAt(Question):
    seq: int


@dataclass(frozen=True, slots=True)
class RunOf(Question):
    id: str


@dataclass(frozen=True, slots=True)
class FrontOfLane(Question):
    """The lane's active run, then those behind it in `seq` order: `count` in all."""

    lane: str
    count: int


@dataclass(frozen=True, slots=True)
class RunningOf(Question):
    """The ids of a subscription's running runs. The namespace is only a lock."""

    subscription_id: str


@dataclass(frozen=True, slots=True)
class WrittenSince(Question):
    pattern: Pattern
    seq: int


@dataclass(frozen=True, slots=True)
class FactsMatching(Question):
    pattern: Pattern
    limit: int


@dataclass(slots=True)
class Needs:
    """Facts and tallies are named by their namespace, then their path or root id."""

    facts: set[tuple[str, str]] = field(default_factory=set)
    tallies: set[tuple[str, str]] = field(default_factory=set)
    questions: set[Question] = field(default_factory=set)

    def __bool__(self) -> bool:
        return bool(self.facts or self.tallies or self.questions)


@dataclass(slots=True)
class Snapshot:
    spaces: dict[str, Space]
    answers: dict[Question, Any] = field(default_factory=dict)

    def lacks(self, needs: Needs) -> Needs:
        """Those of the needs that were assumed, not known."""
        spaces = self.spaces
        return Needs(
            {key for key in needs.facts if not (space := spaces[key[0]]).whole and key[1] not in space.facts},
            {key for key in needs.tallies if not (space := spaces[key[0]]).whole and key[1] not in space.tallies},
            needs.questions - self.answers.keys(),
        )
