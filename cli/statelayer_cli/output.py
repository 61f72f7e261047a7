"""Prints to the terminal safely: no stored text can move the cursor, reorder a line or start a new one."""

import json
import os
import re
import sys
from collections.abc import Iterable
from typing import Any

import click

from statelayer.model.events import Event
from statelayer.model.replies import Reply
from statelayer.model.times import format_time

# These are control characters, line separators, the marks that reorder text, and surrogates, which no stream can
# encode.
_UNSAFE = r"\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff"
_UNSAFE_IN_JSON = re.compile(f"[{_UNSAFE}]")
_UNSAFE_IN_TEXT = re.compile(rf"[\x00-\x1f{_UNSAFE}]")


def _escape(found: re.Match[str]) -> str:
    return json.dumps(found.group())[1:-1] if found.group() != "\x7f" else "\\u007f"


def printable(text: str) -> str:
    """Returns the text with each unsafe character replaced by its JSON escape."""
    return _UNSAFE_IN_TEXT.sub(_escape, text)


def _encoding() -> str:
    return getattr(sys.stdout, "encoding", None) or "utf-8"


def as_json(value: Any, indent: int | None = None) -> str:
    """Returns JSON that is safe on a terminal, and that parses back to the same value."""
    plain = value.to_dict() if isinstance(value, Event | Reply) else value
    text = json.dumps(plain, ensure_ascii=not _encoding().lower().startswith("utf"), indent=indent)
    return _UNSAFE_IN_JSON.sub(_escape, text)


def wants_json() -> bool:
    return bool(click.get_current_context().meta.get("json"))


def is_on_terminal() -> bool:
    """True if a person is there to answer a question."""
    return sys.stdin.isatty() and sys.stdout.isatty()


def styled(text: str, **style: Any) -> str:
    """Returns safe text, in colour if standard output is a terminal and NO_COLOR is not set."""
    plain = not style or os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb" or not sys.stdout.isatty()
    return printable(text) if plain else click.style(printable(text), **style)


def print_raw(line: str, end: str = "\n") -> None:
    """Prints a line without escaping it. The line must come from `styled` or `as_json`, which make it safe."""
    click.echo((line + end).encode(_encoding(), "backslashreplace").decode(_encoding()), nl=False)


def print_line(text: str = "", **style: Any) -> None:
    print_raw(styled(text, **style))


def print_notice(text: str) -> None:
    """Prints a line to standard error, where a person sees it and a pipe does not."""
    click.echo(printable(text), err=True)


def print_archived_notice(count: int) -> None:
    """Says that what was printed leaves out archived namespaces. JSON says so itself, in `archived`."""
    if count and not wants_json():
        print_notice(f"There may be more in {counted(count, 'archived namespace')}: see `statelayer namespaces`.")


def print_reply(reply: Any, lines: str | Iterable[str]) -> None:
    """Prints the reply as JSON if `--json` was given, and the lines otherwise."""
    if wants_json():
        return print_raw(as_json(reply))
    for line in [lines] if isinstance(lines, str) else lines:
        print_line(line)
    return None


def short_json(value: Any, length: int = 80) -> str:
    text = as_json(value)
    return text if len(text) <= length else text[: length - 1] + "…"


def value_of(event: Event, length: int = 80) -> str:
    return "(deleted)" if event.op == "delete" else "(redacted)" if event.redacted else short_json(event.value, length)


def time_of(event: Event) -> str:
    return format_time(event.at_micros)


def event_line(event: Event) -> str:
    return "  ".join([time_of(event), event.op, event.path, f"v{event.version}", event.actor, value_of(event)])


def duration(seconds: float) -> str:
    """Returns a length of time in the largest unit that fits, as in "1.5 min"."""
    size, unit = next((it for it in [(86_400, "d"), (3600, "h"), (60, "min")] if seconds >= it[0]), (1, "s"))
    return f"{round(seconds / size, 1):g} {unit}"


def counted(number: int, noun: str) -> str:
    """Returns a number with its noun, as in "1 run" or "2 mismatches"."""
    return f"{number:,} {noun}{'' if number == 1 else 'es' if noun.endswith('ch') else 's'}"
