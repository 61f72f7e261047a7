"""Finds a schedule's coming ticks that begin a new period. Any other tick writes nothing."""

import re
from collections.abc import Iterator
from contextlib import suppress

from statelayer.model.definitions.schedules import Schedule
from statelayer.model.rules import DefinitionVersion
from statelayer.model.times import SECOND

MAX_REPEATS = 10_000
"""The search ends after this many ticks in a row that write nothing, since a period such as `%H` is never new again.

It is more than the seconds in the longest time that a clock change repeats, which is two hours.
"""
_DAY = 86_400
# For each strftime directive, a number of seconds in which its text cannot change and then change back, even across a
# clock change. So if a period is the same at both ends of such a span, it is the same throughout.
_STEADY_SECONDS = {
    **dict.fromkeys("YyCGg%nt", 256 * _DAY),
    **dict.fromkeys("mbBh", 16 * _DAY),
    **dict.fromkeys("dejaAuwUWVFDxzZ", _DAY),
    **dict.fromkeys("HIklpP", 1800),
    **dict.fromkeys("MR", 60),
}
_DIRECTIVE = re.compile(r"%[-_0^#]*[0-9]*[EO]?(.)")


def first_ticks_of_periods(schedule: DefinitionVersion[Schedule], now: int) -> Iterator[tuple[int, str]]:
    """Yields each tick after `now` whose period no earlier tick has had, with that period."""
    spec, span = schedule.spec, _steady_seconds(schedule.spec)
    # The periods that are due count as written, because a worker catches up with them as soon as one runs.
    seen = set(map(spec.period_of, spec.ticks_between(schedule.at, now)))
    ticks, previous_tick, previous_period, repeats = spec.ticks_after(now), now, None, 0
    # These errors mean that the search has reached the year 9999, where dates end.
    with suppress(OverflowError, ValueError):
        while repeats < MAX_REPEATS and (tick := next(ticks, None)) is not None:
            period = spec.period_of(tick)
            repeats = repeats + 1 if period in seen else 0
            if period not in seen:
                seen.add(period)
                yield tick, period
            elif "%" not in spec.period:
                return
            elif period == previous_period and tick - previous_tick < span * SECOND:
                # A yearly period may have a tick every second, and those are too many to look at one by one.
                ticks = spec.ticks_after(_end_of_period(spec, tick, period, span))
            previous_tick, previous_period = tick, period


def _steady_seconds(spec: Schedule) -> int:
    spans = [_STEADY_SECONDS.get(it, 0) for it in _DIRECTIVE.findall(spec.period)]
    if re.search("[YM].*T", spec.period_offset or ""):
        # Months move several days onto the last of a short month, so with hours on top the date goes back and forth.
        spans.append(_STEADY_SECONDS["H"])
    return min(spans, default=_STEADY_SECONDS["Y"])


def _end_of_period(spec: Schedule, instant: int, period: str, seconds: int) -> int:
    """Returns an instant up to which the period stays as it is. It looks ahead by less than twice `seconds`."""
    while seconds:
        if spec.period_of(instant + seconds * SECOND) == period:
            instant += seconds * SECOND
        seconds //= 2
    return instant
