"""The rows that a group is going to write, laid over the snapshot that it read."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

from statelayer.model.decisions.snapshot import (
    EventAt,
    FrontOfLane,
    Head,
    Needs,
    Question,
    Receipt,
    ReceiptOf,
    RunningOf,
    RunOf,
    Snapshot,
    Space,
    Tally,
)
from statelayer.model.events import StoredEvent
from statelayer.model.rules import Defined, Rules
from statelayer.model.runs import Lease, RunRecord, StepRecord
from statelayer.settings import Settings

K = TypeVar("K")
V = TypeVar("V")
_ABSENT: Any = object()
CONCURRENCY = "/$concurrency/"


@dataclass(frozen=True, slots=True)
class FreeSlots:
    """A worker of this process that can start new runs at once, so that they are born leased to it."""

    holder: str
    has_room: Callable[[str, int], bool]
    """Given a subscription's id and how many leases are promised."""
    can_run: Callable[[str, Defined[Any]], bool]
    promised: int = 0
    """By another group, which is still in flight."""


class Draw:
    """The time and the chance of one try at a commit. Deciding again with the same draw gives the same ids."""

    def __init__(self, now: int) -> None:
        self.now = now
        chance = os.urandom(8 + 22)
        self.stamp, self._digits = int.from_bytes(chance[:8]) >> 2 | 1, chance[8:].hex()

    def digits(self, index: int) -> str:
        """Forty-four random hex digits for the group's event of that index."""
        end = 44 * (index + 1)
        if end > len(self._digits):
            self._digits += os.urandom(end).hex()
        return self._digits[end - 44 : end]


class ChangeSet:
    """Each proposal is judged alone: `undo` takes back all that it wrote, and leaves the others' rows as they are."""

    def __init__(
        self,
        known: Mapping[str, Space],
        answers: dict[Question, Any],
        rules: Rules,
        settings: Settings,
        draw: Draw,
        offers: Sequence[FreeSlots] = (),
    ) -> None:
        self._known = known
        self.snapshot = Snapshot({}, answers)
        self.rules, self.settings, self.draw, self.offers = rules, settings, draw, offers
        self.now, self.stamp = draw.now, draw.stamp
        self.consulted = Needs()
        self.touched: set[str] = set()
        """The namespaces that the current proposal has read or written."""

        self.heads: dict[str, Head] = {}
        """Of every namespace in which something changes."""
        self.events: list[StoredEvent] = []
        self.facts: dict[str, StoredEvent] = {}
        self.receipts: dict[ReceiptOf, Receipt] = {}
        self.tallies: dict[tuple[str, str], Tally] = {}
        self.runs: dict[str, RunRecord] = {}
        self.revived: dict[str, str] = {}
        """The namespace of each run that had ended and is to run again."""
        self.steps: list[StepRecord] = []
        self.leases: list[Lease] = []
        self.changes_definitions = False

        self._replaced: list[tuple[dict[Any, Any], Any, Any]] = []
        self._marks = (0, 0, 0)

    def begin(self) -> None:
        """Starts the next proposal, a microsecond after the last so that a time tells them apart."""
        self.now += 1
        self.touched = set()
        self._replaced.clear()
        self._marks = (len(self.events), len(self.steps), len(self.leases))

    def undo(self) -> None:
        while self._replaced:
            rows, key, old = self._replaced.pop()
            if old is _ABSENT:
                del rows[key]
            else:
                rows[key] = old
        events, steps, leases = self._marks
        del self.events[events:], self.steps[steps:], self.leases[leases:]
        self.changes_definitions = False

    @property
    def has_written(self) -> bool:
        """Whether the current proposal has."""
        return bool(self._replaced)

    # Reading

    def space(self, namespace: str) -> Space:
        self.touched.add(namespace)
        space = self.snapshot.spaces.get(namespace)
        if space is None:
            space = self.snapshot.spaces[namespace] = self._known.get(namespace) or Space()
        return space

    def head(self, namespace: str) -> Head:
        space = self.space(namespace)
        return self.heads.get(namespace) or space.head

    def latest(self, namespace: str, path: str) -> StoredEvent | None:
        space = self.space(namespace)
        if event := self.facts.get(path):
            return event
        self.consulted.facts.add((namespace, path))
        return space.facts.get(path)

    def tally(self, namespace: str, root_id: str, is_new: bool) -> Tally | None:
        space = self.space(namespace)
        if tally := self.tallies.get((namespace, root_id)):
            return tally
        if not is_new:
            self.consulted.tallies.add((namespace, root_id))
        return space.tallies.get(root_id)

    def ask(self, question: Question) -> Any:
        self.space(question.namespace)
        self.consulted.questions.add(question)
        return self.snapshot.answers.get(question)

    def receipt(self, question: ReceiptOf) -> Receipt | None:
        stored: Receipt | None = self.ask(question)
        return self.receipts.get(question) or stored

    def event_at(self, namespace: str, seq: int) -> StoredEvent | None:
        if seq > self.space(namespace).head.seq:
            return next((event for event in self.events if event.seq == seq and event.namespace == namespace), None)
        event: StoredEvent | None = self.ask(EventAt(namespace, seq))
        return event

    def run(self, namespace: str, id: str) -> RunRecord | None:
        space = self.space(namespace)
        run: RunRecord | None = self.runs.get(id) or space.running.get(id) or self.ask(RunOf(namespace, id))
        return run

    def lane(self, namespace: str, lane: str) -> Iterator[RunRecord]:
        """Enough of the lane's unfinished runs to tell whether there are any, and which is first."""
        ended = 0
        for run in self.runs.values():
            if run.lane == lane and run.namespace == namespace:
                if run.has_ended:
                    ended += 1
                else:
                    yield run
        yield from (run for run in self.ask(FrontOfLane(namespace, lane, ended + 2)) or () if run.id not in self.runs)

    def count_running(self, subscription_id: str) -> int:
        """Holds a lock that every claim for this subscription takes, so the count cannot grow before the commit."""
        stored = self.ask(RunningOf(CONCURRENCY + subscription_id, subscription_id)) or set()
        changed = [run for run in self.runs.values() if run.subscription_id == subscription_id]
        return len(stored - self.runs.keys()) + sum(run.status == "running" for run in changed)

    # Writing

    def put(self, rows: dict[K, V], key: K, row: V) -> None:
        self._replaced.append((rows, key, rows.get(key, _ABSENT)))
        rows[key] = row

    def revise(self, namespace: str) -> None:
        """Notes that something in the namespace changes, if not its log."""
        self.put(self.heads, namespace, self.head(namespace))

    def put_event(self, event: StoredEvent, head: Head) -> None:
        self.events.append(event)
        self.put(self.facts, event.path, event)
        self.put(self.heads, event.namespace, Head(event.seq, event.hash, event.at_micros, head.awaited))

    def put_run(self, run: RunRecord, **changes: Any) -> RunRecord:
        run = run.changed(stamp=self.stamp, **changes)
        self.put(self.runs, run.id, run)
        self.revise(run.namespace)
        return run

    # What the store writes, besides the rows above

    @cached_property
    def revisions(self) -> dict[str, int]:
        """The new revision of each changed head, in the order in which heads are locked."""
        return {namespace: self.stamp + place for place, namespace in enumerate(sorted(self.heads))}

    def awaited_paths(self) -> list[str]:
        return [path for path, event in self.facts.items() if self.heads[event.namespace].awaited]

    def stored_tallies(self) -> list[tuple[str, str, int, bool]]:
        return [(*key, *tally) for key, tally in self.tallies.items() if tally.runs > 1 or tally.reported]
