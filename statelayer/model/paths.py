"""Paths: their one spelling, their namespace, and the paths that statelayer keeps for itself."""

import re
import unicodedata

from statelayer.errors import InvalidPath

MAX_SEGMENTS = 32
MAX_BYTES = 1024
SYSTEM = "/$system"

# Most paths are already in their one spelling, and this recognises them in a single pass.
_PLAIN = re.compile(r"(?:/[\w:@%+=~,-][\w.:@%+=~,-]*){2,32}", re.ASCII)
_FORBIDDEN = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff*{}/]")
_OUTCOME = re.compile(r"/[^/]+/[^/]+/(?:(?:agents|workflows)/[^/]+/(?:results|errors)|agents/[^/]+/calls)/[^/]+")
# A results or errors path must fit under any namespace: an id, an event id and the words between them.
_OUTCOME_BYTES = MAX_BYTES + 320


def parse_path(text: str) -> str:
    """The path's one spelling: NFC, with a leading slash and no trailing one."""
    if not isinstance(text, str):
        raise InvalidPath(f"A path is text such as '/tasks/T/escrow', not {type(text).__name__}.")
    if len(text) <= MAX_BYTES and _PLAIN.fullmatch(text):
        return text
    if len(text) > 4 * MAX_BYTES:
        raise InvalidPath(f"A path has at most {MAX_BYTES:,} bytes. Use shorter segments.")
    segments = split(text)
    for segment in segments:
        if fault := segment_fault(segment):
            raise InvalidPath(f"The path {quoted(text)} has {fault}.")
    if not 2 <= len(segments) <= MAX_SEGMENTS:
        raise InvalidPath(f"The path {quoted(text)} needs 2 to {MAX_SEGMENTS} segments, as in /tasks/T.")
    path = "/" + "/".join(segments)
    if len(path.encode()) > (_OUTCOME_BYTES if is_outcome(path) else MAX_BYTES):
        raise InvalidPath(f"A path has at most {MAX_BYTES:,} bytes. Use shorter segments.")
    return path


def parse_namespace(text: str) -> str:
    path = parse_path(text)
    if path.count("/") != 2:
        raise InvalidPath(f"A namespace has exactly two segments: use {quoted(namespace_of(path))}.")
    return path


def parse_segment(text: str, what: str) -> str:
    """One segment that a caller may write, such as a task's id."""
    segment = unicodedata.normalize("NFC", text) if isinstance(text, str) else ""
    fault = "a leading $" if segment.startswith("$") else segment_fault(segment)
    if fault:
        raise InvalidPath(f"The {what} {quoted(str(text))} is one segment of a path, and cannot have {fault}.")
    return segment


def task_namespace(task_id: str) -> str:
    return parse_path(f"/tasks/{parse_segment(task_id, 'task id')}")


def split(text: str) -> list[str]:
    return unicodedata.normalize("NFC", text).removeprefix("/").removesuffix("/").split("/")


def segment_fault(segment: str) -> str | None:
    if not segment:
        return "an empty segment"
    if segment in (".", ".."):
        return f"the segment {segment!r}"
    if segment != segment.strip():
        return "white space at the start or end of a segment"
    return character_fault(segment)


def character_fault(text: str) -> str | None:
    found = _FORBIDDEN.search(text)
    return f"the character {found.group()!a}" if found else None


def namespace_of(path: str) -> str:
    end = path.find("/", path.find("/", 1) + 1)
    return path if end < 0 else path[:end]


def is_reserved(path: str) -> bool:
    return "/$" in path


def is_outcome(path: str) -> bool:
    """Whether this is a results, errors or calls path, which only a run may write."""
    return _OUTCOME.fullmatch(path) is not None


def quoted(text: str) -> str:
    """A caller's text, made safe and short enough for a message."""
    return repr(text if len(text) <= 200 else text[:200] + "…")
