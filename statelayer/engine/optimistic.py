"""Commits a group without holding any lock while Python works: read if need be, decide once, send one statement.

The statement commits each unit of the plan only if its heads still have the revisions that the decision saw. A proposal
whose unit fails goes back to the queue by itself, and the rest of its group is answered.
"""

from collections.abc import Sequence, Set

from statelayer.engine.group import NOTHING_COMMITTED, CommitContext, Group, GroupResult, Retry, expected_reads
from statelayer.engine.lost_commits import find_lost_commit
from statelayer.engine.queue import Entry, Route
from statelayer.model.decisions.lookups import LOCKED_LOOKUPS
from statelayer.model.decisions.plan import Outcome, Plan
from statelayer.model.decisions.snapshot import Snapshot
from statelayer.store import lookups
from statelayer.store.database import CommitInDoubt, Committed

# After this many attempts a proposal takes locks, which cannot lose a race.
_MAX_OPTIMISTIC_ATTEMPTS = 3


async def commit_optimistically(context: CommitContext, group: Group) -> GroupResult:
    cache, rules = context.cache, context.rulebook.rules
    cached = Snapshot(rules, context.settings, cache.namespaces, {})
    must_read = [entry for entry in group.entries if entry.attempts or entry.proposal.needs_read(cached)]
    # The other entries could be decided from the cache, and how often that works out says whether they should be.
    may_skip_read = _namespaces_except(group.entries, must_read)
    to_read = group.entries if cache.is_often_stale else must_read

    found = lookups.Found(rules.epoch, {}, {})
    if to_read:
        reads = expected_reads(to_read, rules)
        by_key = [lookup for lookup in reads.lookups if type(lookup) not in LOCKED_LOOKUPS]
        found = await lookups.read(context.database, reads.namespaces, by_key)
        if found.epoch != rules.epoch:
            rules = await context.rulebook.refresh()
        cache.note_accuracy([cache.is_current(it, found.namespaces[it]) for it in may_skip_read & reads.namespaces])
        cache.learn(found.namespaces, found.answers)

    # Nothing is awaited between `learn` and here, so the answers belong to the revisions that the cache now has.
    plan = group.decide(context, rules, cache.namespaces, found.answers)
    committed = await _send(context, plan) if plan.units else NOTHING_COMMITTED
    group.is_committed = bool(committed.namespaces)
    cache.apply(plan, committed.namespaces)
    cache.note_accuracy(
        [it in committed.namespaces for it in may_skip_read - found.namespaces.keys() if it in plan.units]
    )

    fresh = found.namespaces.keys() if found.epoch == rules.epoch else frozenset[str]()
    verdicts = [
        _verdict(entry, outcome, plan, committed.namespaces, fresh)
        for entry, outcome in zip(group.entries, plan.outcomes, strict=True)
    ]
    return GroupResult(verdicts, committed)


def _namespaces_except(entries: Sequence[Entry], excluded: Sequence[Entry]) -> set[str]:
    return {entry.namespaces[0] for entry in entries} - {entry.namespaces[0] for entry in excluded}


async def _send(context: CommitContext, plan: Plan) -> Committed:
    try:
        return await context.database.commit_optimistically(plan)
    except CommitInDoubt as doubt:
        return await find_lost_commit(context, plan, doubt)


def _verdict(entry: Entry, outcome: Outcome, plan: Plan, committed: Set[str], fresh: Set[str]) -> Outcome | Retry:
    """Returns the outcome if it is proved, and otherwise how to try again.

    `fresh` is what was read for this attempt.
    """
    if not committed.isdisjoint(outcome.namespaces):
        # Its unit committed, so the statement has checked everything that it relied on. That proves a refusal too.
        return outcome
    if outcome.is_postponed:
        return Retry(Route.LARGE)
    knew_everything = (
        outcome.namespaces <= fresh and not outcome.unknown and plan.left_out.isdisjoint(outcome.namespaces)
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
