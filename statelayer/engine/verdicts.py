"""Says what happens to each entry after an attempt: its caller is answered, or it goes back to the queue."""

import time
from collections.abc import Sequence

from statelayer.engine.group import Group, Retry
from statelayer.engine.queue import CommitQueue, Entry, Route
from statelayer.errors import StateLayerError, Unavailable
from statelayer.logs import logger, traceback_fields
from statelayer.model.decisions.plan import Outcome
from statelayer.model.paths import quoted
from statelayer.settings import Settings
from statelayer.store.database import LockTimeout, StatementRefused

log = logger(__name__)
_MAX_OUTAGES = 3


def carry_out(verdicts: Sequence[Outcome | Retry], group: Group, queue: CommitQueue, settings: Settings) -> int:
    """Answers or queues again each of the group's entries. Returns how many rows' worth of entries were answered."""
    answered = 0
    for entry, verdict in zip(group.entries, verdicts, strict=True):
        if isinstance(verdict, Retry):
            _retry(entry, verdict, queue, settings)
            continue
        queue.remove(entry)
        answered += entry.rows
        if verdict.error is not None:
            _fail(entry, verdict.error)
        elif not entry.future.done():
            entry.future.set_result(verdict.result)
    return answered


def verdicts_after(error: Exception, group: Group, queue: CommitQueue, settings: Settings) -> list[Outcome | Retry]:
    """Returns the verdicts for an attempt that failed as a whole."""
    if group.is_committed:
        return [_failure(error)] * len(group.entries)
    if isinstance(error, Unavailable) and not isinstance(error, LockTimeout):
        return _after_outage(error, group, queue, settings)
    # These may be the fault of one proposal, or of a race for a new namespace. Each step separates the proposals
    # further, first by taking locks and then by committing them one by one, until the error reaches only the caller
    # that it is for.
    may_concern_one = isinstance(error, LockTimeout | StatementRefused) or not isinstance(error, StateLayerError)
    if may_concern_one and group.route is Route.OPTIMISTIC:
        if not isinstance(error, StateLayerError):
            _log_bug(error)
        return [Retry(Route.LOCKED)] * len(group.entries)
    if may_concern_one and len(group.entries) > 1:
        return [Retry(Route.ALONE)] * len(group.entries)
    if isinstance(error, StatementRefused):
        log.error("the database refused a commit", detail=error.detail)
    return [_failure(error)] * len(group.entries)


def _after_outage(error: Unavailable, group: Group, queue: CommitQueue, settings: Settings) -> list[Outcome | Retry]:
    """Tries again at once, which is enough after a dead connection. A longer outage must not let callers pile up."""
    for entry in queue.entries():
        if _is_overdue(entry, settings) and (not entry.is_in_group or entry in group.entries):
            _fail(entry, error)
    for entry in group.entries:
        entry.outages += 1
    retry = Retry(queue.default_route if group.route is Route.BLOCKED else group.route)
    return [_failure(error) if entry.outages >= _MAX_OUTAGES else retry for entry in group.entries]


def _retry(entry: Entry, retry: Retry, queue: CommitQueue, settings: Settings) -> None:
    entry.attempts += 1
    entry.lookups = entry.lookups | retry.lookups
    entry.touched = retry.namespaces or entry.touched
    entry.is_alone = entry.is_alone or retry.route is Route.ALONE
    blocked_on = retry.blocked_on or queue.blocked_among(retry.namespaces)
    if blocked_on is None:
        queue.put_back(entry, Route.ALONE if entry.is_alone else retry.route)
    elif _is_overdue(entry, settings):
        queue.remove(entry)
        _fail(entry, _blocked_too_long(entry, blocked_on, settings))
    else:
        queue.put_back_blocked(entry, blocked_on)


def _is_overdue(entry: Entry, settings: Settings) -> bool:
    return time.monotonic() - entry.queued_at > settings.database_timeout_seconds


def _blocked_too_long(entry: Entry, namespace: str, settings: Settings) -> Unavailable:
    # The caller may have no right to know of a namespace that only a policy reads.
    name = quoted(namespace) if namespace in entry.proposal.namespaces() else "a namespace that this write depends on"
    return Unavailable(
        f"Another transaction has kept {name} locked for more than {settings.database_timeout_seconds:g} s "
        "(STATELAYER_DATABASE_TIMEOUT_SECONDS). Nothing was written. Try again once that transaction has ended."
    )


def _failure(error: Exception) -> Outcome:
    return Outcome(None, error, frozenset(), frozenset())


def _fail(entry: Entry, error: Exception) -> None:
    if not isinstance(error, StateLayerError):
        _log_bug(error)
    if not entry.future.done():
        entry.future.set_exception(error)


def _log_bug(error: Exception) -> None:
    log.error("a bug in statelayer stopped a commit", **traceback_fields(error))
