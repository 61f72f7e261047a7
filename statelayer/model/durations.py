"""Parses how old something must be, such as `30d`."""

import re
from datetime import timedelta

from statelayer.errors import InvalidRequest
from statelayer.model.numbers import MAX_SECONDS
from statelayer.model.times import SECOND
from statelayer.model.values import excerpt

Duration = str | timedelta

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 7 * 86_400, "y": 365 * 86_400}
_DURATION = re.compile(r"([0-9]{1,12}(?:\.[0-9]{1,6})?) ?([smhdwy])")


def parse_duration(duration: object, what: str) -> int:
    """Returns microseconds. A bare number is refused, since days taken for seconds would drop nearly everything."""
    seconds = duration.total_seconds() if isinstance(duration, timedelta) else 0
    if isinstance(duration, str) and (parts := _DURATION.fullmatch(duration.strip())):
        seconds = float(parts[1]) * _SECONDS[parts[2]]
    if not 1 <= seconds <= MAX_SECONDS:
        shown = str(duration) if isinstance(duration, timedelta) else excerpt(duration, 40)
        raise InvalidRequest(
            f"{what} must be a duration from 1s to 100y, such as 30d, not {shown}. The units are s, m, h, d, w and y."
        )
    return round(seconds * SECOND)
