"""The working state of one call to `decide`: the rows written so far, laid over the snapshot."""

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass
from hashlib import shake_128
from typing import Any, NamedTuple, TypeVar

from statelayer.model.archives import archived
from statelayer.model.decisions.lookups import EventAt, LatestEvent, Lookup, RootRunCountOf, RunOf
from statelayer.model.decisions.snapshot import ABSENT_NAMESPACE, TOO_LARGE, UNKNOWN, Head, Snapshot
from statelayer.model.events import StoredEvent
from statelayer.model.rules import DefinitionVersion
from statelayer.model.runs import RunRecord

R = TypeVar("R")
# A small request can be costly: a merge parses, encodes and hashes the whole stored value. A group works through only
# so many bytes of large stored values, so that the small writes in it are not held up.
_LARGE_VALUE_BYTES, _LARGE_BYTES_PER_GROUP = 4096, 1024 * 1024

LOWEST_REVISION = 2**62
"""The revisions of release 0.1 are all lower, which is how an upgraded SQLite database knows its commits."""


class CommitSeed(NamedTuple):
    """The timestamp and random bytes of one commit attempt. Deciding again with the same seed gives the same ids."""

    now: int
    stamp: int
    """A random number that marks this attempt's rows: runs carry it, and new revisions count up from it."""
    secret: bytes
    """The source of event ids, salts and lease tokens. It is never stored."""

    @staticmethod
    def random(now: int) -> "CommitSeed":
        random = os.urandom(8 + 32)
        # The stamp leaves room to count up within a signed 64-bit column.
        return CommitSeed(now, LOWEST_REVISION | int.from_bytes(random[:8]) >> 3, random[8:])


@dataclass(frozen=True, slots=True)
class FreeSlots:
    """Describes a worker of this process that has room. A new run can be leased to it in the commit that creates it."""

    holder: str
    """The worker's id."""
    has_room: Callable[[str, int], bool]
    """Takes a subscription's id and the number of slots that are already reserved."""
    can_run: Callable[[str, DefinitionVersion[Any]], bool]
    """Takes the kind and the definition of a workflow or an agent."""
    reserved: int = 0
    """The number of slots that other groups, which have not committed yet, have reserved."""


class GroupIsFull(Exception):
    """The current proposal needs a large value, and this group has no room for it."""


class ChangeSet:
    """Proposals read and write through this, one after another, and each sees the rows of those before it.

    It notes what the current proposal has read, so that the commit can check it, and what it has written, so that a
    refused proposal can be rolled back without harming the others.
    """

    def __init__(self, snapshot: Snapshot, seed: CommitSeed, free_slots: Sequence[FreeSlots]) -> None:
        self.snapshot, self.rules, self.settings = snapshot, snapshot.rules, snapshot.settings
        self.now, self.stamp, self.free_slots = seed.now, seed.stamp, free_slots
        self._secret, self._random_count = seed.secret, 0

        # `Rows` explains the difference between appended and upserted rows.
        self.heads: dict[str, Head] = {}
        """The new head of every namespace in which any row changes."""
        self.appended: defaultdict[type, dict[int, Any]] = defaultdict(dict)
        self.upserted: defaultdict[type, dict[Lookup, Any]] = defaultdict(dict)
        self._large_bytes = 0

        # The rest describes the current proposal.
        self.touched: set[str] = set()
        """The namespaces that it has read or written. Its outcome counts only if none of them has changed."""
        self.unknown: set[Lookup] = set()
        self._undo_log: list[tuple[dict[Any, Any], Any, Any]] = []
        self._may_read_large = True

    def begin_proposal(self) -> None:
        """Starts the next proposal, one microsecond after the last so that each has a time of its own."""
        self.now += 1
        self.touched, self.unknown, self._undo_log = set(), set(), []
        self._may_read_large = self._large_bytes < _LARGE_BYTES_PER_GROUP

    def roll_back_proposal(self) -> None:
        """Takes back everything that the current proposal has written."""
        while self._undo_log:
            rows, key, previous = self._undo_log.pop()
            if previous is UNKNOWN:
                del rows[key]
            else:
                rows[key] = previous

    @property
    def has_written(self) -> bool:
        """True once the current proposal has changed a row."""
        return bool(self._undo_log)

    def random_hex(self, byte_count: int) -> str:
        """Returns the next random bytes that follow from the seed, as hex digits."""
        self._random_count += 1
        return shake_128(b"%b%d" % (self._secret, self._random_count)).hexdigest(byte_count)

    # Reading

    def stored(self, lookup: Lookup) -> Any:
        """Returns what the snapshot has for the lookup. An unknown answer is noted, and taken to be None.

        Raises `Archived`, except for the count of a root's runs. That only bounds a loop, so it may start again.
        """
        self.touched.add(name := lookup.namespace)
        if self.snapshot.namespaces.get(name, ABSENT_NAMESPACE).head.archived and type(lookup) is not RootRunCountOf:
            raise archived(name)
        found = self.snapshot.answer(lookup)
        if found is UNKNOWN:
            self.unknown.add(lookup)
            return None
        return found

    def get(self, kind: type[R], lookup: Lookup) -> R | None:
        """Returns the row as this group has changed it, or else as it is stored."""
        row: R | None = self.upserted[kind].get(lookup)
        if row is None:
            row = self.stored(lookup)
        else:
            self.touched.add(lookup.namespace)
        return row

    def get_upserted(self, kind: type[R], lookup: Lookup) -> R | None:
        """Returns the row only if this group has changed it."""
        return self.upserted[kind].get(lookup)

    def appended_rows(self, kind: type[R]) -> Collection[R]:
        return self.appended[kind].values()

    def upserted_rows(self, kind: type[R]) -> Collection[R]:
        return self.upserted[kind].values()

    def stored_head(self, namespace: str) -> Head:
        """Returns the head as it was before this group, or raises `Archived`."""
        self.touched.add(namespace)
        if (head := self.snapshot.namespace(namespace).head).archived:
            raise archived(namespace)
        return head

    def head(self, namespace: str) -> Head:
        """Returns the head as this group has left it so far."""
        self.touched.add(namespace)
        return self.heads.get(namespace) or self.snapshot.namespaces.get(namespace, ABSENT_NAMESPACE).head

    def latest(self, namespace: str, path: str) -> StoredEvent | None:
        """Returns the newest event of the path, which may be a delete."""
        event = self.get(StoredEvent, LatestEvent(namespace, path))
        if event is TOO_LARGE:
            raise GroupIsFull
        if event is not None and (size := len(event.value_json or "")) > _LARGE_VALUE_BYTES:
            if not self._may_read_large:
                raise GroupIsFull
            self._large_bytes += size
        return event

    def event_at(self, namespace: str, seq: int) -> StoredEvent | None:
        if seq > self.stored_head(namespace).seq:
            return next(
                (it for it in self.appended_rows(StoredEvent) if it.seq == seq and it.namespace == namespace), None
            )
        event: StoredEvent | None = self.stored(EventAt(namespace, seq))
        return event

    def run(self, namespace: str, id: str) -> RunRecord | None:
        return self.get(RunRecord, RunOf(namespace, id))

    # Writing

    def append(self, row: Any) -> None:
        """Appends a row that is never replaced. The proposal must also change something else in the row's namespace."""
        rows = self.appended[type(row)]
        self._set(rows, len(rows), row)

    def put(self, lookup: Lookup, row: Any) -> None:
        """Makes the row the one that the lookup finds from now on."""
        self._set(self.upserted[type(row)], lookup, row)
        self.revise(lookup.namespace)

    def put_event(self, event: StoredEvent, previous_head: Head) -> None:
        """Appends the event to the log, and makes it the latest of its path and the head of its namespace."""
        log = self.appended[StoredEvent]
        self._set(log, len(log), event)
        self._set(self.upserted[StoredEvent], LatestEvent(event.namespace, event.path), event)
        self._set(self.heads, event.namespace, Head(event.seq, event.hash, event.at_micros, previous_head.awaited))

    def put_run(self, run: RunRecord, **fields: Any) -> RunRecord:
        """Stores the run with these fields changed, and returns it."""
        run = run.changed(stamp=self.stamp, **fields)
        self.put(RunOf(run.namespace, run.id), run)
        return run

    def put_head(self, namespace: str, head: Head) -> None:
        self._set(self.heads, namespace, head)

    def revise(self, namespace: str) -> None:
        """Marks the namespace as written, so that the plan gives it a new revision.

        Every change to its rows needs this.
        """
        self._set(self.heads, namespace, self.head(namespace))

    def _set(self, rows: dict[Any, Any], key: Hashable, row: Any) -> None:
        self._undo_log.append((rows, key, rows.get(key, UNKNOWN)))
        rows[key] = row
