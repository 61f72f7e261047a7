"""The command `runs check`, which tries an app's code against the records of unfinished runs."""

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from statelayer.connecting import connect
from statelayer_cli.options import async_command, database_url
from statelayer_cli.output import counted, print_reply
from statelayer_cli.process import load_app

if TYPE_CHECKING:
    from statelayer_workers.record_check import RecordCheck


@click.command()
@click.option("--app", metavar="MODULE:NAME", required=True, help="The statelayer.App that is to be deployed.")
@async_command
async def check(app: str) -> None:
    """Replay unfinished runs against new code.

    It calls no step and writes nothing. It lists the runs whose records the code would not fit, and then exits with 1.
    """
    from statelayer_workers import check_runs

    loaded = load_app(app)
    assert loaded is not None
    async with connect(database_url(), schema="existing") as state:
        found = await check_runs(state, loaded)
    print_reply(found, _lines(found))
    if found.misfits:
        click.get_current_context().exit(1)


def _lines(found: "RecordCheck") -> Iterator[str]:
    for note in found.misfits:
        yield f"{note.run_id} of {note.subscription_id} in {note.namespace} does not fit. {note.message}"
    reasons = Counter(note.message for note in found.unchecked)
    yield from (f"Not checked: {counted(count, 'run')}. {reason}" for reason, count in reasons.items())
    yield f"Of {counted(found.fitting + len(found.misfits), 'run')} checked, {len(found.misfits)} would not fit."
