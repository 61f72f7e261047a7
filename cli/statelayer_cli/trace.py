"""The `trace` command, which shows which event led to which."""

import click

from statelayer.errors import NotFound
from statelayer.model.ids import parse_id
from statelayer.model.replies import Trace
from statelayer.state import State
from statelayer_cli.causation import as_mermaid, as_tree
from statelayer_cli.options import NAMESPACE, PATH, with_state
from statelayer_cli.output import as_json, print_archived_notice, print_raw, wants_json


@click.command()
@click.argument("subject", required=False, metavar="[TASK_ID|NAMESPACE|EVENT_ID|PATH]")
@click.option("--task", "--task-id", "task_id", metavar="ID", help="All events of /tasks/ID.")
@click.option("--namespace", type=NAMESPACE, help="All events of the namespace.")
@click.option("--event", "--event-id", "event_id", metavar="ID", help="One event.")
@click.option("--mermaid", is_flag=True, help="Print a Mermaid flowchart.")
@click.option("--format", type=click.Choice(["tree", "mermaid"]), hidden=True)
@with_state("existing")
async def trace(state: State, subject: str | None, mermaid: bool, format: str | None, **named: str | None) -> None:
    """Draw the causes and effects of a task, a namespace or an event.

    A path below a namespace stands for that fact's latest event.
    """
    given = [text for text in (subject, *named.values()) if text is not None]
    mermaid = mermaid or format == "mermaid"
    if len(given) != 1:
        raise click.UsageError("Give one task id, namespace or event id.")
    if mermaid and wants_json():
        raise click.UsageError("Give --mermaid or --json, not both.")
    found = await state.trace_causation(**(named if subject is None else await _resolve_subject(state, subject)))
    if not found.events:
        raise NotFound(f"There are no events for {given[0]}. `statelayer namespaces` lists what there is.")
    show_trace(found, mermaid)


async def _resolve_subject(state: State, subject: str) -> dict[str, str]:
    """Returns the argument of `trace_causation` that SUBJECT stands for.

    A task's id may also be a UUID, so a UUID counts as an event's id only if there is such an event.
    """
    if "/" not in subject:
        return {"event_id" if parse_id(subject) and await state.event(subject) else "task_id": subject}
    path = PATH.convert(subject, None, None)
    if path.count("/") == 2:
        return {"namespace": path}
    if fact := await state.read(path):
        return {"event_id": fact.id}
    raise NotFound(f"There is no fact at {path}. `statelayer history` shows the events of a deleted one.")


def show_trace(found: Trace, mermaid: bool = False) -> None:
    for line in [as_json(found)] if wants_json() else as_mermaid(found) if mermaid else as_tree(found):
        print_raw(line)
    print_archived_notice(found.archived)
