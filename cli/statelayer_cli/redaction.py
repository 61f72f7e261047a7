"""The commands `redact` and `erase`."""

from collections.abc import Iterator, Sequence

import click

from statelayer.model.decisions.redactions import erasures_of
from statelayer.model.events import Event
from statelayer.model.patterns import parse_path_or_pattern
from statelayer.model.replies import Erased, Redaction, Run
from statelayer.state import State
from statelayer_cli.options import COUNT, PATH, Parsed, with_state
from statelayer_cli.output import counted, is_on_terminal, print_notice, print_reply, value_of

_PATH_OR_PATTERN = Parsed("path", lambda text: it if isinstance(it := parse_path_or_pattern(text), str) else it.text)
_reason = click.option("--reason", required=True, help="Kept in the log, so it must not repeat the value.")
_dry_run = click.option("--dry-run", is_flag=True, help="Only list what would be erased, and what may hold copies.")
_yes = click.option("--yes", "-y", is_flag=True, help="On a terminal, do not ask first.")


@click.command()
@click.argument("path", type=_PATH_OR_PATTERN, metavar="PATH_OR_PATTERN")
@_reason
@click.option("--version", type=COUNT, metavar="N", help="With a path: only that version. [all]")
@_dry_run
@click.option("--derived", multiple=True, metavar="ID", help="Also erase this later event. It may be repeated.")
@_yes
@with_state("create")
async def redact(
    state: State, path: str, reason: str, version: int | None, dry_run: bool, derived: Sequence[str], yes: bool
) -> None:
    """Erase values for good. The chain and the seals still check.

    It erases the records of the runs that held them too, and lists the later events that may hold copies. Those are
    erased only if --derived names them. If it is interrupted, run it again.
    """
    if not dry_run and not yes and is_on_terminal():
        plan = await state.redact(path, reason=reason, version=version, derived=derived, dry_run=True)
        _confirm(plan, _redaction_lines(path, plan))
    result = await state.redact(path, reason=reason, version=version, derived=derived, dry_run=dry_run)
    print_reply(result, _redaction_lines(path, result))


@click.command()
@click.argument("paths", type=PATH, nargs=-1, required=True, metavar="PATH...")
@_reason
@_dry_run
@_yes
@with_state("create")
async def erase(state: State, paths: Sequence[str], reason: str, dry_run: bool, yes: bool) -> None:
    """Redact every version of these facts, and delete them."""
    if not dry_run and not yes and is_on_terminal():
        plan = await state.erase(paths, reason=reason, dry_run=True)
        _confirm(plan.redaction, _erasure_lines(plan))
    erased = await state.erase(paths, reason=reason, dry_run=dry_run)
    print_reply(erased.to_dict(), _erasure_lines(erased))


def _confirm(plan: Redaction, lines: Iterator[str]) -> None:
    """It asks even if the plan is empty, since a matching value may be written at any moment."""
    for line in lines:
        print_notice(line)
    what = f"{counted(len(plan.events), 'version')} and the records of {counted(len(plan.runs), 'run')}"
    click.confirm(f"Erase {what}? This cannot be undone.", abort=True, err=True)


def _redaction_lines(target: str, result: Redaction) -> Iterator[str]:
    yield f"{target}: {counted(len(result.events), 'version')} {_erased(result)}."
    yield from _lists(result, "To erase one as well, add --derived ID to this command.")


def _erasure_lines(erased: Erased) -> Iterator[str]:
    result = erased.redaction
    yield f"{counted(erased, 'path')} {_erased(result)} and deleted, with {counted(len(result.events), 'version')}."
    yield from _lists(result, "To erase one as well, run: statelayer redact PATH --version N --reason TEXT")


def _erased(result: Redaction) -> str:
    return "would be erased" if result.dry_run else "erased"


def _lists(result: Redaction, how_to_choose: str) -> Iterator[str]:
    yield from _version_lines(result.events)
    if result.runs:
        yield f"The records of {counted(len(result.runs), 'run')} {'would be' if result.dry_run else 'were'} erased:"
        yield from map(_run_line, result.runs)
    if result.derived:
        yield "These later events may hold copies:"
        yield from (f"  {it.path} v{it.version}  {it.id}  {value_of(it, 60)}" for it in result.derived)
        yield how_to_choose
    if result.derived_runs:
        yield "The records of these runs may hold copies, and are erased with the events that they held:"
        yield from map(_run_line, result.derived_runs)
    if result.archived:
        yield f"Not searched: {counted(result.archived, 'archived namespace')}. Restore, and then redact again."
    if others := max(result.unsearched - result.archived, 0):
        yield f"Copies were not looked for in {counted(others, 'archived namespace')} outside the pattern."
    if result.archive_files:
        yield "These archives were restored, but their files may still hold copies:"
        yield from (f"  {file}" for file in result.archive_files)


def _version_lines(events: Sequence[Event]) -> Iterator[str]:
    """Gives one line for each path, in which consecutive versions are a range."""
    ranges: dict[str, list[str]] = {}
    for path, first, last in erasures_of(events):
        ranges.setdefault(path, []).append(f"v{first}" if first == last else f"v{first} to v{last}")
    return (f"  {path} {', '.join(versions)}" for path, versions in ranges.items())


def _run_line(run: Run) -> str:
    return f"  {run.id}  {run.subscription_id} in {run.namespace}, {run.status}"
