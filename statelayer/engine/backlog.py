"""The proposals that wait for a commit, in the order in which they were made."""

import asyncio
import itertools
import time
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, TypeVar

from statelayer.engine.group import Also
from statelayer.errors import Unavailable
from statelayer.model.decisions.proposals import Proposal
from statelayer.settings import Settings

T = TypeVar("T")
_GROUP_ROWS, _GROUP_BYTES = 1000, 4 * 1024 * 1024
_TRIES = 3


@dataclass(slots=True)
class Entry:
    proposal: Proposal[Any]
    future: asyncio.Future[Any]
    number: int
    rows: int
    size: int
    queued_at: float
    also: Also | None
    goes_alone: bool
    tries: int = 0


class Backlog:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._entries: deque[Entry] = deque()
        self._numbers = itertools.count()
        self._rows = self._bytes = 0

    def __len__(self) -> int:
        return len(self._entries)

    def add(self, proposal: Proposal[T], also: Also | None) -> asyncio.Future[T]:
        future, (rows, size) = asyncio.get_running_loop().create_future(), proposal.size()
        alone = also is not None or proposal.changes_definitions
        self._entries.append(Entry(proposal, future, next(self._numbers), rows, size, time.monotonic(), also, alone))
        self._rows += rows
        self._bytes += size
        return future

    def refuse_if_full(self) -> None:
        has_too_many = self._rows >= self._settings.max_queued_writes
        if has_too_many or self._bytes >= self._settings.max_queued_bytes:
            name = "STATELAYER_MAX_QUEUED_" + ("WRITES" if has_too_many else "BYTES")
            raise Unavailable(f"Too many writes are waiting to commit ({name}). Try again shortly.", limit=name)

    def take(self, most: int | None = None) -> list[Entry]:
        """One group's worth, without those whose caller has gone."""
        waiting, entries, rows, size = self._entries, list[Entry](), 0, 0
        while waiting and rows < _GROUP_ROWS and size < _GROUP_BYTES and len(entries) != most:
            if entries and (waiting[0].goes_alone or entries[0].goes_alone):
                break
            entry = waiting.popleft()
            rows, size = rows + entry.rows, size + entry.size
            if not entry.future.done():
                entries.append(entry)
        self._rows -= rows
        self._bytes -= size
        return entries

    def put_back(self, entries: Sequence[Entry]) -> None:
        """In their old places: an earlier group's may have come back before them."""
        entries = list(entries)
        self._rows += sum(entry.rows for entry in entries)
        self._bytes += sum(entry.size for entry in entries)
        last = entries[-1].number
        while self._entries and self._entries[0].number < last:
            entries.append(self._entries.popleft())
        self._entries.extendleft(sorted(entries, key=attrgetter("number"), reverse=True))

    def redo(self, entries: Sequence[Entry]) -> None:
        for entry in entries:
            entry.tries += 1
        if entries:
            self.put_back(entries)

    def retry_or_fail(self, entries: Sequence[Entry], error: Unavailable) -> None:
        """Nothing was written. A dead connection or a deadlock passes at once; an outage must not pile callers up."""
        oldest = time.monotonic() - self._settings.database_timeout_seconds
        fail([entry for entry in entries if entry.tries + 1 >= _TRIES], error)
        fail([entry for entry in (*entries, *self._entries) if entry.queued_at < oldest], error)
        self.redo(entries)

    def cancel_with(self, entries: Sequence[Entry]) -> None:
        for entry in (*entries, *self._entries):
            entry.future.cancel()


def fail(entries: Iterable[Entry], error: BaseException) -> None:
    for entry in entries:
        if not entry.future.done():
            entry.future.set_exception(error)
