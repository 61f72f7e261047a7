"""Turns a snapshot and a group of proposals into a plan."""

from collections.abc import Collection, Iterable, Sequence, Set
from types import MappingProxyType
from typing import Any

from statelayer.errors import StateLayerError
from statelayer.model.decisions.change_set import ChangeSet, CommitSeed, FreeSlots, GroupIsFull
from statelayer.model.decisions.lookups import ASSUMABLE_LOOKUPS, Lookup
from statelayer.model.decisions.plan import HeadCheck, Outcome, Plan
from statelayer.model.decisions.proposals import Proposal
from statelayer.model.decisions.rows import HeadRow, Rows, WakeUp
from statelayer.model.decisions.snapshot import Snapshot
from statelayer.model.events import StoredEvent
from statelayer.model.runs import Lease, RunRecord

_POSTPONED = Outcome(None, None, frozenset(), frozenset(), is_postponed=True)


def decide(
    snapshot: Snapshot, proposals: Sequence[Proposal[Any]], seed: CommitSeed, free_slots: Sequence[FreeSlots] = ()
) -> Plan:
    """Decides the proposals in order, each as if those before it had committed. It changes none of its arguments."""
    change_set = ChangeSet(snapshot, seed, free_slots)
    outcomes: list[Outcome] = []
    postponed: set[str] = set()
    for proposal in proposals:
        # A proposal must not overtake a postponed one of the same namespace.
        is_behind = bool(postponed) and not postponed.isdisjoint(proposal.namespaces())
        outcomes.append(outcome := _POSTPONED if is_behind else _decide_one(change_set, proposal))
        if outcome.is_postponed:
            postponed.update(proposal.namespaces())
    _wake_waiting_runs(change_set)
    return _plan(change_set, outcomes)


def _decide_one(change_set: ChangeSet, proposal: Proposal[Any]) -> Outcome:
    change_set.begin_proposal()
    try:
        result = proposal.decide(change_set)
    except GroupIsFull:
        change_set.roll_back_proposal()
        return _POSTPONED
    except Exception as error:
        # A bug of ours is caught too, so that it fails only this proposal. Unlike a refusal, it keeps its traceback.
        change_set.roll_back_proposal()
        refusal = error.with_traceback(None) if isinstance(error, StateLayerError) else error
        return Outcome(None, refusal, change_set.touched, change_set.unknown)
    if len(change_set.touched) > 1 and change_set.has_written:
        _create_missing_heads(change_set)
    return Outcome(result, None, change_set.touched, change_set.unknown)


def _create_missing_heads(change_set: ChangeSet) -> None:
    """Gives a head row to each namespace that the proposal only read and that has none, so that it can be locked.

    Without that lock, "write A unless B exists" and "write B unless A exists" could both commit.
    """
    for namespace in change_set.touched - change_set.heads.keys():
        if change_set.snapshot.namespace(namespace).revision is None:
            change_set.revise(namespace)


def _wake_waiting_runs(change_set: ChangeSet) -> None:
    """Makes due the runs that wait for a path which the group writes. A run that wakes in vain just waits again."""
    heads, now = change_set.heads, change_set.now
    written = {it.path: it.namespace for it in change_set.changed_rows(StoredEvent) if heads[it.namespace].awaited}
    for path, namespace in written.items():
        change_set.add(WakeUp(namespace, path, now))
    # The store wakes the runs that are stored. Those that this group stores anew are woken here.
    for run in [run for run in change_set.changed_rows(RunRecord) if run.wait_path in written]:
        change_set.put_run(run, due_at=now)


def _plan(change_set: ChangeSet, outcomes: Sequence[Outcome]) -> Plan:
    snapshot = change_set.snapshot
    units = _units(change_set.heads, outcomes)
    read_only, assumed = _dependencies(units, outcomes)

    # A unit that rests on an unknown answer which the commit cannot check is left out, to be decided again.
    undecided = {unit for unit, lookup in assumed if type(lookup) not in ASSUMABLE_LOOKUPS}
    left_out = frozenset(namespace for namespace, unit in units.items() if unit in undecided)
    units = {namespace: unit for namespace, unit in units.items() if unit not in undecided}

    heads = tuple(
        HeadRow(name, change_set.stamp + index, *change_set.heads[name], snapshot.namespace(name).revision)
        for index, name in enumerate(sorted(units))
    )
    checks = [HeadCheck(units[head.namespace], head.namespace, head.previous_revision, True) for head in heads]
    checks += (
        HeadCheck(unit, name, snapshot.namespace(name).revision, False)
        for unit, name in read_only
        if unit not in undecided
    )
    added = {kind: tuple(rows.values()) for kind, rows in change_set.added.items()}
    changed = {kind: tuple(rows.values()) for kind, rows in change_set.changed.items()} | {HeadRow: heads}
    leases = added.pop(Lease, ())
    return Plan(
        rules=snapshot.rules,
        outcomes=tuple(outcomes),
        rows=Rows(MappingProxyType(added), MappingProxyType(changed)).without(left_out),
        leases=tuple(lease for lease in leases if lease.run.namespace in units),
        units=MappingProxyType(units),
        head_checks=tuple(checks),
        assumed_absent=tuple(pair for pair in assumed if pair[0] not in undecided),
        left_out=left_out,
    )


def _units(written: Collection[str], outcomes: Iterable[Outcome]) -> dict[str, str]:
    """Returns the unit of each written namespace. Written namespaces that one proposal touched share a unit.

    A namespace that is only read joins nothing, so writes under a policy that reads one shared fact stay independent.
    """
    units = {namespace: namespace for namespace in written}
    members: dict[str, list[str]] = {}
    for outcome in outcomes:
        if len(outcome.namespaces) > 1:
            joined = sorted({units[namespace] for namespace in outcome.namespaces if namespace in units})
            for other in joined[1:]:
                moved = members.pop(other, [other])
                members.setdefault(joined[0], [joined[0]]).extend(moved)
                units.update(dict.fromkeys(moved, joined[0]))
    return units


def _dependencies(
    units: dict[str, str], outcomes: Iterable[Outcome]
) -> tuple[Set[tuple[str, str]], Set[tuple[str, Lookup]]]:
    """Returns the namespaces that each unit only read, and the lookups that it assumed would find nothing."""
    read_only: set[tuple[str, str]] = set()
    assumed: set[tuple[str, Lookup]] = set()
    for outcome in outcomes:
        if len(outcome.namespaces) == 1 and not outcome.unknown:
            continue
        if unit := next((units[namespace] for namespace in outcome.namespaces if namespace in units), None):
            read_only.update((unit, namespace) for namespace in outcome.namespaces if namespace not in units)
            assumed.update((unit, lookup) for lookup in outcome.unknown)
    return read_only, assumed
