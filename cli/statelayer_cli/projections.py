"""The `projections` command, with its subcommands `list`, `reset` and `delete`."""

import click

from statelayer.model.replies import Projection
from statelayer.state import State
from statelayer_cli.lists import Columns, ListByDefault, paging_options, show_list
from statelayer_cli.options import with_state
from statelayer_cli.output import duration, print_reply

PROJECTION_COLUMNS: Columns[Projection] = {
    "PROJECTION": lambda projection: projection.id,
    "VERSION": lambda projection: projection.version,
    "POSITION": lambda projection: projection.position,
    "LAG": lambda projection: projection.lag,
    "BEHIND BY": lambda projection: duration(projection.lag_seconds) if projection.lag else None,
    "ERROR": lambda projection: projection.error and f"{projection.error.code}: {projection.error.message}",
}


@click.group(cls=ListByDefault)
def projections() -> None:
    """List projections, or reset or delete one."""


@projections.command("list")
@paging_options
@with_state("existing")
async def list_projections(state: State, limit: int | None, cursor: str | None) -> None:
    """List projections, each with its position, its lag in events and its error."""
    await show_list(state.projections, PROJECTION_COLUMNS, limit, cursor)


@projections.command()
@click.argument("id")
@with_state("existing")
async def reset(state: State, id: str) -> None:
    """Have a worker empty its tables and fill them again."""
    projection = await state.reset_projection(id)
    print_reply(projection, f"Projection {projection.id} is reset. A worker will rebuild it from the start.")


@projections.command()
@click.argument("id")
@with_state("existing")
async def delete(state: State, id: str) -> None:
    """Forget one that no worker has any more. Its tables stay.

    A worker that still has its code starts it again.
    """
    projection = await state.delete_projection(id)
    print_reply(projection, f"Projection {projection.id} is deleted. Its tables are as they were.")
