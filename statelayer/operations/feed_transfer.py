"""Carries the feed's positions through an export and an import."""

from collections.abc import AsyncIterator, Sequence
from typing import IO, Any

from statelayer.logs import logger
from statelayer.model import evidence
from statelayer.model.names import camel
from statelayer.model.values import dumps, loads
from statelayer.store import bulk, numbering
from statelayer.store.database import Reader, Transaction

LINE_TYPE = "feed"
log = logger(__name__)


async def pages_of_lines(reader: Reader) -> AsyncIterator[list[str]]:
    """Events that are still without positions get those that they would have been given next."""
    if await numbering.has_backlog(reader):
        return  # The import numbers them by time, as this database is doing.
    async for rows in bulk.pages_of(reader, LINE_TYPE):
        yield [evidence.line_of(LINE_TYPE, row) for row in rows]
    blocks = await numbering.unnumbered_blocks(reader)
    yield [evidence.line_of(LINE_TYPE, {camel(name): it for name, it in block._asdict().items()}) for block in blocks]


class FeedImport:
    """Holds an export's blocks back in a file until it is known that they number all its events, and no others."""

    def __init__(self, spool: IO[bytes]) -> None:
        self._spool, self._positions, self._is_unbroken = spool, 0, True

    def add(self, blocks: Sequence[dict[str, Any]]) -> None:
        for block in blocks:
            self._is_unbroken &= block["position"] == self._positions + 1
            self._positions += block["events"]
        self._spool.write(dumps(blocks).encode() + b"\n")

    async def finish(self, transaction: Transaction, events: int) -> None:
        """An export without positions, as those of release 0.1 are, has its events numbered by time."""
        if self._is_unbroken and self._positions == events:
            self._spool.seek(0)
            for line in self._spool:
                await bulk.add_rows(transaction, LINE_TYPE, loads(line.decode()))
            return
        if self._positions:
            log.warning(
                "the export's positions do not fit its events, which are numbered afresh: old cursors will fail"
            )
        await numbering.begin_backlog(transaction)
