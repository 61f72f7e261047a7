"""Builds new indexes over the facts that were already there, and clears away deleted ones.

From the moment that an index is defined, every commit writes its own entries. So a build only fills the gaps, in short
transactions that lock no namespace. Any process can go on where another has stopped.
"""

import asyncio
import contextvars
import os
from collections.abc import Awaitable, Callable
from contextlib import suppress

from statelayer.engine.rulebook import Rulebook
from statelayer.errors import StateLayerError
from statelayer.model.definitions.indexes import Index
from statelayer.model.index_entries import entry_of, number_of
from statelayer.model.paths import namespace_of
from statelayer.model.rules import DefinitionVersion, Rules
from statelayer.model.times import SECOND
from statelayer.store import indexes, log, meta, view
from statelayer.store.database import (
    BRIEF_LOCK_WAIT,
    CommitInDoubt,
    Database,
    LockTimeout,
    Transaction,
    TransactionConflict,
)
from statelayer.store.indexes import Build

_FACTS_PER_STEP = 1000
_TURN = 3 * SECOND
_WHILE_ANOTHER_BUILDS = 0.1


class IndexBuilder:
    def __init__(self, database: Database, rulebook: Rulebook) -> None:
        self._database, self._rulebook = database, rulebook
        self._id = os.urandom(8).hex()
        self._one_at_a_time = asyncio.Lock()
        self._building: asyncio.Task[None] | None = None
        self._is_closed = False

    async def build(self, seconds: float = 0) -> None:
        """Builds in the background until nothing is left to do, and waits up to `seconds` for that."""
        if self._building is None or self._building.done():
            self._building = asyncio.create_task(self._build_all(), context=contextvars.Context())
        if seconds:
            await asyncio.wait([self._building], timeout=seconds)

    async def close(self) -> None:
        self._is_closed = True
        if self._building is not None:
            await asyncio.wait([self._building])

    async def step(self) -> float | None:
        """Does one transaction's work. Returns the seconds to pause before the next, or None if nothing is left."""
        async with self._one_at_a_time:
            # The builds are read first. One that the later rules do not know must then be of a deleted index.
            builds, rules = await indexes.builds(self._database), await self._rulebook.refresh()
            defined = {number_of(index): index for index in rules.by_kind["indexes"].values()}
            unready = [build for number in defined if not (build := builds.get(number, Build(number))).is_ready]
            now = self._database.clock.now()
            for build in unready:
                if build.builder == self._id or not now < build.until <= now + 2 * _TURN:
                    return await self._build_some(rules, defined[build.number], build)
            for number in builds.keys() - defined.keys():
                return await self._commit(rules, lambda it: indexes.remove_some(it, number))  # noqa: B023
            return _WHILE_ANOTHER_BUILDS if unready else None

    async def _build_all(self) -> None:
        with suppress(StateLayerError):  # A worker, or the next query that wants the index, goes on with it.
            while not self._is_closed and (pause := await self.step()) is not None:
                await asyncio.sleep(pause)

    async def _build_some(self, rules: Rules, index: DefinitionVersion[Index], build: Build) -> float:
        pattern, path = index.spec.compiled_pattern, build.after_path
        after = (namespace_of(path), path) if path else None
        keys = await view.fact_keys(self._database, view.Span.of(pattern.literals), after, _FACTS_PER_STEP)
        keys = list(log.within_page_bytes(keys))
        facts = await log.versions(self._database, [key[1:3] for key in keys if pattern.matches(key.path)])
        entries = [entry_of(index, event) for event in facts.values()]
        # It becomes ready in a step that adds nothing, so that on Citus every node has its entries by then.
        reached = Build(
            build.number, keys[-1].path if keys else path, not keys, self._id, self._database.clock.now() + _TURN
        )
        return await self._commit(rules, lambda it: indexes.add_built(it, entries, build, reached))

    async def _commit(self, rules: Rules, change: Callable[[Transaction], Awaitable[None]]) -> float:
        """It gives way to any writer that holds one of its rows, long before that could count as a deadlock."""

        async def unless_redefined(transaction: Transaction) -> None:
            if await meta.epoch(transaction) == rules.epoch:
                await change(transaction)

        try:
            await self._database.transact(unless_redefined, lock_wait=BRIEF_LOCK_WAIT)
        except (LockTimeout, TransactionConflict, CommitInDoubt):
            return BRIEF_LOCK_WAIT
        return 0
