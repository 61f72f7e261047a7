"""The `ticks` command, which shows what a schedule will write next."""

import click

from statelayer.model.parameters import MAX_LIMIT
from statelayer.model.times import format_time, to_micros
from statelayer.state import State
from statelayer_cli.options import with_state
from statelayer_cli.output import print_reply


@click.command()
@click.argument("schedule")
@click.option("--limit", type=click.IntRange(1, MAX_LIMIT), default=10, metavar="N", help="Show N ticks. [10]")
@with_state("existing")
async def ticks(state: State, schedule: str, limit: int) -> None:
    """Show when a schedule will write next, and to which paths.

    Times are in UTC. A tick whose period has been written already writes nothing, and is left out.
    """
    found = await state.ticks(schedule, limit=limit)
    lines = [f"{format_time(to_micros(tick.at))[:19]}Z  {tick.path}" for tick in found]
    nothing = f"schedules/{schedule} will write nothing: its cron never matches, or its periods have all been written."
    print_reply({"items": [tick.to_dict() for tick in found]}, lines or nothing)
