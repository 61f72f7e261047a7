"""Commits a group in a transaction: lock the heads, read what the decision needs, decide, and write.

It takes more round trips than an optimistic commit, but cannot lose a race. If a lock is not granted promptly it finds
out which namespaces are blocked, so that only their proposals go on waiting.
"""

import asyncio
import time
from collections.abc import Collection, Sequence, Set
from typing import Any, NamedTuple

from statelayer.engine.group import NOTHING_COMMITTED, CommitContext, Group, GroupResult, Retry, forecast
from statelayer.engine.lost_commits import find_lost_commit
from statelayer.engine.queue import Entry, Route
from statelayer.model.decisions.lookups import Lookup
from statelayer.model.decisions.plan import Outcome, Plan
from statelayer.model.decisions.snapshot import UNKNOWN, NamespaceState
from statelayer.model.events import StoredEvent
from statelayer.model.rules import Rules
from statelayer.store import lookups, meta
from statelayer.store.database import CommitInDoubt, Committed, Database, DefinitionsLock, LockTimeout, Transaction

_PROBE_LOCK_WAIT, _PROBING_SECONDS = 0.01, 0.5


class _Saved(NamedTuple):
    """A plan that a transaction has written, and what it was decided on."""

    plan: Plan
    namespaces: dict[str, NamespaceState]
    answers: dict[Lookup, Any]
    woke_runs: bool


class _RollBack(Exception):
    """Ends a transaction that has nothing to write, so that it leaves no trace and does not wait for the disk."""


class _NeedsMoreLocks(Exception):
    """The decision touched namespaces that are not locked. Locking them now, out of order, could deadlock."""


async def commit_with_locks(context: CommitContext, group: Group, lock_wait: float) -> GroupResult:
    """`lock_wait` is how many seconds to wait for any one head."""
    to_lock = forecast(group.entries, context.rulebook.rules).namespaces
    while True:
        try:
            committed = await _commit(context, group, to_lock, lock_wait)
        except _NeedsMoreLocks:
            assert group.plan is not None
            to_lock = to_lock.union(*(outcome.namespaces for outcome in group.plan.outcomes))
        except LockTimeout:
            if group.entries[0].proposal.changes_definitions:
                # Every other commit queued behind its wait for the definitions lock. They now get as long to
                # themselves.
                await asyncio.sleep(lock_wait)
            return await _set_blocked_aside(context, group, to_lock)
        else:
            assert group.plan is not None
            verdicts = [Retry(Route.COSTLY) if it.is_postponed else it for it in group.plan.outcomes]
            return GroupResult(verdicts, committed)


async def _commit(context: CommitContext, group: Group, to_lock: Set[str], lock_wait: float) -> Committed:
    first = group.entries[0]
    definitions: DefinitionsLock = "exclusive" if first.proposal.changes_definitions else "shared"

    async def work(transaction: Transaction) -> _Saved:
        if group.blocked_on is not None:
            # The long wait comes before every other lock, so that nobody else waits for this transaction meanwhile.
            await transaction.wait_for_head(group.blocked_on)
            await transaction.lock_definitions(exclusive=definitions == "exclusive")
        return await _decide_and_save(context, group, transaction, to_lock)

    try:
        saved = await context.database.transact(
            work, definitions=None if group.blocked_on else definitions, lock_wait=lock_wait
        )
    except _RollBack:
        return NOTHING_COMMITTED
    except CommitInDoubt as doubt:
        assert group.plan is not None
        context.cache.forget(to_lock)
        # The transaction is all or nothing, so if any of it is found then all of it was committed.
        await find_lost_commit(context, group.plan, doubt)
        return Committed(group.plan.units.keys(), woke_runs=True)
    group.is_committed = True
    if first.extra_statements is None:
        context.cache.learn(saved.namespaces, saved.answers)
        context.cache.apply(saved.plan, saved.plan.units.keys())
    else:
        # The plan does not say what those statements changed.
        context.cache.forget(to_lock)
    return Committed(saved.plan.units.keys(), saved.woke_runs)


async def _decide_and_save(context: CommitContext, group: Group, transaction: Transaction, to_lock: Set[str]) -> _Saved:
    """On SQLite this runs in the writing thread, so it only reads the cache."""
    stored = lookups.namespace_states(to_lock, await transaction.lock_heads(to_lock))
    namespaces = {name: context.cache.current_or(name, state) for name, state in stored.items()}
    rules = context.rulebook.rules
    to_read = {
        lookup
        for lookup in forecast(group.entries, rules).lookups
        if lookup.namespace in namespaces and namespaces[lookup.namespace].answer(lookup) is UNKNOWN
    }
    large_values = group.route is Route.COSTLY or group.entries[0].is_alone
    answers: dict[Lookup, Any] = {}
    # The forecast nearly always covers what the decision looks up, and then this loop runs once.
    while True:
        # This reads the epoch too, so it is needed even if there is nothing to look up.
        found = await lookups.read(transaction, namespaces=(), lookups=to_read, large_values=large_values)
        answers.update(found.answers)
        if found.epoch != rules.epoch:
            rules = await context.rulebook.refresh(transaction)
        plan = group.decide(context, rules, namespaces, answers)
        if not all(outcome.namespaces <= to_lock for outcome in plan.outcomes):
            raise _NeedsMoreLocks
        to_read = {lookup for outcome in plan.outcomes for lookup in outcome.unknown}
        if not to_read:
            break
    if not plan.units:
        raise _RollBack
    return _Saved(plan, stored, answers, await _save(transaction, plan, group.entries[0]))


async def _save(transaction: Transaction, plan: Plan, first: Entry) -> bool:
    """Returns whether any waiting run was woken. An entry that needs more than the plan's rows is always alone."""
    woke_runs = await transaction.save(plan.rows)
    if first.proposal.changes_definitions:
        await meta.set_epoch(transaction, plan.rules.epoch + len(plan.rows.appended(StoredEvent)))
    if first.extra_statements is not None:
        await first.extra_statements(transaction, plan.outcomes[0].result)
    return woke_runs


async def _set_blocked_aside(context: CommitContext, group: Group, namespaces: Collection[str]) -> GroupResult:
    """Sends each entry that needs a blocked namespace to wait for it, and lets the others try for their locks again."""
    blocked = set(namespaces)
    if len(blocked) > 1:
        blocked = await _blocked_among(context.database, sorted(namespaces), time.monotonic() + _PROBING_SECONDS)
    outcomes = group.plan.outcomes if group.plan else [None] * len(group.entries)
    rules = context.rulebook.rules
    return GroupResult([_after_timeout(*pair, rules, blocked) for pair in zip(group.entries, outcomes, strict=True)])


def _after_timeout(entry: Entry, outcome: Outcome | None, rules: Rules, blocked: Set[str]) -> Retry:
    if not blocked:
        # No head is locked now, so the lock has just been released or was on some other row. Treating each entry's own
        # namespace as blocked makes the namespaces try separately, and then only the one concerned can be held up
        # again.
        return Retry(Route.BLOCKED, blocked_on=entry.blocked_on or entry.namespaces[0])
    needed = forecast([entry], rules).namespaces | (outcome.namespaces if outcome else set())
    if waits_for := needed & blocked:
        return Retry(Route.BLOCKED, blocked_on=entry.blocked_on if entry.blocked_on in waits_for else min(waits_for))
    return Retry(Route.LOCKED)


async def _blocked_among(database: Database, namespaces: Sequence[str], deadline: float) -> set[str]:
    """Returns the namespaces that cannot be locked right now, which it finds by bisection. It keeps no lock.

    Those that it has not got to by the deadline count as blocked. Each then finds out for itself.
    """
    if time.monotonic() > deadline:
        return set(namespaces)

    async def probe(transaction: Transaction) -> None:
        await transaction.lock_heads(namespaces)
        raise _RollBack

    try:
        await database.transact(probe, definitions=None, lock_wait=_PROBE_LOCK_WAIT)
    except _RollBack:
        return set()
    except LockTimeout:
        pass
    if len(namespaces) == 1:
        return set(namespaces)
    middle = len(namespaces) // 2
    in_first_half = await _blocked_among(database, namespaces[:middle], deadline)
    return in_first_half | await _blocked_among(database, namespaces[middle:], deadline)
