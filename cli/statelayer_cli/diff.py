"""The `diff` command, which shows what changed in a fact between two versions or two times."""

import re
from collections.abc import Iterator
from typing import Any

import click

from statelayer.errors import InvalidState, NotFound
from statelayer.model.events import Event, is_fact
from statelayer.model.values import json_equal
from statelayer.state import State
from statelayer_cli.options import PATH, TIME, Parsed, with_state
from statelayer_cli.output import as_json, print_line, print_raw, time_of, wants_json

_ABSENT: Any = object()
_VERSION_OR_TIME = Parsed(
    "version|time",
    lambda text: int(text.lstrip("v")) if re.fullmatch(r"v?[0-9]{1,18}", text) else TIME.convert(text, None, None),
)


@click.command()
@click.argument("path", type=PATH)
@click.argument("moments", type=_VERSION_OR_TIME, nargs=-1, metavar="[FROM [TO]]")
@click.option("--from", "start", type=_VERSION_OR_TIME, help="The same as FROM. [the version before TO]")
@click.option("--to", "end", type=_VERSION_OR_TIME, help="The same as TO. [the latest version]")
@with_state("existing")
async def diff(state: State, path: str, moments: tuple[int | str, ...], start: Any, end: Any) -> None:
    """Compare two versions of a fact, or the fact at two times.

    FROM and TO are each a version or a time. With neither, it shows the latest change.
    """
    given = iter(moments)
    start, end = (next(given, None) if named is None else named for named in (start, end))
    if list(given):
        raise click.UsageError("Give at most two versions or times.")
    if not await state.history(path, limit=1):
        raise NotFound(f"Nothing was ever written to {path}. `statelayer ls` lists what there is.")
    new = await (_latest(state, path) if end is None else _at(state, path, end))
    old = await _at(state, path, (new.version - 1 if new else 0) if start is None else start)
    _show(path, old, new, list(changes(_value(old), _value(new))))


async def _latest(state: State, path: str) -> Event | None:
    """Returns the fact's latest event, even if that is a delete, for which `read` returns None."""
    return await state.read(path) or (await state.history(path))[-1]


async def _at(state: State, path: str, moment: int | str) -> Event | None:
    if isinstance(moment, str):
        return await state.read(path, as_of=moment)
    event = await state.read_version(path, moment) if moment else None
    if moment and event is None:
        raise NotFound(f"{path} has no version {moment}. `statelayer history` lists its versions.")
    return event


def _value(event: Event | None) -> Any:
    if event and event.redacted and event.op != "delete":
        raise InvalidState(f"Version {event.version} of {event.path} was redacted, so it cannot be compared.")
    return event.value if event and is_fact(event) else _ABSENT


def changes(old: Any, new: Any, field: str = "value") -> Iterator[dict[str, Any]]:
    """Yields `{field, from, to}` for each difference. `from` or `to` is left out if that side lacks the field."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            step = f".{key}" if re.fullmatch(r"[^\W\d][\w-]*", key) else f"[{as_json(key)}]"
            yield from changes(old.get(key, _ABSENT), new.get(key, _ABSENT), field + step)
    elif isinstance(old, list) and isinstance(new, list):
        for index in range(max(len(old), len(new))):
            one, other = (side[index] if index < len(side) else _ABSENT for side in (old, new))
            yield from changes(one, other, f"{field}[{index}]")
    elif not json_equal(old, new) or type(old) is not type(new):
        yield {"field": field, **{side: value for side, value in (("from", old), ("to", new)) if value is not _ABSENT}}


def _show(path: str, old: Event | None, new: Event | None, found: list[dict[str, Any]]) -> None:
    if wants_json():
        print_raw(as_json({"from": old and old.to_dict(), "to": new and new.to_dict(), "changes": found}))
        return
    for mark, event in (("---", old), ("+++", new)):
        which = f"v{event.version}, {event.op} by {event.actor} at {time_of(event)}" if event else "(no fact)"
        print_line(f"{mark} {path} {which}", bold=True)
    for change in found:
        for mark, side, colour in (("-", "from", "red"), ("+", "to", "green")):
            if side in change:
                print_line(f"{mark} {change['field']}: {as_json(change[side])}", fg=colour)
    if not found:
        print_line("No difference.")
