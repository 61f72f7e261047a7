"""The `follow` command, which prints the feed."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any

import click

from statelayer.model.feed import NOW, FeedEvent, parse_cursor
from statelayer.model.parameters import MAX_LIMIT
from statelayer.state import State
from statelayer_cli.options import PATTERN, Parsed, with_state
from statelayer_cli.output import event_line, print_notice, print_reply, wants_json

_CURSOR = Parsed("cursor", lambda text: text if text == NOW else str(parse_cursor(text)))


@click.command()
@click.argument("pattern", type=PATTERN, required=False)
@click.option("--cursor", type=_CURSOR, metavar="CURSOR|now", help="Start after it. [from the start]")
@click.option("--redactions", is_flag=True, help="Also print each redaction of a path that matches.")
@click.option("--skip-archived", is_flag=True, help="Pass over archived events, and do not stop at them.")
@click.option("--once", is_flag=True, help="Stop at the end of the feed, and do not wait for more.")
@click.option("--limit", type=click.IntRange(min=1), metavar="N", help="Stop after N. [never]")
@with_state("existing")
async def follow(
    state: State, pattern: str | None, cursor: str | None, once: bool, limit: int | None, **options: Any
) -> None:
    """Follow the events of all namespaces in order, one on each line.

    Each line starts with the event's position and its cursor. To resume, give the last cursor to --cursor.
    """
    if once:
        stream = _until_the_end(state, pattern, cursor, options)
    else:
        stream = state.follow(pattern, cursor=cursor, **options)
    async with aclosing(stream):
        async for event in stream:
            print_reply(event, f"{event.position}  {event.cursor}  {event_line(event)}")
            if (limit := limit and limit - 1) == 0:
                return


async def _until_the_end(
    state: State, pattern: str | None, cursor: str | None, options: dict[str, Any]
) -> AsyncGenerator[FeedEvent, None]:
    """The end is fixed first, so that a steady stream of writes cannot keep the command from finishing."""
    end = parse_cursor((await state.feed(cursor=NOW)).next).position
    while True:
        page = await state.feed(pattern, cursor=cursor, limit=MAX_LIMIT, **options)
        for event in page:
            yield event
        if parse_cursor(cursor := page.next).position >= end:
            break
    if not wants_json():
        print_notice(f"That is the end for now. To go on later, add --cursor {cursor}")
