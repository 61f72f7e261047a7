"""A run was debounced or cancelled only for a later event, and a cancelled run wrote nothing after that event."""

from collections.abc import Iterator

from faults.checker.history import History
from faults.checker.stored import Event, Run, Stored


def is_debounced(run: Run) -> bool:
    return (run.subscription_id, run.status, run.reason) == ("render", "suppressed", "debounced")


def is_cancelled_by_a_fact(run: Run) -> bool:
    return (run.subscription_id, run.status, run.reason) == ("remind", "cancelled", "cancel_on")


def the_last_event_of_each_draft_ran(_: History, stored: Stored) -> Iterator[str]:
    """Other checks see to it that each event has a run, and that one which was not debounced did its work."""
    for run, cause in _runs_of("render", stored):
        if is_debounced(run) and stored.by_path[cause.path][-1].id == cause.id:
            yield f"debounce: {run} was debounced, and no later event of {cause.path} took its place"


def no_debounced_run_left_an_error(_: History, stored: Stored) -> Iterator[str]:
    for run, cause in _runs_of("render", stored):
        has_error_fact = stored.by_path.get(f"{cause.namespace}/workflows/render/errors/{cause.id}")
        if is_debounced(run) and (run.error or has_error_fact):
            yield f"debounce: {run} was debounced, and yet left an error"


def each_withdrawal_cancelled_its_run_and_no_other(_: History, stored: Stored) -> Iterator[str]:
    """A bid, its withdrawal and its run's writes are in one namespace, so `seq` gives their order exactly."""
    last_writes = {event.run_id: event.seq for event in stored.events if event.run_id}
    for run, bid in _runs_of("remind", stored):
        withdrawals = stored.by_path.get(bid.path.replace("/bids/", "/withdrawals/"), [])
        withdrawn_at = next((it.seq for it in withdrawals if it.seq > bid.seq), None)
        if withdrawn_at is None and is_cancelled_by_a_fact(run):
            yield f"cancel: {run} was cancelled, and {bid.path} was not withdrawn"
        if withdrawn_at is not None and last_writes.get(run.id, 0) > withdrawn_at:
            yield f"cancel: {run} wrote after {bid.path} was withdrawn"


def _runs_of(subscription: str, stored: Stored) -> Iterator[tuple[Run, Event]]:
    events = {event.id: event for event in stored.events}
    return ((run, events[run.event_id]) for run in stored.runs if run.subscription_id == subscription)
