"""Ends runs. The runs that a run has called and still waits for are cancelled with it."""

from collections.abc import Iterable, Iterator
from operator import attrgetter
from typing import Any

from statelayer.model.decisions.change_set import ChangeSet
from statelayer.model.decisions.lanes import front_of_lane
from statelayer.model.decisions.leases import NO_BURST, NO_LEASE
from statelayer.model.decisions.statuses import change_status
from statelayer.model.replies import RunStatus
from statelayer.model.runs import RunRecord


def end(change_set: ChangeSet, run: RunRecord, status: RunStatus, lingers: bool = False, **fields: Any) -> RunRecord:
    """Ends the run and its open calls. Unless it lingers, the next run of its lane becomes due."""
    lingers = lingers or run.is_lingering
    ended = change_status(
        change_set,
        run,
        status,
        ended_at=max(change_set.now, run.started_at or run.created_at),
        prompt=None,
        awaits=None,
        queue=None,
        due_at=None,
        misfit=None,
        limit_keys=None if status in ("completed", "suppressed") else run.limit_keys,
        **(NO_BURST if run.burst else {}),
        **({} if lingers else NO_LEASE),
        **fields,
    )
    if not lingers and not run.is_behind_in_lane:
        advance_lane(change_set, run)
    if run.open_calls:
        cancel_calls(change_set, run, run.called_runs.values())
    return ended


def cancel_calls(change_set: ChangeSet, caller: RunRecord, run_ids: Iterable[str]) -> None:
    for called in runs_beside(change_set, caller, run_ids):
        if not called.has_ended:
            end(change_set, called, "cancelled", reason="caller_gone")


def advance_lane(change_set: ChangeSet, ended: RunRecord) -> None:
    if ended.lane is not None:
        behind = min(front_of_lane(change_set, ended.namespace, ended.lane), key=attrgetter("seq"), default=None)
        if behind is not None and behind.is_behind_in_lane:
            change_set.put_run(behind, due_at=max(change_set.now, behind.quiet_at or 0))


def runs_beside(change_set: ChangeSet, run: RunRecord, ids: Iterable[str]) -> Iterator[RunRecord]:
    """Yields the runs with these ids in the run's own namespace."""
    return filter(None, (change_set.run(run.namespace, id) for id in ids))
