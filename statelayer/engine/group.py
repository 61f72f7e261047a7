"""One try at committing a group. There are two ways, and both run the same pure decision.

*By guess:* decide from the cache, and send one statement that commits each namespace only if the cache was right.
*Under lock:* lock the heads, read what the decision consults, decide, and write. It always works.

A guess may only ever produce writes. Whatever would be refused, or would write nothing, is decided under lock.
"""

import asyncio
import os
from collections.abc import Awaitable, Callable, Collection, Sequence
from typing import Any, NamedTuple

from statelayer.engine.cache import Cache
from statelayer.engine.rulebook import Rulebook
from statelayer.model.decisions.change_set import ChangeSet, Draw, FreeSlots
from statelayer.model.decisions.proposals import Outcome, Proposal, decide_group
from statelayer.model.decisions.snapshot import Needs, Question, ReceiptOf
from statelayer.model.rules import Rules
from statelayer.settings import Settings
from statelayer.store import loading, log, meta, runs, view
from statelayer.store.database import Database, Transaction

Also = Callable[[Transaction, Any], Awaitable[None]]
"""Further statements for the same transaction, given the result of its one proposal."""

_STALE_AFTER = 50_000


class Writer(NamedTuple):
    """What lasts from one group to the next."""

    database: Database
    settings: Settings
    rulebook: Rulebook
    cache: Cache


class _NeedsMoreLocks(Exception):
    """Taking them out of order could deadlock, so the transaction starts again."""


class _WritesNothing(Exception):
    """Rolls back, so that a refusal leaves no trace and waits for no disk."""


class Group:
    def __init__(self, writer: Writer, proposals: Sequence[Proposal[Any]], offers: Sequence[FreeSlots]) -> None:
        self._database, self._settings, self._rulebook, self._cache = writer
        self._proposals, self._offers = proposals, offers
        self._draw = Draw(self._database.clock.now())
        self._answers: dict[Question, Any] = {}
        self.committed: Collection[str] = ()
        self.woke = False
        self.is_guess = False
        self.is_settled = asyncio.Event()
        self._decide(self._rulebook.rules)

    def _decide(self, rules: Rules) -> None:
        self.ledger = ChangeSet(self._cache.spaces, self._answers, rules, self._settings, self._draw, self._offers)
        self.outcomes = decide_group(self.ledger, self._proposals)

    def stands(self, outcome: Outcome) -> bool:
        """Whether this is the caller's answer. If not, nothing of theirs was written and they must be redone."""
        return not self.is_guess or next(iter(outcome.namespaces)) in self.committed

    # By guess

    def guess(self) -> bool:
        """Gets ready to go this way, if the group can. The cache moves on at once, for the next group to build on.

        That is safe because the new revisions are random: if they are never committed, no head will ever have them.
        """
        if not all(outcome.wrote and len(outcome.namespaces) == 1 for outcome in self.outcomes):
            return False
        assumed = self.ledger.snapshot.lacks(self.ledger.consulted)
        if not all(type(question) is ReceiptOf for question in assumed.questions):
            return False
        self.is_guess = True
        self._send = self._database.saving_if_true(self.ledger, assumed)
        self._cache.absorb(self.ledger)
        return True

    async def commit_by_guess(self, ahead: Sequence["Group"]) -> None:
        """It waits only for a group that it builds on."""
        for other in ahead:
            if not self.ledger.heads.keys().isdisjoint(other.ledger.heads):
                await other.is_settled.wait()
        self.committed, self.woke = await self._send()
        self.is_settled.set()

    # Under lock

    async def commit_under_lock(self, also: Also | None = None) -> None:
        alone = self._proposals[0].changes_definitions
        namespaces: set[str] = set()
        while True:
            namespaces.update(self.ledger.snapshot.spaces)
            try:
                await self._database.transact(lambda it: self._transact(it, namespaces, also), alone=alone)
            except _NeedsMoreLocks:
                continue
            except _WritesNothing:
                return
            self.committed = self.ledger.heads
            if also is None:
                self._cache.absorb(self.ledger)
            else:
                self._cache.forget(namespaces)
            return

    async def _transact(self, transaction: Transaction, namespaces: set[str], also: Also | None) -> None:
        rules = await self._rulebook.refresh(transaction)
        await self._settle(transaction, namespaces, rules)
        if not self.ledger.heads:
            raise _WritesNothing
        self.woke = await transaction.save(self.ledger)
        if self.ledger.changes_definitions:
            await meta.set_epoch(transaction, rules.epoch + len(self.ledger.events))
        if also is not None:
            await also(transaction, self.outcomes[0].result)

    async def _settle(self, transaction: Transaction, namespaces: set[str], rules: Rules) -> None:
        """Reads and decides until the decision rests on nothing that it assumed."""
        holds = self._cache.confirm(namespaces, await transaction.lock_heads(namespaces))
        holds = holds and rules is self.ledger.rules and not self._answers
        self._answers = {}
        if (now := self._database.clock.now()) - self._draw.now > _STALE_AFTER:
            self._draw, holds = Draw(now), False
        while True:
            snapshot = self.ledger.snapshot
            snapshot.spaces, snapshot.answers = (
                {name: self._cache.spaces[name] for name in snapshot.spaces},
                self._answers,
            )
            found_any = await self._load(transaction, snapshot.lacks(self.ledger.consulted))
            if holds and not found_any:
                return
            self._decide(rules)
            holds = True
            if not self.ledger.snapshot.spaces.keys() <= namespaces:
                raise _NeedsMoreLocks

    async def _load(self, transaction: Transaction, needs: Needs) -> bool:
        """Returns whether anything was there that the decision had taken to be absent."""
        facts = {event.path: event for event in await log.latest(transaction, [path for _, path in needs.facts])}
        for namespace, path in needs.facts:
            self._cache.learn_fact(namespace, path, facts.get(path))
        tallies = await loading.tallies(transaction, needs.tallies)
        for key in needs.tallies:
            self._cache.learn_tally(*key, tallies.get(key))
        answers = await loading.answers(transaction, needs.questions)
        self._answers.update(answers)
        return bool(facts or tallies or any(answers.values()))

    # After a lost connection

    async def find_out(self) -> bool:
        """Whether the outcomes stand; for a guess, `stands` then tells which. If not, nothing was written."""
        self._cache.forget(self.ledger.heads)
        found = await self._database.transact(self._look_for_the_commit)
        self.committed = found if self.is_guess or not found else self.ledger.heads
        self.woke = True
        return bool(found)

    async def _look_for_the_commit(self, transaction: Transaction) -> set[str]:
        """Locks first, which waits out a commit under way, and then revises, which stops one still on the wire."""
        ledger = self.ledger
        await transaction.lock_heads(ledger.heads)
        await view.revise(transaction, ledger.heads, int.from_bytes(os.urandom(7)) + 1)
        witnesses = {event.namespace: event for event in ledger.events}.values()
        logged = {key.id for key in await log.keys_by_id(transaction, [event.id for event in witnesses])}
        stored = await runs.by_keys(transaction, [(run.namespace, run.id) for run in ledger.runs.values()])
        stamped = {run.namespace for run in stored.values() if run.stamp == ledger.stamp}
        return stamped | {event.namespace for event in witnesses if event.id in logged}
