"""Ends runs, and decides whether a failed attempt is retried."""

from operator import attrgetter
from typing import Any, NamedTuple

from statelayer.backoff import pause_after
from statelayer.model.decisions.change_set import ChangeSet
from statelayer.model.decisions.lanes import front_of_lane
from statelayer.model.decisions.leases import release
from statelayer.model.decisions.triggers import write_error_fact
from statelayer.model.events import StoredEvent
from statelayer.model.replies import RunError, RunStatus
from statelayer.model.runs import RunRecord
from statelayer.model.times import SECOND
from statelayer.model.values import dumps

MAX_LOSSES = 5
_LONGEST_BACKOFF = 86_400 * SECOND


class Fail(NamedTuple):
    """Reports that an attempt has failed."""

    error: RunError
    status: RunStatus = "failed"
    reads: str | None = None
    """The JSON of all that the attempt had read. Its error fact lists that; a retry starts without it."""


def end(change_set: ChangeSet, run: RunRecord, status: RunStatus, **fields: Any) -> RunRecord:
    """Ends the run, and makes the next run of its lane due."""
    ended = change_set.put_run(
        run,
        status=status,
        ended_at=max(change_set.now, run.started_at or run.created_at),
        prompt=None,
        awaits=None,
        lease=None,
        queue=None,
        due_at=None,
        leased_at=None,
        lease_until=None,
        holder=None,
        wait_path=None,
        **fields,
    )
    if run.lane is not None and not run.is_behind_in_lane:
        behind = min(front_of_lane(change_set, run.namespace, run.lane), key=attrgetter("seq"), default=None)
        if behind is not None and behind.is_behind_in_lane:
            change_set.put_run(behind, due_at=change_set.now)
    return ended


def fail(
    change_set: ChangeSet, run: RunRecord, event: StoredEvent, failure: Fail, source: str | None = None
) -> RunRecord:
    """Retries an `execution` error if the subscription asked; otherwise ends the run with its error fact."""
    if failure.error.type != "execution" or run.failures + 1 >= run.max_attempts:
        return _give_up(change_set, run, event, failure, source)
    # Up to a quarter is added, so that runs which fail together are not all retried together.
    jitter = 1 + (change_set.stamp ^ int(run.id[-4:], 16)) % 256 / 1024
    backoff = pause_after(run.failures, run.backoff, max(run.backoff, _LONGEST_BACKOFF))
    due_at, text = change_set.now + int(backoff * jitter), dumps(failure.error.to_dict())
    return _next_attempt(change_set, run, failures=run.failures + 1, error=text, due_at=due_at)


def handle_lost_worker(change_set: ChangeSet, run: RunRecord, event: StoredEvent) -> RunRecord:
    """Queues a run again after its lease expired. That counts as the run's failure only if it keeps happening."""
    if run.losses + 1 < MAX_LOSSES:
        return _next_attempt(change_set, run, losses=run.losses + 1)
    message = f"Its worker was lost {MAX_LOSSES} times. If the run itself kills the worker, mend that and retry it."
    return _give_up(change_set, run, event, Fail(RunError("execution", "crashed", message)))


def timeout_error(run: RunRecord) -> RunError:
    message = f"The attempt ran for more than {run.timeout / SECOND:g} s. Raise the subscription's timeoutSeconds."
    return RunError("execution", "timeout", message)


def _next_attempt(change_set: ChangeSet, run: RunRecord, **fields: Any) -> RunRecord:
    return release(change_set, run, attempt=run.attempt + 1, time_left=run.timeout, **fields)


def _give_up(
    change_set: ChangeSet, run: RunRecord, event: StoredEvent, failure: Fail, source: str | None = None
) -> RunRecord:
    error, status, reads = failure
    reason = error.code if status == "exhausted" else None
    run = end(change_set, run, status, error=dumps(error.to_dict()), reason=reason)
    write_error_fact(change_set, run.changed(reads=reads or run.reads), event, error, source)
    return run
