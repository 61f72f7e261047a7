"""The list of facts that a run has read, and how it is stored.

Each event that a run writes lists all that the run had read by then, and its hash covers that list. Storing a copy with
every event would take quadratic space. So the older part of a long list is stored once, in pages that never change, and
an event or a run stores a reference: how many pages of which run come first, and the few reads that follow them.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from statelayer.errors import InvalidPath
from statelayer.model.ids import parse_id
from statelayer.model.paths import parse_namespace
from statelayer.model.values import dumps, loads

PAGE_BYTES = 1024
"""Reads that are in no page yet become one when their JSON is longer than this."""


class ReadPage(NamedTuple):
    """A row that holds a part of a run's list, as a JSON array."""

    namespace: str
    run_id: str
    number: int
    reads: str


class ReadList(NamedTuple):
    """A run's list of reads. `paged` and `rest` are its JSON, in two parts and without brackets."""

    namespace: str
    run_id: str
    page_count: int = 0
    paged: str = ""
    rest: str = ""

    @property
    def json(self) -> str | None:
        """The whole list as an event shows it, or None if it is empty."""
        return f"[{_joined([self.paged, self.rest])}]" if self.paged or self.rest else None

    @property
    def reference(self) -> str | None:
        """What to store in place of the list, or None if it has no pages and is stored as it is."""
        if not self.page_count:
            return None
        start = dumps({"namespace": self.namespace, "runId": self.run_id, "pages": self.page_count})
        return f'{start[:-1]},"rest":[{self.rest}]}}'

    @property
    def stored(self) -> str | None:
        return self.reference or self.json

    def extended(self, reads: Iterable[tuple[str, int]]) -> "ReadList":
        """Returns the list with these (path, version) pairs at its end."""
        more = dumps([{"path": path, "version": version} for path, version in reads])[1:-1]
        return self._replace(rest=_joined([self.rest, more]))

    def with_new_page(self) -> tuple["ReadList", ReadPage]:
        """Returns the same list with all of it in pages, and the page that must be stored for that."""
        page = ReadPage(self.namespace, self.run_id, self.page_count, f"[{self.rest}]")
        return self._replace(page_count=self.page_count + 1, paged=_joined([self.paged, self.rest]), rest=""), page


def is_reference(stored: str | None) -> bool:
    return isinstance(stored, str) and stored.startswith("{")


def run_of_reference(stored: str | None) -> tuple[str, str] | None:
    """Returns the namespace and the id of the run whose pages are referred to, or None if this is no reference.

    A damaged one counts as none. Its event then keeps the text, and `verify` finds that its hash is wrong.
    """
    if stored is None or not is_reference(stored):
        return None
    with suppress(ValueError, InvalidPath):
        match loads(stored):
            case {"namespace": str(namespace), "runId": str(id), "pages": int(), "rest": list()} if parse_id(id) == id:
                return parse_namespace(namespace), id
    return None


def parse_read_list(namespace: str, run_id: str, stored: str | None, pages: Sequence[ReadPage]) -> ReadList:
    """Restores a list from its stored form. `pages` are all of the run's, in order."""
    if stored is None or not is_reference(stored):
        return ReadList(namespace, run_id, rest=(stored or "")[1:-1])
    fields = loads(stored)
    paged = _joined(page.reads[1:-1] for page in pages[: fields["pages"]])
    return ReadList(namespace, run_id, fields["pages"], paged, dumps(fields["rest"])[1:-1])


def _joined(parts: Iterable[str]) -> str:
    return ",".join(filter(None, parts))
