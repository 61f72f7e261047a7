"""Validates the counts and durations that callers pass. In each function, `what` names the argument in the error."""

from statelayer.errors import InvalidRequest
from statelayer.model.values import excerpt

MAX_COUNT = 2**63 - 2
"""The largest count that is accepted. One more than this still fits in a signed 64-bit column."""
MAX_SECONDS = 100 * 366 * 86_400


def parse_count(number: object, what: str, least: int = 0, most: int = MAX_COUNT) -> int:
    if type(number) is not int or not least <= number <= most:
        bounds = f"from {least}" + ("" if most == MAX_COUNT else f" to {most:,}")
        raise InvalidRequest(f"{what} must be a whole number {bounds}, not {excerpt(number, 40)}.")
    return number


def parse_seconds(number: object, what: str, most: float = MAX_SECONDS) -> float:
    if isinstance(number, bool) or not isinstance(number, int | float) or not 0 <= number <= most:
        raise InvalidRequest(f"{what} must be a number of seconds from 0 to {most:,}, not {excerpt(number, 40)}.")
    return number
