"""Keeps the list of facts that a run has read, which the events that it writes carry."""

from collections.abc import Container, Iterable, Sequence
from typing import NamedTuple

from statelayer.model.events import Event
from statelayer.model.read_lists import PAGE_BYTES, ReadList, ReadPage
from statelayer.model.runs import from_json


class ReadsToCommit(NamedTuple):
    whole: ReadList
    new_pages: list[ReadPage]
    new_reads: int
    to_index: list[tuple[str, int]]
    """The new reads but for those of a redacted value, so that a repeated redaction leaves their run alone."""


class RunReads:
    def __init__(self, committed: ReadList) -> None:
        self._committed = committed
        self._known = {(it["path"], it["version"]) for it in from_json(committed.json) or ()}
        self._new: list[tuple[str, int]] = []
        self._redacted: set[tuple[str, int]] = set()

    def add(self, reads: Iterable[tuple[str, int]], redacted: Container[tuple[str, int]] = ()) -> None:
        """Adds (path, version) pairs, unless they are listed already. The `redacted` ones had no value when read."""
        for read in reads:
            if read not in self._known:
                self._known.add(read)
                self._new.append(read)
                if read in redacted:
                    self._redacted.add(read)

    def add_events(self, events: Sequence[Event]) -> None:
        self.add([(it.path, it.version) for it in events], {(it.path, it.version) for it in events if it.redacted})

    @property
    def could_use_a_page(self) -> bool:
        return bool(self._new) and len(self._committed.extended(self._new).rest) > PAGE_BYTES

    def to_commit(self, with_page: bool = False) -> ReadsToCommit:
        whole = self._committed.extended(self._new) if self._new else self._committed
        to_index = [read for read in self._new if read not in self._redacted]
        if not with_page:
            return ReadsToCommit(whole, [], len(self._new), to_index)
        whole, page = whole.with_new_page()
        return ReadsToCommit(whole, [page], len(self._new), to_index)

    def mark_committed(self, reads: ReadsToCommit) -> None:
        """Other tasks may have read more while the commit was under way. Those reads stay new."""
        self._committed = reads.whole
        del self._new[: reads.new_reads]
