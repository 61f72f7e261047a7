"""No key had more runs than its limit, and no window more starts than its rate.

The evidence is the log of leases that the harness's triggers keep. A run's key is the seller in its event's path.
"""

from collections import defaultdict
from collections.abc import Iterator

from faults.checker.history import History
from faults.checker.stored import LeaseChange, Stored

CONCURRENCY = 2
RATE, WINDOW = 3, 500_000
"""The window is in microseconds, as are the times in the log."""
_LONGEST_COMMIT = 600 * 10**6
"""It is far longer than any fault lasts, and far shorter than the hours by which a process's clock is skewed."""


def no_key_had_more_runs_than_its_limit(_: History, stored: Stored) -> Iterator[str]:
    """This takes only the order of the log, and no clock."""
    for seller, holders in holders_at_each_grant(stored):
        if len(holders) > CONCURRENCY:
            yield f"concurrency: the runs {holders} of {seller} held leases at once"


def no_window_had_more_starts_than_its_rate(_: History, stored: Stored) -> Iterator[str]:
    for seller, starts in starts_by_seller(stored).items():
        for group in _consecutive(starts, RATE + 1):
            if (span := _longest_span(group)) < WINDOW:
                yield f"rate: {len(group)} attempts of {seller} started within {span} microseconds: {group}"


def leases_went_by_the_databases_clock(_: History, stored: Stored) -> Iterator[str]:
    """A start that was dated by a skewed clock would make any window around it look long enough."""
    for change in stored.leases:
        if change.is_granted and abs(change.logged_at - change.leased_at) > _LONGEST_COMMIT:
            yield f"clock: {change} was not dated by the database's clock"


def each_completed_attempt_was_logged(_: History, stored: Stored) -> Iterator[str]:
    """Otherwise the limits would seem to hold whenever the triggers saw nothing."""
    logged = {(it.run_id, it.attempt) for it in stored.leases if it.is_granted}
    for run in stored.runs:
        is_limited = run.subscription_id in ("pack", "ship")
        if is_limited and run.status == "completed" and (run.id, run.attempt) not in logged:
            yield f"unleased: {run} completed, and the log has no lease for that attempt"


def holders_at_each_grant(stored: Stored) -> Iterator[tuple[str, list[str]]]:
    """Yields the seller of each lease that `pack` was granted, and all of that seller's runs that then held one."""
    holders: dict[str, set[str]] = defaultdict(set)
    for seller, change in _changes_of("pack", stored):
        if change.is_granted:
            holders[seller].add(change.run_id)
            yield seller, sorted(holders[seller])
        else:
            holders[seller].discard(change.run_id)


def starts_by_seller(stored: Stored) -> dict[str, list[LeaseChange]]:
    """A start is the first lease of an attempt of `ship`. The lease with which it goes on after a wait is not one."""
    starts: dict[str, dict[tuple[str, int], LeaseChange]] = defaultdict(dict)
    for seller, change in _changes_of("ship", stored):
        if change.is_granted:
            starts[seller].setdefault((change.run_id, change.attempt), change)
    return {seller: list(by_attempt.values()) for seller, by_attempt in starts.items()}


def full_windows(stored: Stored) -> int:
    """Counts the starts that left their key with no room in its window."""
    groups = (group for starts in starts_by_seller(stored).values() for group in _consecutive(starts, RATE))
    return sum(group[-1].leased_at - group[0].leased_at < WINDOW for group in groups)


def _longest_span(starts: list[LeaseChange]) -> int:
    """Returns the most time that can have passed between these starts, so that no delay can look like a violation.

    A start was decided between `leased_at` and `logged_at`. The first is a process's estimate of the database's clock.
    On one machine an estimate begins right or a little behind, and a reply only ever brings it nearer. So two processes
    may date their starts out of order, or less than a window apart if one has deleted the starts that the other would
    still count. But none finds a window over before it is over by the database's own clock, which gives `logged_at`.
    """
    return max(max(it.leased_at, it.logged_at) for it in starts) - min(it.leased_at for it in starts)


def _consecutive(starts: list[LeaseChange], count: int) -> Iterator[list[LeaseChange]]:
    return (starts[first : first + count] for first in range(len(starts) - count + 1))


def _changes_of(subscription: str, stored: Stored) -> Iterator[tuple[str, LeaseChange]]:
    paths = {event.id: event.path for event in stored.events}
    sellers = {run.id: paths[run.event_id].split("/")[4] for run in stored.runs if run.subscription_id == subscription}
    return ((sellers[change.run_id], change) for change in stored.leases if change.run_id in sellers)
