"""Stores what parked runs wait for, one row for each, and wakes them when it happens.

A wait is found by the literal start of its pattern, and then narrowed by an SQL `LIKE`. That may match too much but
never too little, and a run that is woken in vain just parks again.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from statelayer.model.calls import CALL_SUBSCRIPTION
from statelayer.model.decisions.change_set import ChangeSet
from statelayer.model.decisions.guards import is_written_since
from statelayer.model.decisions.lookups import LatestEvent, Lookup, RunOf, WaitOf
from statelayer.model.decisions.rows import Wait, WakeUp
from statelayer.model.events import StoredEvent
from statelayer.model.paths import namespace_of
from statelayer.model.patterns import ANY, Pattern
from statelayer.model.runs import RunRecord


class ForPath(NamedTuple):
    """Waits for a version of the path that is later than the one seen."""

    path: str
    seen_version: int


class ForPattern(NamedTuple):
    """Waits for a matching event in the pattern's namespace that is later than the last one seen."""

    pattern: Pattern
    seen_seq: int


class ForRun(NamedTuple):
    """Waits for a run that this one has called to end. That run is in the same namespace."""

    run_id: str


Awaited = ForPath | ForPattern | ForRun


def store_waits(change_set: ChangeSet, run: RunRecord, awaited: Sequence[Awaited]) -> bool:
    """Adds the run's waits. Returns true if any is over already, by a commit that could not yet wake the run."""
    is_over = False
    for number, it in enumerate(awaited):
        prefix, shape = _prefix_and_shape(run, it)
        namespace = namespace_of(prefix)
        change_set.put_head(namespace, change_set.head(namespace)._replace(awaited=True))
        change_set.put(WaitOf(run.namespace, run.id, number), Wait(run.namespace, run.id, number, prefix, shape))
        is_over |= _has_happened(change_set, namespace, it)
    return is_over


def remove_waits(change_set: ChangeSet, run: RunRecord) -> None:
    for number in range(run.wait_count or 0):
        change_set.put(WaitOf(run.namespace, run.id, number), Wait(run.namespace, run.id, number, None, None))


def wait_lookups(namespace: str, awaited: Sequence[Awaited]) -> Iterator[Lookup]:
    for it in awaited:
        if isinstance(it, ForPath):
            yield LatestEvent(namespace_of(it.path), it.path)
        elif isinstance(it, ForRun):
            yield RunOf(namespace, it.run_id)


def wake_waiting_runs(change_set: ChangeSet) -> None:
    """Makes due the runs that wait for a path which the group writes, or for a run that it ends."""
    awaited = {namespace for namespace, head in change_set.heads.items() if head.awaited}
    if not awaited:
        return
    paths = [it.path for it in change_set.upserted_rows(StoredEvent) if it.namespace in awaited]
    paths += [
        _ending_of(run.namespace, run.id)
        for run in change_set.upserted_rows(RunRecord)
        if run.has_ended and run.namespace in awaited and run.subscription_id.startswith(CALL_SUBSCRIPTION)
    ]
    wake_ups = [WakeUp(namespace_of(path), prefix, path, change_set.now) for path in paths for prefix in _starts(path)]
    for wake_up in wake_ups:
        change_set.append(wake_up)
    # The store finds the waits that are stored. Those that this group adds are found here, by their prefix alone.
    prefixes = {wake_up.prefix for wake_up in wake_ups}
    for wait in [it for it in change_set.upserted_rows(Wait) if it.prefix in prefixes]:
        if run := change_set.run(wait.namespace, wait.run_id):
            change_set.put_run(run, due_at=change_set.now)


def like_pattern(path: str) -> str:
    """Returns an SQL `LIKE` pattern that matches the path, whatever the database takes a backslash to mean."""
    return re.sub(r"[%\\]", "_", path)


def like_shape(pattern: Pattern) -> str:
    """Returns an SQL `LIKE` pattern that every match of the pattern matches."""
    return "".join("/%" if it == ANY else f"/{like_pattern(it)}" for it in pattern.segments) + "%" * pattern.open


def _prefix_and_shape(run: RunRecord, awaited: Awaited) -> tuple[str, str]:
    if isinstance(awaited, ForPattern):
        return "/" + "/".join(awaited.pattern.literals), like_shape(awaited.pattern)
    path = awaited.path if isinstance(awaited, ForPath) else _ending_of(run.namespace, awaited.run_id)
    return path, like_pattern(path)


def _has_happened(change_set: ChangeSet, namespace: str, awaited: Awaited) -> bool:
    match awaited:
        case ForPath(path, seen_version):
            latest = change_set.latest(namespace, path)
            return latest is not None and latest.version > seen_version
        case ForPattern(pattern, seen_seq):
            return is_written_since(change_set, namespace, pattern, seen_seq)
        case ForRun(run_id):
            called = change_set.run(namespace, run_id)
            return called is None or called.has_ended


def _ending_of(namespace: str, run_id: str) -> str:
    """Returns a path that stands for the end of a run. No event is ever written to it."""
    return f"{namespace}/$endings/{run_id}"


def _starts(path: str) -> Iterator[str]:
    """Yields the path and each of its ancestors, down to its namespace."""
    while path.count("/") >= 2:
        yield path
        path = path.rpartition("/")[0]
