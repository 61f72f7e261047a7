"""The command `prune`."""

import click

from statelayer.state import State
from statelayer_cli.options import DURATION, with_state
from statelayer_cli.output import counted, print_reply
from statelayer_cli.progress import progress


@click.command()
@click.option(
    "--before", required=True, type=DURATION, metavar="AGE", help="Completed at least this long ago, as in 30d."
)
@click.option("--dry-run", is_flag=True, help="Only count the runs.")
@with_state("existing")
async def prune(state: State, before: str, dry_run: bool) -> None:
    """Drop the steps, input and result of old completed runs.

    The runs stay, and so does every event. If it is interrupted, run it again.
    """
    with progress("runs") as reached:
        result = await state.prune(before=before, dry_run=dry_run, on_progress=reached)
    print_reply(result, f"{counted(result.runs, 'run')} {'would be pruned' if dry_run else 'pruned'}.")
