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
from statelayer_cli.output import as_json, print_notice, print_reply, short_json, wants_json
from statelayer_cli.runs_check import check
from statelayer_cli.values import CommandWithValue, read_value

_COLUMNS: Columns[Run] = {
    "RUN": lambda run: run.id,
    "STATUS": lambda run: run.status,
    "SUBSCRIPTION": lambda run: run.subscription_id,
    "NAMESPACE": lambda run: run.namespace,
    "ATTEMPT": lambda run: run.attempt,
    "CREATED": lambda run: run.to_dict()["createdAt"],
    "QUESTION": lambda run: run.question_id,
    "NOTE": lambda run: "pruned" if run.pruned else _note(run),
}
_idempotency_key = click.option("--idempotency-key", metavar="KEY", help="The same command again does nothing more.")


@click.group(cls=ListByDefault)
def runs() -> None:
    """List or check runs, or show, resume, cancel or retry one."""


runs.add_command(check)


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


def _note(run: Run) -> str | None:
    return short_json(run.prompt) if run.status == "needs_input" else run.error.code if run.error else run.reason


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
        if value is not None and value != [] and name != "pruned":
            yield f"{name:20} {value if isinstance(value, str) else as_json(value)}"
    if run.pruned:
        yield f"{'pruned':20} Its steps and its result are no longer kept."
    for number, step in enumerate(steps, 1):
        yield f"{f'step {number}':20} {step.kind} {step.name}: {step.status} {short_json(step.value)}"


@runs.command(cls=CommandWithValue)
@click.argument("run_id")
@click.argument("value", default="null")
@click.option("--question", "--question-id", "question_id", metavar="ID", help="Answer only this question.")
@_idempotency_key
@async_command
async def resume(run_id: str, value: str, **options: str | None) -> None:
    """Answer a run that needs input.

    VALUE is JSON, @file, or - for standard input.

    `runs list` and `runs show` print the question's id. Without --question, this answers whichever question is open.
    """
    answer = read_value(value)
    async with connected("create") as state:
        _show_status(await state.resume(run_id, answer, **options))


@runs.command()
@click.argument("run_id")
@_idempotency_key
@with_state("create")
async def cancel(state: State, run_id: str, idempotency_key: str | None) -> None:
    """Stop a run. It writes nothing more."""
    _show_status(await state.cancel(run_id, idempotency_key=idempotency_key))


@runs.command()
@click.argument("run_id")
@_idempotency_key
@with_state("create")
async def retry(state: State, run_id: str, idempotency_key: str | None) -> None:
    """Run an ended run again, from its last finished step."""
    _show_status(await state.retry(run_id, idempotency_key=idempotency_key))


def _show_status(run: Run) -> None:
    print_reply(run, f"Run {run.id} of {run.subscription_id} is {run.status}.")
    for warning in () if wants_json() else run.warnings:
        print_notice(f"Warning: {warning['message']} ({warning['code']})")
