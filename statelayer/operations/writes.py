"""Writes facts. What needs no database is checked here, and the committer decides the rest."""

from collections.abc import Awaitable, Iterable, Mapping, Sequence
from typing import Any, Unpack

from statelayer import tracing
from statelayer.errors import InvalidRequest, UnknownCause
from statelayer.model.access import OWNER
from statelayer.model.decisions.appends import Append
from statelayer.model.decisions.hash_chain import Author
from statelayer.model.events import Event, Op, StoredEvent
from statelayer.model.ids import parse_id, parse_name
from statelayer.model.paths import quoted
from statelayer.model.writes import (
    Change,
    RequestOptions,
    Write,
    WriteOptions,
    check_change,
    check_changes,
    check_options,
    check_request,
)
from statelayer.operations.base import OperationGroup
from statelayer.store import log

_WRITE_OPTIONS, _REQUEST_OPTIONS = WriteOptions.__optional_keys__, RequestOptions.__optional_keys__


class WriteOperations(OperationGroup):
    async def write(self, path: str, value: Any, **options: Unpack[WriteOptions]) -> Event:
        return (await self._append([self._change(path, "set", value, options)], options))[0]

    async def merge(self, path: str, value: Any, **options: Unpack[WriteOptions]) -> Event:
        return (await self._append([self._change(path, "merge", value, options)], options))[0]

    async def delete(self, path: str, **options: Unpack[WriteOptions]) -> Event:
        return (await self._append([self._change(path, "delete", None, options)], options))[0]

    async def write_many(self, writes: Iterable[Write], **options: Unpack[RequestOptions]) -> list[Event]:
        check_options(options, _REQUEST_OPTIONS)
        if not (changes := check_changes(self.settings, writes)):
            raise InvalidRequest("writes is empty. Send at least one.")
        return await self._append(changes, options)

    def _change(self, path: str, op: Op, value: Any, options: WriteOptions) -> Change:
        check_options(options, _WRITE_OPTIONS)
        return check_change(
            self.settings, path, op, value, options.get("expected_version"), options.get("if_absent", False)
        )

    async def _append(self, changes: Sequence[Change], options: Mapping[str, Any]) -> list[Event]:
        request = check_request(self.settings, changes, options.get("guards"), options.get("idempotency_key"))
        self.caller.require_request(request)
        actor = self.caller.writing_as(options.get("actor"))
        source, cause = options.get("source"), options.get("caused_by")
        source = "api" if source is None else parse_name(source, "source")
        cause = None if cause is None else await self._cause(cause)
        with tracing.span("statelayer write", namespace=changes[0].namespace):
            author = Author(actor, source, cause, traceparent=tracing.current_traceparent())
            events = await self._commit_append(Append(author, request))
        # Callers get copies, because the cache keeps these events and must not keep the values parsed from them.
        return [event.copy() for event in events]

    def _commit_append(self, append: Append) -> Awaitable[list[StoredEvent]]:
        if self.caller is not OWNER:
            self.engine.committer.refuse_if_overloaded(append.namespaces())
        return self.engine.committer.commit(append)

    async def _cause(self, given: str) -> StoredEvent:
        id = parse_id(given)
        cause = await log.by_id(self._reader, id) if id else None
        if cause is None:
            if id:
                await self._refuse_archived_ids(id, id)
            raise UnknownCause(f"causedBy is {quoted(str(given))}, and no event has that id.")
        self.caller.require_cause(cause.path)
        return cause
