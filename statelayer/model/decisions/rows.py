"""The rows that a decision produces. `store/changes.py` says which table each kind of row goes to.

Events, runs and steps are rows too, and are defined with their own types in `model/events.py` and `model/runs.py`.
"""

from collections.abc import Collection, Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple, TypeVar

R = TypeVar("R")
RowsByType = Mapping[type, tuple[Any, ...]]


class HeadRow(NamedTuple):
    """The new head of a namespace."""

    namespace: str
    revision: int
    seq: int
    hash: str
    at: int
    awaited: bool
    previous_revision: int | None
    """The revision that the decision saw, or None if the namespace had no head row."""


class Receipt(NamedTuple):
    """Records what the request with an idempotency key wrote in one namespace, so that a repeat gets the same reply."""

    namespace: str
    actor: str
    key: str
    fingerprint: str | None
    """A digest of the request, or None once a redaction has erased it."""
    seqs: str
    """A JSON list of the sequence numbers of its events."""


class RootRunCount(NamedTuple):
    """Counts the runs that one root event has led to, so that a loop of subscriptions can be stopped."""

    namespace: str
    root_id: str
    runs: int
    reported: bool = False
    """True once an error fact has said that the limit was reached."""

    @property
    def is_stored(self) -> bool:
        """Most roots lead to one run at most. Those need no row, because an event's depth implies the first run."""
        return self.runs > 1 or self.reported


class WakeUp(NamedTuple):
    """Makes every run that waits for `wait_path` due. `namespace` is that of the path, not of the runs."""

    namespace: str
    wait_path: str
    due_at: int


class Rows(NamedTuple):
    """Rows of any type, each of which has a `namespace`. A new type of row needs no change here."""

    by_type_added: RowsByType
    by_type_changed: RowsByType

    def added(self, kind: type[R]) -> Sequence[R]:
        """Returns the rows that are only ever added, such as the log's events, in the order in which they were."""
        return self.by_type_added.get(kind, ())

    def changed(self, kind: type[R]) -> Sequence[R]:
        """Returns the last version of each row that can be replaced, such as a run or a path's latest event."""
        return self.by_type_changed.get(kind, ())

    def without(self, namespaces: Collection[str]) -> "Rows":
        def kept(by_type: RowsByType) -> RowsByType:
            return MappingProxyType(
                {kind: tuple(row for row in rows if row.namespace not in namespaces) for kind, rows in by_type.items()}
            )

        return Rows(kept(self.by_type_added), kept(self.by_type_changed))
