"""Commits a group without holding any lock while Python works: read if need be, decide once, send one statement.

The statement commits each unit of the plan only if its heads still have the revisions that the decision saw. A proposal
whose unit fails goes back to the queue by itself, and the rest of its group is answered.
"""

from collections.abc import Sequence

from statelayer.engine.group import NOTHING_COMMITTED, CommitContext, Group, GroupResult, Retry, expected_reads
from statelayer.engine.lost_commits import find_lost_commit
from statelayer.engine.queue import Entry, Route
from statelayer.model.decisions.lookups import LOCKED_LOOKUPS
from statelayer.model.decisions.plan import Outcome, Plan
from statelayer.model.decisions.snapshot import Snapshot
from statelayer.model.rules import Rules
from statelayer.store.database import CommitInDoubt, Committed
from statelayer.store.lookups import Found, read

# After this many attempts a proposal takes locks, which cannot lose a race.
_MAX_OPTIMISTIC_ATTEMPTS = 3


async def commit_optimistically(context: CommitContext, group: Group) -> GroupResult:
    cache, rules = context.cache, context.rulebook.rules
    cached = Snapshot(rules, context.settings, cache.namespaces, {})
    must_read: list[Entry] = []
    need_not_read: list[Entry] = []
    for entry in group.entries:
        (must_read if entry.attempts or entry.proposal.needs_read(cached) else need_not_read).append(entry)
    read_anyway, from_cache = (need_not_read, []) if cache.is_often_stale else ([], need_not_read)

    found = None
    if must_read or read_anyway:
        found = await _read(context, must_read + read_anyway, rules)
        if found.epoch != rules.epoch:
            rules = await context.rulebook.refresh()
        cache.note_accuracy([cache.is_current(found.namespaces, entry.namespaces[0]) for entry in read_anyway])
        cache.learn(found.namespaces, found.answers)

    # Nothing is awaited between `learn` and here, so the answers belong to the revisions that the cache now has.
    plan = group.decide(context, rules, cache.namespaces, found.answers if found else {})
    committed = await _send(context, plan) if plan.units else NOTHING_COMMITTED
    group.is_committed = bool(committed.namespaces)
    cache.apply(plan, committed.namespaces)
    cache.note_accuracy([entry.namespaces[0] in committed.namespaces for entry in from_cache])

    # If a proposal's unit committed, the statement has checked all that it relied on. That proves a refusal too.
    verdicts = [
        _uncommitted_verdict(entry, outcome, plan, found)
        if committed.namespaces.isdisjoint(outcome.namespaces)
        else outcome
        for entry, outcome in zip(group.entries, plan.outcomes, strict=True)
    ]
    return GroupResult(verdicts, committed)


async def _read(context: CommitContext, entries: Sequence[Entry], rules: Rules) -> Found:
    reads = expected_reads(entries, rules)
    by_key = [lookup for lookup in reads.lookups if type(lookup) not in LOCKED_LOOKUPS]
    return await read(context.database, reads.namespaces, by_key)


async def _send(context: CommitContext, plan: Plan) -> Committed:
    try:
        return await context.database.commit_optimistically(plan)
    except CommitInDoubt as doubt:
        return await find_lost_commit(context, plan, doubt)


def _uncommitted_verdict(entry: Entry, outcome: Outcome, plan: Plan, found: Found | None) -> Outcome | Retry:
    """Returns the outcome if this attempt's read proves it, and otherwise how to try again."""
    if outcome.is_postponed:
        return Retry(Route.LARGE)
    knew_everything = (
        found is not None
        and found.epoch == plan.rules.epoch
        and outcome.namespaces <= found.namespaces.keys()
        and not outcome.unknown
        and plan.left_out.isdisjoint(outcome.namespaces)
    )
    if knew_everything and plan.units.keys().isdisjoint(outcome.namespaces):
        # It wrote nothing, and was decided on one consistent read made after its call. That needs no lock.
        return outcome
    needs_locks = (
        knew_everything  # Another transaction changed or locked a head between the read and the statement.
        or entry.attempts + 1 >= _MAX_OPTIMISTIC_ATTEMPTS
        or any(type(lookup) in LOCKED_LOOKUPS for lookup in outcome.unknown)
    )
    return Retry(Route.LOCKED if needs_locks else Route.OPTIMISTIC, outcome.unknown, outcome.namespaces)
