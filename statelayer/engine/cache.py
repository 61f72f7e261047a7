"""What this process last knew of each namespace. Only the committer uses it, and never trusts it unproved."""

from collections import OrderedDict
from collections.abc import Collection, Iterable

from statelayer.model.decisions.change_set import ChangeSet
from statelayer.model.decisions.snapshot import Head, Space, Tally
from statelayer.model.events import StoredEvent
from statelayer.store.query import Row

# About what each takes in memory, in bytes, besides a value's text.
_SPACE, _ENTRY, _RUN = 900, 900, 2000


class Cache:
    """Holds `limit` bytes or so: the namespaces that were written least recently go first."""

    def __init__(self, limit: int) -> None:
        self.spaces: OrderedDict[str, Space] = OrderedDict()
        self._limit, self._weight = limit, 0

    def confirm(self, namespaces: Collection[str], heads: Iterable[Row]) -> bool:
        """Takes in the heads just locked. Returns whether each was as the cache, or else a guess, had it."""
        found = {row[0]: row for row in heads}
        was_right = True
        for namespace in namespaces:
            row, known = found.get(namespace), self.spaces.get(namespace)
            revision, head = (row[1], Head(*row[2:])) if row else (0, Head())
            if known is None or (known.revision, known.head) != (revision, head):
                was_right = was_right and known is None and (revision, head) == (0, Head())
                self.forget([namespace])
                self._add(namespace, Space(revision, head, whole=head.seq == 0))
        return was_right

    def learn_fact(self, namespace: str, path: str, event: StoredEvent | None) -> None:
        space = self.spaces[namespace]
        old = space.facts.get(path)
        added = (len(event.value_json or "") + len(event.reads_json or "") if event else 0) + _ENTRY
        if path in space.facts:
            added -= (len(old.value_json or "") + len(old.reads_json or "") if old else 0) + _ENTRY
        space.facts[path] = event
        space.weight += added
        self._weight += added

    def learn_tally(self, namespace: str, root_id: str, tally: Tally | None) -> None:
        space = self.spaces[namespace]
        self._weigh(space, _ENTRY // 4 * (root_id not in space.tallies))
        space.tallies[root_id] = tally

    def absorb(self, ledger: ChangeSet) -> None:
        """Moves the namespaces on to what the ledger made of them."""
        for namespace, revision in ledger.revisions.items():
            space = ledger.snapshot.spaces[namespace]
            if namespace in self.spaces:
                self.spaces.move_to_end(namespace)
            else:
                self._add(namespace, space)
            space.revision, space.head = revision, ledger.heads[namespace]
        for path, event in ledger.facts.items():
            self.learn_fact(event.namespace, path, event)
        for (namespace, root_id), tally in ledger.tallies.items():
            self.learn_tally(namespace, root_id, tally)
        for run in ledger.runs.values():
            # Only a running run is safe to keep: a write to another namespace can wake a parked one.
            space = self.spaces[run.namespace]
            self._weigh(space, -_RUN if space.running.pop(run.id, None) else 0)
            if run.status == "running":
                space.running[run.id] = run
                self._weigh(space, _RUN)

    def forget(self, namespaces: Iterable[str]) -> None:
        for namespace in namespaces:
            if space := self.spaces.pop(namespace, None):
                self._weight -= space.weight

    def trim(self) -> None:
        while self._weight > self._limit:
            self._weight -= self.spaces.popitem(last=False)[1].weight

    def _add(self, namespace: str, space: Space) -> None:
        self.spaces[namespace] = space
        self._weigh(space, _SPACE)

    def _weigh(self, space: Space, added: int) -> None:
        space.weight += added
        self._weight += added
