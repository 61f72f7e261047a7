"""Parses, formats and converts times. Inside statelayer, a time is whole microseconds since 1970 in UTC."""

import re
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache
from typing import NamedTuple

from statelayer.errors import InvalidRequest
from statelayer.model.paths import quoted

SECOND = 1_000_000
Time = datetime | date | str

_UNIX_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_EARLIEST, _LATEST = datetime.min.replace(tzinfo=UTC), datetime.max.replace(tzinfo=UTC)
_TIME = re.compile(r"(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[+ -]\d\d(?::?\d\d)?)?)?", re.ASCII)
_RFC_3339 = re.compile(
    r"(\d{4}-\d\d-\d\d[T ](?:[01]\d|2[0-3]):\d\d):([0-5]\d|60)(?:\.(\d+))?(Z|[+-]\d\d:[0-5]\d)",
    re.ASCII | re.IGNORECASE,
)


class Instant(NamedTuple):
    """An RFC 3339 time in a form that compares exactly, with a leap second or any number of decimals."""

    minute: int
    second: int
    decimals: str
    """The digits after the point, without zeros at the end. As text they sort as their fractions do."""


def instant_of(value: object) -> Instant | None:
    """Returns the instant that RFC 3339 text names, or None for anything else, such as a time without an offset."""
    if not isinstance(value, str) or (parts := _RFC_3339.fullmatch(value)) is None:
        return None
    try:
        minute = datetime.fromisoformat(f"{parts[1]}{parts[4]}".upper())
    except ValueError:
        return None
    return Instant(to_micros(minute), int(parts[2]), (parts[3] or "").rstrip("0"))


def parse_time(time: Time, what: str = "time") -> int:
    """Converts a datetime, a date or RFC 3339 text to microseconds.

    Text may have a space in place of the `T`, or be only a date. A time without an offset is taken as UTC.
    """
    if isinstance(time, datetime):
        return to_micros(time if time.tzinfo else time.replace(tzinfo=UTC))
    try:
        if parts := _TIME.fullmatch(str(time).strip().upper()):
            # A `+` that was not escaped in a query string arrives as a space.
            offset = (parts[3] or "Z").replace(" ", "+")
            return to_micros(datetime.fromisoformat(f"{parts[1]}T{parts[2] or '00:00'}{offset}"))
    except ValueError:
        pass
    raise InvalidRequest(f"The {what} {quoted(str(time))} is not a time such as 2026-01-02T03:04:05Z or 2026-01-02.")


def parse_zoned_time(time: datetime | str, what: str) -> int:
    """Converts a time that names its zone to microseconds. It is for a time at which a guess of UTC could do harm."""
    parts = _TIME.fullmatch(str(time).strip().upper())
    has_zone = time.utcoffset() is not None if isinstance(time, datetime) else parts and parts[3]
    if not has_zone:
        raise InvalidRequest(f"The {what} {quoted(str(time))} is not a time with a zone, such as 2099-01-02T03:04:05Z.")
    if not to_micros(_EARLIEST) <= (micros := parse_time(time, what)) <= to_micros(_LATEST):
        raise InvalidRequest(f"The {what} {quoted(str(time))} is outside the years 1 to 9999 in UTC.")
    return micros


def to_micros(time: datetime) -> int:
    return (time - _UNIX_EPOCH) // _MICROSECOND


def to_datetime(micros: int) -> datetime:
    return _UNIX_EPOCH + timedelta(microseconds=micros)


def format_time(micros: int) -> str:
    """Formats a time as `2026-01-02T03:04:05.000000Z`. Event hashes cover this text, so it must never change."""
    seconds, fraction = divmod(micros, SECOND)
    return f"{_format_seconds(seconds)}.{fraction:06d}Z"


@lru_cache(maxsize=64)
def _format_seconds(seconds: int) -> str:
    return to_datetime(seconds * SECOND).isoformat()[:19]
