"""How a run ends, or fails and goes round again."""

from operator import attrgetter
from typing import Any, NamedTuple

from statelayer.model.decisions.change_set import ChangeSet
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
    error: RunError
    status: RunStatus = "failed"
    reads: str | None = None
    """All that the attempt had read: its error fact lists that, and a retry forgets it."""


def end(ledger: ChangeSet, run: RunRecord, status: RunStatus, **changes: Any) -> RunRecord:
    """Ends the run, and lets the next of its lane go."""
    ended = ledger.put_run(
        run,
        status=status,
        ended_at=max(ledger.now, run.started_at or run.created_at),
        prompt=None,
        awaits=None,
        lease=None,
        queue=None,
        due_at=None,
        leased_at=None,
        lease_until=None,
        holder=None,
        wait_path=None,
        **changes,
    )
    if run.lane is not None and not run.is_blocked:
        behind = min(ledger.lane(run.namespace, run.lane), key=attrgetter("seq"), default=None)
        if behind is not None and behind.is_blocked:
            ledger.put_run(behind, due_at=ledger.now)
    return ended


def fail(ledger: ChangeSet, run: RunRecord, event: StoredEvent, failure: Fail, source: str | None = None) -> RunRecord:
    """Retries an `execution` error if the subscription asked; otherwise ends the run with its error fact."""
    if failure.error.type != "execution" or run.failures + 1 >= run.max_attempts:
        return _give_up(ledger, run, event, failure, source)
    jitter = 1 + (ledger.stamp ^ int(run.id[-4:], 16)) % 256 / 1024
    backoff = min(run.backoff << min(run.failures, 40), max(run.backoff, _LONGEST_BACKOFF))
    due_at, text = ledger.now + int(backoff * jitter), dumps(failure.error.to_dict())
    return _next_attempt(ledger, run, failures=run.failures + 1, error=text, due_at=due_at)


def lose(ledger: ChangeSet, run: RunRecord, event: StoredEvent) -> RunRecord:
    """A lost worker is not the run's error, unless the run keeps losing them."""
    if run.losses + 1 < MAX_LOSSES:
        return _next_attempt(ledger, run, losses=run.losses + 1)
    message = f"Its worker was lost {MAX_LOSSES} times. If the run itself kills the worker, mend that and retry it."
    return _give_up(ledger, run, event, Fail(RunError("execution", "crashed", message)))


def timeout_error(run: RunRecord) -> RunError:
    message = f"The attempt ran for more than {run.timeout / SECOND:g} s. Raise the subscription's timeoutSeconds."
    return RunError("execution", "timeout", message)


def _next_attempt(ledger: ChangeSet, run: RunRecord, **changes: Any) -> RunRecord:
    return release(ledger, run, attempt=run.attempt + 1, time_left=run.timeout, **changes)


def _give_up(
    ledger: ChangeSet, run: RunRecord, event: StoredEvent, failure: Fail, source: str | None = None
) -> RunRecord:
    error, status, reads = failure
    reason = error.code if status == "exhausted" else None
    run = end(ledger, run, status, error=dumps(error.to_dict()), reason=reason)
    write_error_fact(ledger, run.changed(reads=reads or run.reads), event, error, source)
    return run
