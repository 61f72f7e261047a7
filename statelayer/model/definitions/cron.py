"""Finds the instants at which a cron expression matches in a time zone.

cronsim only matches wall-clock times here, and is never given the zone. Its own handling of clock changes leaves out
expressions with six fields, and steps over matches where the clocks move by half an hour.
"""

import re
from bisect import bisect_left
from collections import deque
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import takewhile
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError

from statelayer.model.times import SECOND, to_datetime, to_micros

_ALIASES = {
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
    "@monthly": "0 0 1 * *",
    "@weekly": "0 0 * * 0",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@hourly": "0 * * * *",
}
_WEEKDAYS = ("SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT")
_WEEKDAY = f"(0*[0-7]|{'|'.join(_WEEKDAYS)})"
_WEEKDAY_RANGE = re.compile(f"{_WEEKDAY}-{_WEEKDAY}(?:/(0*[1-9][0-9]*))?")
# cronsim itself gives up after this many years without a match. The rarest date, a given weekday on 29 February, comes
# at least every 40.
_HORIZON_YEARS = 50


class Cron:
    """A cron expression in a time zone. One that is malformed raises `CronSimError`.

    Clock changes follow Debian's cron. An expression whose minute or hour starts with `*` follows the clock: it matches
    in both passes of a repeated hour, and not in a skipped one. Any other names fixed times of day: a repeated time
    matches only in its first pass, and a skipped one matches at the change.
    """

    def __init__(self, expression: str, zone: ZoneInfo) -> None:
        fields = _ALIASES.get(expression, expression).upper().split()
        fields[-1:] = [",".join(map(_unwrapped, weekdays.split(","))) for weekdays in fields[-1:]]
        self._expression, self._zone = " ".join(fields), zone
        self._has_dates = _has_dates(fields)
        self._follows_the_clock = any(field.startswith("*") for field in fields[-5:-3])

    def ticks(self, after: int) -> Iterator[int]:
        """Yields the matching instants that are later than `after`, in order and each once."""
        for tick in self._ticks_of_the_clock(after) if self._follows_the_clock else self._ticks_at_fixed_times(after):
            if tick > after:
                yield (after := tick)

    def local_time(self, tick: int) -> datetime:
        """Returns the local time of a tick.

        Where the clocks jump past midnight, a tick at the change gets the skipped time that it stands for. Otherwise it
        would count as the next day's.
        """
        local, before = to_datetime(tick).astimezone(self._zone), self._wall_time(tick - SECOND)
        if not self._follows_the_clock and before.date() != local.date():
            matched = list(takewhile(self._wall_time(tick).__ge__, self._wall_times(before)))
            if matched and matched[-1].date() < local.date():
                return matched[-1].replace(tzinfo=self._zone)
        return local

    def _ticks_at_fixed_times(self, after: int) -> Iterator[int]:
        for wall_time in self._wall_times(self._wall_time(after)):
            first, second = self._instants(wall_time)
            yield first if first <= second else self._change_between(second, first)

    def _ticks_of_the_clock(self, after: int) -> Iterator[int]:
        # In the first pass of a repeated hour, the times that have already gone by are yet to come again.
        start = self._wall_time(after)
        first, second = self._instants(start)
        second_pass: deque[int] = deque()
        start -= timedelta(microseconds=second - first if after < second else 0)
        for first, second in self._instants_not_skipped(start):
            while second_pass and second_pass[0] < first:
                yield second_pass.popleft()
            yield first
            if first < second:
                second_pass.append(second)
        yield from second_pass

    def _instants_not_skipped(self, after: datetime) -> Iterator[tuple[int, int]]:
        """Yields `_instants` of each matching time that the clocks show. It ends if they skip all, year after year."""
        wall_times, last_shown = self._wall_times(after), after
        while (wall_time := next(wall_times, None)) and wall_time.year <= last_shown.year + _HORIZON_YEARS:
            first, second = self._instants(wall_time)
            if first <= second:
                last_shown = wall_time
                yield first, second
            else:
                end_of_gap = self._wall_time(self._change_between(second, first))
                wall_times = self._wall_times(end_of_gap - timedelta(seconds=1))

    def _wall_times(self, after: datetime) -> Iterator[datetime]:
        return CronSim(self._expression, after) if self._has_dates else iter(())

    def _wall_time(self, instant: int) -> datetime:
        return to_datetime(instant).astimezone(self._zone).replace(tzinfo=None, fold=0)

    def _instants(self, wall_time: datetime) -> tuple[int, int]:
        """Reads a time with the offset from before a clock change, and with the one from after it.

        The two are equal for an ordinary time. The first is earlier for a repeated time, and later for a skipped one.
        """
        first, second = (to_micros(wall_time.replace(tzinfo=self._zone, fold=fold)) for fold in (0, 1))
        return first, second

    def _change_between(self, before: int, after: int) -> int:
        """Returns the instant at which the zone's offset changes, given one instant on each side of it."""

        def has_changed(instant: int) -> bool:
            return self._wall_time(instant) - self._wall_time(before) != timedelta(microseconds=instant - before)

        seconds = range(before, after + SECOND, SECOND)
        return seconds[bisect_left(seconds, True, key=has_changed)]


def _has_dates(fields: list[str]) -> bool:
    """Checks an expression, and returns false if none of its months has any of its days, as for 30 February.

    cronsim refuses that with the error for a malformed day. It is well formed if the days and the months each pass
    without the other.
    """
    try:
        CronSim(" ".join(fields), to_datetime(0))
    except CronSimError:
        if len(fields) not in (5, 6):
            raise
        *time, days, months, weekdays = fields
        for date in ([days, "*"], ["*", months]):
            CronSim(" ".join([*time, *date, weekdays]), to_datetime(0))
        return False
    return True


def _unwrapped(term: str) -> str:
    """Spells out a range of weekdays that wraps round the week, such as `SAT-SUN` or `7-2`, which cronsim refuses."""
    if (parts := _WEEKDAY_RANGE.fullmatch(term)) is None:
        return term
    first, last = (_WEEKDAYS.index(day) if day in _WEEKDAYS else int(day) for day in parts.group(1, 2))
    if first <= last:
        return term
    return ",".join(str(day % 7) for day in range(first, last + 8, int(parts[3] or 1)))
