"""The `runs` command, with its subcommands `list`, `show`, `resume`, `cancel` and `retry`."""

from collections.abc import Iterator
from functools import partial
from typing import Any, get_args

import click

from statelayer.errors import Forbidden, NotFound
from statelayer.model.replies import Run, RunStatus, RunStep
from statelayer.state import State
from statelayer_cli.lists import Columns, ListByDefault, paging_options, show_list
from statelayer_cli.options import NAMESPACE, async_command, connected, with_state
from statelayer_cli.output import as_json, print_reply, short_json, wants_json
from statelayer_cli.values import CommandWithValue, read_value

_COLUMNS: Columns[Run] = {
    "RUN": lambda run: run.id,
    "STATUS": lambda run: run.status,
    "SUBSCRIPTION": lambda run: run.subscription_id,
    "NAMESPACE": lambda run: run.namespace,
    "ATTEMPT": lambda run: run.attempt,
    "CREATED": lambda run: run.to_dict()["createdAt"],
    "NOTE": lambda run: (
        short_json(run.prompt) if run.status == "needs_input" else run.error.code if run.error else run.reason
    ),
}


@click.group(cls=ListByDefault)
def runs() -> None:
    """List runs, or show, resume, cancel or retry one."""


@runs.command("list")
@click.option(
    "--status", type=click.Choice(get_args(RunStatus)), metavar="STATUS", help="Such as failed or needs_input."
)
@click.option("--namespace", type=NAMESPACE)
@click.option("--subscription", "--subscription-id", "subscription_id", metavar="ID")
@click.option("--event", "--event-id", "event_id", metavar="ID", help="Only the runs that this event fired.")
@click.option("--order", type=click.Choice(["asc", "desc"]), default="asc", help="desc puts the newest first.")
@paging_options
@with_state("existing")
async def list_runs(state: State, limit: int | None, cursor: str | None, **filters: Any) -> None:
    """List runs, oldest first."""
    await show_list(partial(state.runs, **filters), _COLUMNS, limit, cursor)


@runs.command()
@click.argument("run_id")
@with_state("existing")
async def show(state: State, run_id: str) -> None:
    """Print one run and its steps."""
    if (run := await state.run(run_id)) is None:
        raise NotFound(f"There is no run {run_id}. `statelayer runs` lists them.")
    try:
        steps = [] if wants_json() else await state.run_steps(run_id)
    except Forbidden:
        steps = []  # Only a key that may resume the run may see its steps.
    print_reply(run, _run_lines(run, steps))


def _run_lines(run: Run, steps: list[RunStep]) -> Iterator[str]:
    for name, value in run.to_dict().items():
        if value is not None and value != []:
            yield f"{name:20} {value if isinstance(value, str) else as_json(value)}"
    for number, step in enumerate(steps, 1):
        yield f"{f'step {number}':20} {step.kind} {step.name}: {step.status} {short_json(step.value)}"


@runs.command(cls=CommandWithValue)
@click.argument("run_id")
@click.argument("value", default="null")
@async_command
async def resume(run_id: str, value: str) -> None:
    """Answer a run that needs input.

    VALUE is JSON, @file, or - for standard input.
    """
    answer = read_value(value)
    async with connected("create") as state:
        _show_status(await state.resume(run_id, answer))


@runs.command()
@click.argument("run_id")
@with_state("create")
async def cancel(state: State, run_id: str) -> None:
    """Stop a run. It writes nothing more."""
    _show_status(await state.cancel(run_id))


@runs.command()
@click.argument("run_id")
@with_state("create")
async def retry(state: State, run_id: str) -> None:
    """Run an ended run again, from its last finished step."""
    _show_status(await state.retry(run_id))


def _show_status(run: Run) -> None:
    print_reply(run, f"Run {run.id} of {run.subscription_id} is {run.status}.")
