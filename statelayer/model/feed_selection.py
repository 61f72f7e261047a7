"""Decides which events of the feed a follower gets, and how much of a redaction it sees."""

from collections.abc import Callable
from dataclasses import replace

from statelayer.model.access import Caller
from statelayer.model.chain_check import redactions_path
from statelayer.model.events import Event
from statelayer.model.hashing import GENESIS
from statelayer.model.patterns import Pattern
from statelayer.model.values import dumps, loads


def selector(caller: Caller, pattern: Pattern | None, redactions: bool) -> Callable[[Event], Event | None]:
    """Returns a function that gives what the caller is to get for an event, or None."""

    def is_wanted(path: str) -> bool:
        return (pattern is None or pattern.matches(path)) and caller.may_read(path)

    def select(event: Event) -> Event | None:
        if is_wanted(event.path):
            return event
        if redactions and is_redaction(event) and is_wanted(erased_path(event)):
            return event if caller.admin else _path_and_versions_only(event)
        return None

    return select


def is_redaction(event: Event) -> bool:
    return event.path == redactions_path(event.namespace)


def erased_path(redaction: Event) -> str:
    return str(loads(redaction.value_json or "{}").get("path"))


def _path_and_versions_only(redaction: Event) -> Event:
    """Who erased a value, and why, is for admins."""
    erased = loads(redaction.value_json or "{}")
    value = dumps({name: erased[name] for name in ("path", "fromVersion", "toVersion")})
    return replace(redaction, value_json=value, actor="", source="", hash=GENESIS)
