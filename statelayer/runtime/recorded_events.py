"""Fetches the events that a replay needs. The record has only their paths and versions, and not their values."""

import asyncio
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from statelayer.model.events import StoredEvent
from statelayer.model.paths import namespace_of
from statelayer.model.runs import StepRecord, from_json
from statelayer.store import archives, log
from statelayer.store.database import Reader

Version = tuple[str, int]
_POSITIONS_AHEAD = 400


class RecordedEvents:
    """Reads ahead in the record, so that a long replay takes one query for many calls."""

    def __init__(self, reader: Reader) -> None:
        self._reader, self._one_at_a_time = reader, asyncio.Lock()
        self._window: dict[Version, StoredEvent | None] = {}

    async def of(self, entry: StepRecord, entries: Mapping[int, StepRecord]) -> dict[Version, StoredEvent]:
        """Returns the events that the entry refers to. They are copies, whose values the handler may change."""
        wanted = versions_in(references_of(entry))
        async with self._one_at_a_time:
            if not all(version in self._window for version in wanted):
                ahead = filter(None, map(entries.get, range(entry.position + 1, entry.position + _POSITIONS_AHEAD)))
                self._window = await self._fetch(wanted, ahead)
            found = {version: replace(event) for version in wanted if (event := self._window[version])}
        # A run that is retried long after it ended may have read what has been archived since.
        if gone := {namespace_of(it[0]) for it in wanted if it[1] and it not in found}:
            await archives.refuse(self._reader, gone)
        return found

    async def _fetch(self, wanted: Sequence[Version], ahead: Iterable[StepRecord]) -> dict[Version, StoredEvent | None]:
        later = {version for entry in ahead for version in versions_in(references_of(entry))}
        keys = log.within_page_bytes(await log.version_keys(self._reader, later)) if later else ()
        fetched = [*wanted, *((key.path, key.version) for key in keys)]
        never_written = [version for version in later if version[1] == 0]
        return {**dict.fromkeys([*wanted, *never_written]), **await log.versions(self._reader, fetched)}


def references_of(entry: StepRecord) -> dict[str, Any]:
    """Returns, by name, each reference or list of references to events that the entry holds."""
    if entry.status != "done" or entry.kind not in ("read", "facts", "wait_for", "call"):
        return {}
    value = from_json(entry.value)
    return dict(value) if entry.kind in ("read", "facts") else {"found": value}


def versions_in(references: Mapping[str, Any]) -> list[Version]:
    listed = [it for found in references.values() for it in (found if isinstance(found, list) else [found])]
    return [(it["path"], it["version"]) for it in listed]
