"""The `status` command, which shows how writes, runs, workers and projections are doing."""

from typing import Any

import click

from statelayer.model.replies import LiveWorker, RunCounts
from statelayer.state import State
from statelayer_cli.lists import Columns, Table
from statelayer_cli.options import with_state
from statelayer_cli.output import as_json, counted, duration, print_line, print_raw, wants_json
from statelayer_cli.projections import PROJECTION_COLUMNS

_RUN_COLUMNS: Columns[RunCounts] = {
    "SUBSCRIPTION": lambda counts: counts.subscription_id,
    "PENDING": lambda counts: counts.pending,
    "RUNNING": lambda counts: counts.running,
    "WAITING": lambda counts: counts.waiting,
    "NEEDS INPUT": lambda counts: counts.needs_input,
    "FAILED": lambda counts: counts.failed,
    "EXHAUSTED": lambda counts: counts.exhausted,
    "SUPPRESSED": lambda counts: counts.suppressed,
    "OLDEST PENDING": lambda counts: duration(age) if (age := counts.oldest_pending_seconds) else None,
}
_WORKER_COLUMNS: Columns[LiveWorker] = {
    "WORKER": lambda worker: worker.id,
    "HOST": lambda worker: worker.host,
    "PID": lambda worker: worker.pid,
    "SINCE": lambda worker: worker.to_dict()["startedAt"],
    "RUNNING": lambda worker: worker.running,
}


@click.command()
@with_state("existing")
async def status(state: State) -> None:
    """Show recent writes, the backlog of runs, workers, and projections' lag and errors.

    Failed, exhausted and suppressed runs are those that ended in the last day, apart from debounced ones. OLDEST
    PENDING is how long a run has been due without starting. Nothing is due while its subscription is paused.
    """
    found = await state.status()
    if wants_json():
        return print_raw(as_json(found))
    span = duration((found.at - found.writes_since).total_seconds())
    print_line(f"{counted(sum(found.writes), 'write')} in the last {span}; {counted(len(found.workers), 'worker')}.")
    if found.unsealed_seconds is not None:
        age = found.unsealed_seconds
        print_line(f"The events of the last {duration(age)} are not sealed yet." if age else "Every event is sealed.")
    _show_table(_RUN_COLUMNS, found.subscriptions)
    _show_table(_WORKER_COLUMNS, found.workers)
    return _show_table(PROJECTION_COLUMNS, found.projections)


def _show_table(columns: Columns[Any], rows: list[Any]) -> None:
    if rows:
        print_line()
        Table(columns).add(rows)
