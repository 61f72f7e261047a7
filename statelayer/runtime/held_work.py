"""Buffers the entries and writes that an attempt has made since its last commit.

The entry of a call that failed or was cancelled is *tentative*: it is left out of commits for now. If the error ends
the attempt, the entry is dropped, and a retry makes the call again. If the handler carries on, what follows may depend
on the failure, so the entry is confirmed and goes with the next commit.
"""

from typing import NamedTuple

from statelayer.model.decisions.appends import size_of
from statelayer.model.runs import StepRecord
from statelayer.model.writes import Request, check_request_size
from statelayer.runtime.tasks import Moment
from statelayer.settings import Settings


class HeldEntry(NamedTuple):
    entry: StepRecord
    closed_call: str | None = None
    """The path of the call to an agent that is no longer awaited once this entry commits."""


class HeldWrite(NamedTuple):
    request: Request
    key: tuple[str, int] | None = None
    """Identifies the write on a replay. It is None if something else, such as its step's entry, prevents a repeat."""
    in_order: bool = False
    """True if the handler's main task made the write outside any step."""


class HeldWork:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.entries: list[HeldEntry] = []
        self.tentative: list[tuple[Moment, HeldEntry]] = []
        self._writes: list[HeldWrite] = []
        self._size = (0, 0)

    def add_write(self, write: HeldWrite) -> None:
        """Raises `TooLarge` as soon as the writes no longer fit in one commit."""
        (rows, size), changes = self._size, write.request.changes
        self._size = (rows + len(changes), size + sum(len(it.value_json) for it in changes))
        check_request_size(self._settings, *self._size)
        self._writes.append(write)

    def paths(self) -> list[str]:
        return [change.path for write in self._writes for change in write.request.changes]

    def confirm_seen_by(self, now: Moment | None) -> None:
        """Confirms the failures that a task may have seen, or all of them if `now` is None.

        A task that is being cancelled may have seen any, since a `TaskGroup` cancels it when another task fails.
        """
        tentative, self.tentative = self.tentative, []
        for moment, held in tentative:
            if now is None or now.node.is_being_cancelled or now.may_have_seen(moment):
                self.entries.append(held)
            else:
                self.tentative.append((moment, held))

    def drop_writes_in_order(self) -> None:
        for write in self.take_writes():
            if not write.in_order:
                self.add_write(write)

    def take_writes(self) -> list[HeldWrite]:
        writes, self._writes, self._size = self._writes, [], (0, 0)
        return writes

    def take_entries(self) -> list[HeldEntry]:
        entries, self.entries = self.entries, []
        return entries

    def put_back(self, entries: list[HeldEntry], writes: list[HeldWrite]) -> None:
        """Holds again what was taken for a commit that failed, ahead of whatever has been added since."""
        self.entries, self._writes = entries + self.entries, writes + self._writes
        self._size = size_of([write.request for write in self._writes]) if self._writes else (0, 0)
