"""A schedule: one fact per tick."""

from collections.abc import Iterator
from datetime import UTC, datetime
from functools import cached_property
from itertools import takewhile
from typing import Any, ClassVar, Self
from zoneinfo import ZoneInfo, available_timezones

import isodate
from cronsim import CronSim, CronSimError
from pydantic import field_validator, model_validator

from statelayer.model.definitions.spec import TopSpec, reporting
from statelayer.model.names import suggestion
from statelayer.model.paths import is_outcome, is_reserved, parse_path
from statelayer.model.times import SECOND, to_datetime, to_micros

MAX_CATCH_UP = 100
_NICKNAMES = {
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
    "@monthly": "0 0 1 * *",
    "@weekly": "0 0 * * 0",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@hourly": "0 * * * *",
}


class Schedule(TopSpec):
    shown_defaults: ClassVar = ("timezone", "period")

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
            CronSim(_NICKNAMES.get(cron, cron), datetime(2026, 1, 1, tzinfo=UTC))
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
        if is_reserved(reporting(parse_path, path)) or is_outcome(path):
            raise ValueError("path is one that only statelayer or a run may write.")
        return self

    def next_tick(self, after: int) -> int | None:
        return next(self._ticks(after), None)

    def ticks_between(self, after: int, until: int) -> list[int]:
        """The ticks in that span, oldest first: the latest `MAX_CATCH_UP` at most, however long the span is."""
        span = 120 * SECOND
        while True:
            start = max(after, until - span)
            ticks = list(takewhile(until.__ge__, self._ticks(start)))
            if len(ticks) >= MAX_CATCH_UP or start == after:
                return ticks[-MAX_CATCH_UP:]
            span *= 2

    def period_of(self, tick: int) -> str:
        local = to_datetime(tick).astimezone(self._zone)
        moved: datetime = local + isodate.parse_duration(self.period_offset) if self.period_offset else local
        return moved.strftime(self.period)

    def fact(self, period: str) -> tuple[str, Any]:
        """The path and the value to write for a period."""
        return _with_period(self.path, period), _with_period(self.value, period)

    def _ticks(self, after: int) -> Iterator[int]:
        start = to_datetime(after).astimezone(self._zone)
        # In the repeated hour of autumn, the next match of the wall clock can be an instant that has passed.
        return filter(after.__lt__, map(to_micros, CronSim(_NICKNAMES.get(self.cron, self.cron), start)))

    @cached_property
    def _zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)


def _with_period(value: Any, period: str) -> Any:
    if isinstance(value, dict):
        return {key: _with_period(item, period) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_period(item, period) for item in value]
    return value.replace("{period}", period) if isinstance(value, str) else value
