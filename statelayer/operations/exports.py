"""Exports and imports a database as a stream. An import is one transaction, so it is complete or leaves no trace."""

import asyncio
import tempfile
from collections.abc import AsyncGenerator, AsyncIterable, AsyncIterator, Iterable, Iterator
from contextlib import suppress
from itertools import groupby
from typing import Any

from statelayer.errors import ConfigurationError, InvalidRequest, InvalidState, NotFound, OutcomeUnknown, Unavailable
from statelayer.model import evidence
from statelayer.model.chain_check import ChainCheck
from statelayer.model.events import StoredEvent
from statelayer.model.evidence import Line
from statelayer.model.paths import parse_namespace, quoted
from statelayer.model.replies import Imported
from statelayer.operations import feed_transfer
from statelayer.operations.base import OperationGroup
from statelayer.operations.feed_transfer import FeedImport
from statelayer.store import bulk, log, meta
from statelayer.store.database import CommitInDoubt, Reader, Transaction

_BATCH_LINES, _BATCH_BYTES = 1000, 4 * 1024 * 1024


class ExportOperations(OperationGroup):
    def export_lines(self, namespace: str | None = None) -> AsyncGenerator[str, None]:
        return self._export(None if namespace is None else parse_namespace(namespace))

    async def _export(self, namespace: str | None) -> AsyncGenerator[str, None]:
        if namespace is None:
            # So that the export and this database agree on positions. A read-only one can still be exported.
            with suppress(Unavailable, ConfigurationError):
                await self.engine.feed.number_all()
        async with self._database.frozen() as reader:
            if namespace is not None and not await log.keys_of_namespace(reader, namespace, 0, 1):
                raise NotFound(f"{quoted(namespace)} has no events. Check its spelling.")
            yield evidence.first_line(namespace, await meta.epoch(reader))
            count = 0
            async for lines in _pages_of_lines(reader, namespace):
                count += len(lines)
                for line in lines:
                    yield line
            yield evidence.last_line(count)

    async def import_lines(self, lines: Iterable[bytes | str] | AsyncIterable[bytes | str]) -> Imported:
        await _require_empty(self._database)
        # The lines go to a file first, so that a slow sender never holds the transaction open.
        with tempfile.TemporaryFile() as spool, tempfile.TemporaryFile() as blocks:
            async for line in lines if isinstance(lines, AsyncIterable) else _yielding_to_the_loop(lines):
                spool.write((line.encode(errors="replace") if isinstance(line, str) else line).rstrip(b"\r\n") + b"\n")
            spool.seek(0)
            try:
                imported = await self._database.transact(
                    lambda it: _import(it, spool, FeedImport(blocks)), definitions="exclusive"
                )
            except CommitInDoubt:
                raise OutcomeUnknown("The database was lost during the commit. See whether it is empty.") from None
        self.engine.keyring.forget()
        self.engine.signals.publish((), runs=True)
        return imported


async def _yielding_to_the_loop(lines: Iterable[bytes | str]) -> AsyncIterator[bytes | str]:
    for count, line in enumerate(lines):
        if count % _BATCH_LINES == 0:
            await asyncio.sleep(0)
        yield line


async def _pages_of_lines(reader: Reader, namespace: str | None) -> AsyncIterator[list[str]]:
    async for events in (
        log.pages_of_everything(reader) if namespace is None else log.pages_of_namespace(reader, namespace)
    ):
        yield [evidence.event_line(event, is_whole_export=namespace is None) for event in events]
    for type in bulk.ROW_TYPES if namespace is None else ():
        async for rows in bulk.pages_of(reader, type):
            yield [evidence.line_of(type, row) for row in rows]
    if namespace is None:
        async for lines in feed_transfer.pages_of_lines(reader):
            yield lines


async def _require_empty(reader: Reader) -> None:
    if await bulk.has_events(reader):
        raise InvalidState("An import needs an empty database, and this one has events. Import into a new one.")


async def _import(transaction: Transaction, texts: Iterable[bytes], feed: FeedImport) -> Imported:
    await _require_empty(transaction)
    lines = evidence.read_lines(texts)
    start = next(lines)
    if start.fields.get("namespace") is not None:
        raise InvalidRequest("This is one namespace's evidence, which is checked with verify --file, not imported.")
    imported, chains = Imported(0, 0), _ChainChecker()
    for type, batch in _batches(_intact_lines(start, lines)):
        if type == "event":
            await bulk.add_events(transaction, [chains.checked(line) for line in batch])
            imported.events += len(batch)
        elif type == feed_transfer.LINE_TYPE:
            feed.add([line.fields for line in batch])
        else:
            await bulk.add_rows(transaction, type, [line.fields for line in batch])
            imported.runs += len(batch) if type in ("run", "unfinishedRun") else 0
    await feed.finish(transaction, imported.events)
    await meta.set_epoch(transaction, start.fields["epoch"])
    return imported


def _intact_lines(start: Line, lines: Iterator[Line]) -> Iterator[Line]:
    if not start.is_intact:
        raise start.damaged("is damaged: it does not match its checksum")
    for line in lines:
        if not line.is_intact or line.type not in ("event", feed_transfer.LINE_TYPE, *bulk.ROW_TYPES):
            raise line.damaged("is damaged: it does not match its checksum")
        yield line


def _batches(lines: Iterable[Line]) -> Iterator[tuple[str, list[Line]]]:
    for type, alike in groupby(lines, lambda line: line.type):
        batch: list[Line] = []
        size = 0
        for line in alike:
            batch.append(line)
            size += line.size
            if len(batch) >= _BATCH_LINES or size >= _BATCH_BYTES:
                yield type, batch
                batch, size = [], 0
        if batch:
            yield type, batch


class _ChainChecker:
    """Checks each imported event against the one before it, so that an error names the line where a chain breaks."""

    def __init__(self) -> None:
        self._namespace: Any = None
        self._check = ChainCheck()

    def checked(self, line: Line) -> StoredEvent:
        event = evidence.event_of(line)
        if event.namespace != self._namespace:
            if self._namespace is not None and event.namespace < self._namespace:
                raise line.damaged("is out of order")
            self._namespace, self._check = event.namespace, ChainCheck()
        self._check.add(event)
        for mismatch in self._check.mismatches:
            raise line.damaged(f"breaks the chain of {quoted(event.namespace)} ({mismatch.message.rstrip('.')})")
        return event
