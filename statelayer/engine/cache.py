"""What this process last knew of each namespace. It lets a write be decided without a read.

It holds only committed rows, but other processes make them stale. That is safe, because every commit checks the
revisions that it was decided on. Reads by callers never come from here.
"""

from collections import OrderedDict
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from typing import Any

from statelayer.model.decisions.lookups import CACHED_LOOKUPS, Lookup
from statelayer.model.decisions.plan import Plan
from statelayer.model.decisions.rows import HeadRow, RootRunCount, Rows
from statelayer.model.decisions.snapshot import TOO_LARGE, UNKNOWN, NamespaceState
from statelayer.model.events import StoredEvent
from statelayer.model.runs import RunRecord

# Roughly what each takes in memory, in bytes, besides the text of a value.
_NAMESPACE_BYTES, _EVENT_BYTES, _RUN_BYTES, _OTHER_BYTES = 900, 1000, 2000, 300
# A wasted attempt costs about four times what a read does, so reading first pays once a quarter of them are wasted.
_READ_FIRST_ABOVE = 0.25
_AVERAGED_OVER = 16
# Each event holds its own copy of its run's reads, so keeping all those of a long run would take quadratic memory.
_MAX_EVENTS_WITH_LONG_READS = 16


class Cache:
    """Holds about `max_bytes`. The namespaces that were written least recently are dropped first."""

    def __init__(self, max_bytes: int) -> None:
        self.namespaces: OrderedDict[str, NamespaceState] = OrderedDict()
        self._max_bytes, self._bytes = max_bytes, 0
        self._with_long_reads: OrderedDict[Lookup, None] = OrderedDict()
        # A new process knows nothing, not even the definitions, so it starts by reading.
        self._stale_share = 0.3

    def is_current(self, stored: Mapping[str, NamespaceState], namespace: str) -> bool:
        """Returns true if a decision from the cache would have seen the revision that was just read."""
        cached = self.namespaces.get(namespace)
        return (cached and cached.revision) == stored[namespace].revision

    def current_or(self, namespace: str, stored: NamespaceState) -> NamespaceState:
        """Returns the cached state if it is at the revision that was just read, since it knows more; else `stored`."""
        cached = self.namespaces.get(namespace)
        return cached if cached is not None and _is_same(cached, stored) else stored

    def learn(self, namespaces: Mapping[str, NamespaceState], answers: Mapping[Lookup, Any]) -> None:
        """Takes in heads, and the answers that were read at those heads' revisions."""
        for name, stored in namespaces.items():
            cached = self.namespaces.get(name)
            if cached is None or not _is_same(cached, stored):
                self._replace(name, stored)
        for lookup, answer in answers.items():
            if type(lookup) in CACHED_LOOKUPS and answer is not TOO_LARGE:
                self._put(lookup, answer)

    def apply(self, plan: Plan, committed: Set[str]) -> None:
        """Moves the committed namespaces on to what the plan made of them, and then drops what no longer fits."""
        rows = plan.rows_of(committed)
        for name, revision, head, previous_revision in rows.upserted(HeadRow):
            state = self.namespaces.get(name)
            if state is not None and state.revision == previous_revision:
                state.revision, state.head = revision, head
                self.namespaces.move_to_end(name)
            else:
                # It is new, or was dropped or read again while the commit was under way.
                self._replace(name, NamespaceState(revision, head, previous_revision is None, {}))
        for lookup, answer in _new_answers(rows):
            self._put(lookup, answer)
        while len(self._with_long_reads) > _MAX_EVENTS_WITH_LONG_READS:
            oldest, _ = self._with_long_reads.popitem(last=False)
            if oldest.namespace in self.namespaces:
                self.namespaces[oldest.namespace].is_complete = False
                self._put(oldest, UNKNOWN)
        while self._bytes > self._max_bytes:
            self._bytes -= _NAMESPACE_BYTES + self.namespaces.popitem(last=False)[1].size

    def as_if_committed(self, plan: Plan, names: Set[str]) -> tuple[dict[str, NamespaceState], dict[Lookup, Any]]:
        """Returns what a snapshot would know after the plan, of its namespaces and of those named."""
        known = {name: self.namespaces[name] for name in names if name in self.namespaces}
        for name, revision, head, previous_revision in plan.rows.upserted(HeadRow):
            state = self.namespaces.get(name)
            if state is not None and state.revision == previous_revision:
                known[name] = NamespaceState(revision, head, state.is_complete, state.answers)
            else:
                known[name] = NamespaceState(revision, head, previous_revision is None, {})
        return known, dict(_new_answers(plan.rows))

    def forget(self, namespaces: Iterable[str]) -> None:
        for name in namespaces:
            if state := self.namespaces.pop(name, None):
                self._bytes -= _NAMESPACE_BYTES + state.size

    @property
    def is_often_stale(self) -> bool:
        """True while other processes write these namespaces so often that it pays to read before every decision."""
        return self._stale_share > _READ_FIRST_ABOVE

    def note_accuracy(self, was_current: Sequence[bool]) -> None:
        """Updates a moving average, given whether the cache turned out to be right about each of some namespaces."""
        if was_current:
            weight = min(len(was_current) / _AVERAGED_OVER, 1)
            self._stale_share += weight * (was_current.count(False) / len(was_current) - self._stale_share)

    def _replace(self, name: str, state: NamespaceState) -> None:
        if name in self.namespaces:
            self.forget((name,))
        self.namespaces[name] = state
        self._bytes += _NAMESPACE_BYTES + state.size

    def _put(self, lookup: Lookup, answer: Any) -> None:
        """Stores the answer, or removes it if that is `UNKNOWN`."""
        state = self.namespaces[lookup.namespace]
        growth = -_size_of(state.answers.pop(lookup)) if lookup in state.answers else 0
        if answer is not UNKNOWN:
            growth += _size_of(answer)
            # An equal plain tuple serves as the key, because the garbage collector stops tracking those.
            state.answers[lookup[:]] = answer
            if type(answer) is StoredEvent and answer.reads_reference is not None:
                self._with_long_reads[lookup] = None
                self._with_long_reads.move_to_end(lookup)
        state.size += growth
        self._bytes += growth


def _new_answers(rows: Rows) -> Iterator[tuple[Lookup, Any]]:
    """Yields each cached lookup that the rows change, with its answer, or with `UNKNOWN` if it may not be kept."""
    yield from rows.by_lookup(StoredEvent).items()
    yield from rows.by_lookup(RootRunCount).items()
    for lookup, run in rows.by_lookup(RunRecord).items():
        # Only a running run is safe to keep. A write to another namespace can wake a waiting one, and that does not
        # change this namespace's revision.
        yield lookup, run if run.status == "running" else UNKNOWN


def _is_same(cached: NamespaceState, stored: NamespaceState) -> bool:
    """Compares the heads too, because someone who edits a head by hand may leave its revision as it was."""
    return cached.revision == stored.revision and cached.head == stored.head


def _size_of(answer: Any) -> int:
    if type(answer) is StoredEvent:
        return _EVENT_BYTES + len(answer.value_json or "") + len(answer.reads_json or "")
    return _RUN_BYTES if type(answer) is RunRecord else _OTHER_BYTES
