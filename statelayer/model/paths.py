"""Validates and normalises paths, such as `/tasks/T/deliveries/D`.

A path's first two segments (`/tasks/T`) are its namespace, the unit within which events are ordered. A path with a
segment that starts with `$` is reserved: only statelayer writes there.
"""

import re
import unicodedata

from statelayer.errors import InvalidPath

MAX_SEGMENTS = 32
MAX_BYTES = 1024
SYSTEM = "/$system"
"""The prefix under which definitions are stored as facts."""

# The fast path: most paths are already canonical, and this recognises them in a single pass.
_CANONICAL = re.compile(r"(?:/[\w:@%+=~,-][\w.:@%+=~,-]*){2,32}", re.ASCII)
_FORBIDDEN = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff*{}/]")
_RUN_OUTPUT = re.compile(r"/[^/]+/[^/]+/(?:(?:agents|workflows)/[^/]+/(?:results|errors)|agents/[^/]+/calls)/[^/]+")
# A run's result or error must be storable even in a namespace of the greatest length. Its path therefore has extra room
# for a definition's id, an event's id and the fixed segments between them.
_MAX_RUN_OUTPUT_BYTES = MAX_BYTES + 320


def parse_path(text: str) -> str:
    """Returns the path in canonical form (Unicode NFC, a leading slash, no trailing one), or raises `InvalidPath`."""
    if not isinstance(text, str):
        raise InvalidPath(f"A path is text such as '/tasks/T/escrow', not {type(text).__name__}.")
    if len(text) <= MAX_BYTES and _CANONICAL.fullmatch(text):
        return text
    if len(text) > 4 * MAX_BYTES:
        raise InvalidPath(f"A path has at most {MAX_BYTES:,} bytes. Use shorter segments.")
    segments = split(text)
    for segment in segments:
        if fault := segment_problem(segment):
            raise InvalidPath(f"The path {quoted(text)} has {fault}.")
    if not 2 <= len(segments) <= MAX_SEGMENTS:
        raise InvalidPath(f"The path {quoted(text)} needs 2 to {MAX_SEGMENTS} segments, as in /tasks/T.")
    path = "/" + "/".join(segments)
    if len(path.encode()) > (_MAX_RUN_OUTPUT_BYTES if is_run_output(path) else MAX_BYTES):
        raise InvalidPath(f"A path has at most {MAX_BYTES:,} bytes. Use shorter segments.")
    return path


def parse_namespace(text: str) -> str:
    path = parse_path(text)
    if path.count("/") != 2:
        raise InvalidPath(f"A namespace has exactly two segments: use {quoted(namespace_of(path))}.")
    return path


def parse_segment(text: str, what: str) -> str:
    """Validates and normalises text that will be one segment of a path, such as a task's id. It may not be reserved."""
    segment = unicodedata.normalize("NFC", text) if isinstance(text, str) else ""
    fault = "a leading $" if segment.startswith("$") else segment_problem(segment)
    if fault:
        raise InvalidPath(f"The {what} {quoted(str(text))} is one segment of a path, and cannot have {fault}.")
    return segment


def task_namespace(task_id: str) -> str:
    return parse_path(f"/tasks/{parse_segment(task_id, 'task id')}")


def split(text: str) -> list[str]:
    return unicodedata.normalize("NFC", text).removeprefix("/").removesuffix("/").split("/")


def segment_problem(segment: str) -> str | None:
    """Describes what makes a segment invalid, as a phrase for an error message. Returns None if it is valid."""
    if not segment:
        return "an empty segment"
    if segment in (".", ".."):
        return f"the segment {segment!r}"
    if segment != segment.strip():
        return "white space at the start or end of a segment"
    return character_problem(segment)


def character_problem(text: str) -> str | None:
    """Describes the first character that a segment may not contain. Returns None if there is none."""
    found = _FORBIDDEN.search(text)
    return f"the character {found.group()!a}" if found else None


def namespace_of(path: str) -> str:
    end = path.find("/", path.find("/", 1) + 1)
    return path if end < 0 else path[:end]


def is_reserved(path: str) -> bool:
    return "/$" in path


def is_run_output(path: str) -> bool:
    """True for a path that holds a run's result, its error or its call to an agent, which only a run may write.

    An example is `/tasks/T/agents/classify/results/{eventId}`.
    """
    return _RUN_OUTPUT.fullmatch(path) is not None


def quoted(text: str) -> str:
    """Quotes a caller's text for an error message, escaping control characters and cutting it at 200 characters."""
    return repr(text if len(text) <= 200 else text[:200] + "…")
