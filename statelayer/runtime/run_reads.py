"""Keeps the list of facts that a run has read, which the events that it writes carry."""

from collections.abc import Iterable
from typing import NamedTuple

from statelayer.model.read_lists import PAGE_BYTES, ReadList, ReadPage
from statelayer.model.runs import from_json


class ReadsToCommit(NamedTuple):
    whole: ReadList
    new_pages: list[ReadPage]
    new_reads: list[tuple[str, int]]


class RunReads:
    def __init__(self, committed: ReadList) -> None:
        self._committed = committed
        self._known = {(it["path"], it["version"]) for it in from_json(committed.json) or ()}
        self._new: list[tuple[str, int]] = []

    def add(self, reads: Iterable[tuple[str, int]]) -> None:
        """Adds (path, version) pairs, unless they are listed already."""
        for read in reads:
            if read not in self._known:
                self._known.add(read)
                self._new.append(read)

    @property
    def could_use_a_page(self) -> bool:
        return bool(self._new) and len(self._committed.extended(self._new).rest) > PAGE_BYTES

    def to_commit(self, with_page: bool = False) -> ReadsToCommit:
        whole = self._committed.extended(self._new) if self._new else self._committed
        if not with_page:
            return ReadsToCommit(whole, [], list(self._new))
        whole, page = whole.with_new_page()
        return ReadsToCommit(whole, [page], list(self._new))

    def mark_committed(self, reads: ReadsToCommit) -> None:
        """Other tasks may have read more while the commit was under way. Those reads stay new."""
        self._committed = reads.whole
        del self._new[: len(reads.new_reads)]
