"""The definition of a schedule, with its ticks and the period that each of them writes."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta, timezone
from functools import cached_property
from hashlib import sha256
from itertools import takewhile
from typing import Any, ClassVar, Self
from zoneinfo import ZoneInfo, available_timezones

import isodate
from cronsim import CronSimError
from pydantic import field_validator, model_validator

from statelayer.model.definitions.cron import Cron
from statelayer.model.definitions.spec import TopSpec, with_value_errors
from statelayer.model.names import suggestion
from statelayer.model.paths import is_reserved, is_run_output, parse_path
from statelayer.model.times import SECOND, to_micros
from statelayer.model.writes import Change, check_change
from statelayer.settings import Settings

MAX_CATCH_UP = 100
# A period's format gives the same text for these two only if it shows neither a time of day nor an offset.
_MORNING = datetime(2026, 1, 1, tzinfo=UTC)
_EVENING = datetime(2026, 1, 1, 23, 59, 59, tzinfo=timezone(timedelta(hours=1)))


class Schedule(TopSpec):
    """Writes `value` to `path` each time that `cron` matches in `timezone`.

    `{period}` in the path or the value is replaced by that local time, shifted by `periodOffset` (an ISO 8601 duration
    such as `-P1M`) and formatted by `period` (a strftime format such as `%Y-%m`).
    """

    stored_defaults: ClassVar = ("timezone", "period")

    cron: str
    timezone: str = "UTC"
    path: str
    period: str = "%Y-%m-%dT%H:%M:%S"
    period_offset: str | None = None
    value: Any

    @field_validator("cron")
    @classmethod
    def _is_cron(cls, cron: str) -> str:
        try:
            Cron(cron, ZoneInfo("UTC"))
        except CronSimError as error:
            raise ValueError(f"{error}. Give five fields, as in '0 9 1 * *', or six with seconds first.") from None
        return cron

    @field_validator("timezone")
    @classmethod
    def _is_a_time_zone(cls, name: str) -> str:
        try:
            ZoneInfo(name)
        except (KeyError, ValueError, OSError):
            hint = suggestion(name, sorted(available_timezones()))
            raise ValueError(
                "No such time zone. " + (hint if len(hint) < 100 else "Use one like Europe/Berlin.")
            ) from None
        return name

    @field_validator("period_offset")
    @classmethod
    def _is_a_duration(cls, offset: str | None) -> str | None:
        try:
            datetime(2026, 1, 1, tzinfo=UTC) + isodate.parse_duration(offset or "P0D")
        except (ValueError, OverflowError, ArithmeticError):
            raise ValueError("Give an ISO 8601 duration, such as -P1M or PT12H.") from None
        return offset

    @model_validator(mode="after")
    def _can_write_its_path(self) -> Self:
        path, _ = self.fact(self.period_of(to_micros(datetime(2026, 1, 2, tzinfo=UTC))))
        if is_reserved(with_value_errors(parse_path, path)) or is_run_output(path):
            raise ValueError("path is one that only statelayer or a run may write.")
        return self

    def next_tick(self, after: int) -> int | None:
        return next(self._cron.ticks(after), None)

    def ticks_after(self, after: int) -> Iterator[int]:
        return self._cron.ticks(after)

    def warnings(self, defined_at: int) -> list[dict[str, str]]:
        """Returns a `{code, message}` if no tick ever follows the time at which the schedule was stored."""
        if self.next_tick(defined_at) is not None:
            return []
        message = f"It never fires, because no date and time in {self.timezone} matches the cron {self.cron!r}."
        return [{"code": "never_fires", "message": message}]

    def ticks_between(self, after: int, until: int) -> list[int]:
        """Returns the ticks later than `after` and up to `until`, oldest first, but only the latest `MAX_CATCH_UP`.

        The search widens backwards from `until`, so a long outage does not mean enumerating every missed tick.
        """
        span = 120 * SECOND
        while True:
            start = max(after, until - span)
            ticks = list(takewhile(until.__ge__, self._cron.ticks(start)))
            if len(ticks) >= MAX_CATCH_UP or start == after:
                return ticks[-MAX_CATCH_UP:]
            span *= 2

    def period_of(self, tick: int) -> str:
        """Returns the text that replaces `{period}` for this tick."""
        local = self._cron.local_time(tick)
        return (self._moved(local, self.period_offset) if self.period_offset else local).strftime(self.period)

    def fact(self, period: str) -> tuple[str, Any]:
        """Returns the path and the value to write for a period."""
        return _with_period(self.path, period), _with_period(self.value, period)

    def change(self, period: str, settings: Settings) -> Change:
        """Returns the checked write for a period.

        If each period has its own path, an existing fact is left alone: the cron script that this schedule replaces may
        have written it.
        """
        path, value = self.fact(period)
        return check_change(settings, path, "set", value, if_absent=path != self.path)

    def _moved(self, local: datetime, offset: str) -> datetime:
        """Adds the offset's years, months and days on the calendar, and its hours, minutes and seconds as elapsed time.

        A period that shows no time of day is moved on the calendar alone. Otherwise `-PT24H` from each midnight would
        pass over the day that has 23 hours.
        """
        whole = isodate.parse_duration(offset)
        if _MORNING.strftime(self.period) == _EVENING.strftime(self.period):
            day: datetime = local + whole
            return day
        elapsed = _time_part(offset)
        on_the_calendar: datetime = (local + (whole - elapsed)).replace(fold=local.fold)
        return (on_the_calendar.astimezone(UTC) + elapsed).astimezone(local.tzinfo)

    @cached_property
    def _cron(self) -> Cron:
        return Cron(self.cron, ZoneInfo(self.timezone))


def schedule_actor(id: str) -> str:
    return f"schedule:{id}".encode()[:255].decode(errors="ignore")


def period_key(id: str, period: str) -> str:
    """Returns the idempotency key under which a schedule writes a period, so that it is written once."""
    return sha256(f"{id}/{period}".encode()).hexdigest()[:32]


def _time_part(duration: str) -> timedelta:
    """Returns what follows the `T` of an ISO 8601 duration. isodate itself does not tell `PT24H` from `P1D`."""
    time = duration.partition("T")[2]
    if not time.endswith(("H", "M", "S")):
        return timedelta()
    elapsed: timedelta = isodate.parse_duration(f"PT{time}")
    return -elapsed if duration.startswith("-") else elapsed


def _with_period(value: Any, period: str) -> Any:
    if isinstance(value, dict):
        return {key: _with_period(item, period) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_period(item, period) for item in value]
    return value.replace("{period}", period) if isinstance(value, str) else value
