"""The commands `explain` and `rebuild`."""

from collections.abc import Iterator

import click

from statelayer.errors import NotFound
from statelayer.model.events import Event
from statelayer.model.ids import parse_id
from statelayer.model.replies import Explanation
from statelayer.state import State
from statelayer_cli.options import COUNT, NAMESPACE, PATH, with_state
from statelayer_cli.output import counted, print_reply, time_of


@click.command()
@click.argument("event", required=False, metavar="EVENT_ID|PATH")
@click.option("--event-id", "--event", "named", hidden=True)
@click.option("--version", type=COUNT, metavar="N", help="With a PATH: that version. [the latest]")
@with_state("existing")
async def explain(state: State, event: str | None, named: str | None, version: int | None) -> None:
    """Say why each subscription did or did not fire on an event.

    It is judged by the definitions that were in force when it was written.
    """
    found = await _find_event(state, event or named, version)
    items = await state.explain(found.id)
    print_reply({"items": [item.to_dict() for item in items]}, _explanation_lines(found, items))


async def _find_event(state: State, text: str | None, version: int | None) -> Event:
    if text is None or (parse_id(text) and version is not None):
        raise click.UsageError("Give an event's id, or a path with or without --version.")
    if "/" not in text:
        event = await state.event(text)
    elif version is None:
        event = await state.read(PATH.convert(text, None, None))
    else:
        event = await state.read_version(PATH.convert(text, None, None), version)
    if event is None:
        raise NotFound(f"There is no such event or fact: {text}. `statelayer history PATH` shows a fact's events.")
    return event


def _explanation_lines(event: Event, items: list[Explanation]) -> Iterator[str]:
    yield f"{event.path} v{event.version}, {event.op} by {event.actor} at {time_of(event)}"
    if not items:
        yield "  No subscription in force then had a pattern that matches this path."
    for item in items:
        yield f"  {item.subscription_id}: " + ("fired" if item.fired else f"did not fire ({item.reason})")
        if item.detail and not item.fired:
            yield f"    {item.detail}"


@click.command()
@click.argument("namespace", type=NAMESPACE)
@with_state("create")
async def rebuild(state: State, namespace: str) -> None:
    """Restore a namespace's current view from its log."""
    result = await state.rebuild(namespace)
    print_reply(result, f"{result.namespace}: {counted(result.mended, 'row')} mended.")
