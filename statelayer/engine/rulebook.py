"""This process's copy of the definitions. Every commit checks that the copy it used is still the one in force."""

import asyncio
from typing import Any

from statelayer.errors import Unavailable
from statelayer.model.events import StoredEvent
from statelayer.model.paths import SYSTEM
from statelayer.model.rules import KINDS, Defined, Rules, defined_by, definition_path
from statelayer.store import log, meta
from statelayer.store.database import Database, Reader

_OLD_VERSIONS_KEPT = 1000


class Rulebook:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.rules = Rules()
        self._old_versions: dict[tuple[str, int], Defined[Any]] = {}

    async def refresh(self, reader: Reader | None = None) -> Rules:
        """The rules in force, at the cost of one small query if they have not changed."""
        before, reader = self.rules, reader or self._database
        epoch = await meta.epoch(reader)
        if epoch == before.epoch:
            return before
        # An epoch goes back only when the database does, from a backup.
        rules = await _caught_up(reader, before if epoch > before.epoch else Rules(), epoch)
        if self.rules is before:
            self.rules = rules
        self.advance(rules)
        return rules

    def advance(self, rules: Rules) -> None:
        if rules.epoch > self.rules.epoch:
            self.rules = rules

    async def at_epoch(self, epoch: int) -> Rules:
        return self.rules if self.rules.epoch == epoch else await _caught_up(self._database, Rules(), epoch)

    async def version(self, kind: str, id: str, version: int | None) -> Defined[Any] | None:
        """That version of a definition, however it has changed since; the current one if `version` is None."""
        current = self.rules.by_kind[kind].get(id)
        if version is None or (current is not None and current.version == version):
            return current
        key = (definition_path(kind, id), version)
        if key not in self._old_versions and (event := (await log.versions(self._database, [key])).get(key)):
            if len(self._old_versions) >= _OLD_VERSIONS_KEPT:
                self._old_versions.clear()
            self._old_versions[key] = defined_by(event)
        return self._old_versions.get(key)


async def _caught_up(reader: Reader, rules: Rules, epoch: int) -> Rules:
    """On Citus the epoch can show before the definitions that it counts."""
    for _ in range(50):
        read = await _read_up_to(reader, rules, epoch)
        if not reader.is_distributed or sum(read.seqs.values()) == epoch:
            return read
        await asyncio.sleep(0.02)
    raise Unavailable("A change of definitions has not reached every node yet. Try again shortly.")


async def _read_up_to(reader: Reader, rules: Rules, epoch: int) -> Rules:
    """An event carries the epoch that it was written under, so the definitions of an epoch are those from before it."""
    events: list[StoredEvent] = []
    for namespace in (f"{SYSTEM}/{kind}" for kind in KINDS):
        async for page in log.pages_of_namespace(reader, namespace, rules.seqs.get(namespace, 0)):
            events += (event for event in page if event.epoch < epoch)
    return rules.after(events, epoch)
