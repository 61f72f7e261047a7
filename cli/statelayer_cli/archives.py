"""The commands that move namespaces to files and back: `archive` and `restore`."""

from collections import Counter
from collections.abc import Callable

import click

from statelayer.model.replies import Archiving, Page
from statelayer.state import State
from statelayer.store.archive_files import parse_location
from statelayer_cli.lists import Columns, JsonList, Table, pages
from statelayer_cli.options import DURATION, NAMESPACE, PATTERN, Parsed, with_state
from statelayer_cli.output import counted, print_line, print_reply, wants_json
from statelayer_cli.progress import progress

# A page is one request to a server, and nothing of it is printed until all of it is done.
_NAMESPACES_PER_PAGE = 100
_COLUMNS: Columns[Archiving] = {
    "NAMESPACE": lambda it: it.namespace,
    "EVENTS": lambda it: it.events,
    "OUTCOME": lambda it: (
        f"left: {it.reason}" if it.reason else f"archived to {it.file}" if it.archived else "would go"
    ),
}
# A relative path is made absolute here, since a server would look for it in a working directory of its own.
_LOCATION = Parsed("location", lambda text: parse_location(text, "It"))


@click.command()
@click.argument("pattern", type=PATTERN)
@click.option("--idle", required=True, type=DURATION, help="Not written for that long, such as 365d.")
@click.option("--to", required=True, type=_LOCATION, metavar="FOLDER_OR_URL", help="A folder, or s3://bucket/prefix.")
@click.option("--dry-run", is_flag=True, help="List what would be archived or left, and move nothing.")
@with_state("existing")
async def archive(state: State, pattern: str, idle: str, to: str, dry_run: bool) -> None:
    """Move idle namespaces out of the database, each to a compressed file.

    PATTERN matches whole namespaces, as '/tasks/*' does. One that is still needed is left, with the reason. If the
    command is interrupted, run it again. Through a server, the folder is on the server's machine.
    """
    listing, totals = JsonList() if wants_json() else Table(_COLUMNS), Counter[str]()
    with progress("events") as reached:

        async def fetch(limit: int, cursor: str | None) -> Page[Archiving]:
            on_progress, limit = _counting_from(totals["events"], reached), min(limit, _NAMESPACES_PER_PAGE)
            return await state.archive(
                pattern, idle=idle, to=to, dry_run=dry_run, limit=limit, cursor=cursor, on_progress=on_progress
            )

        async for page in pages(fetch):
            listing.add(page)
            gone = [it.events for it in page if not it.reason]
            totals.update(namespaces=len(gone), events=sum(gone), left=len(page) - len(gone))
            reached(totals["events"])
    if isinstance(listing, JsonList):
        return listing.end(next=None, **totals, dryRun=dry_run)
    return print_line(_summary(totals, dry_run) if totals.total() else f"Nothing to archive: none is idle for {idle}.")


def _counting_from(start: int, reached: Callable[[int], None]) -> Callable[[int], None]:
    return lambda count: reached(start + count)


def _summary(totals: Counter[str], dry_run: bool) -> str:
    moved = f"{counted(totals['namespaces'], 'namespace')} with {counted(totals['events'], 'event')}"
    if dry_run:
        return f"This was a dry run. It would archive {moved}, and leave {totals['left']:,}."
    return f"Archived {moved}, and left {totals['left']:,}."


@click.command()
@click.argument("namespace", type=NAMESPACE)
@click.option("--from", "file", type=_LOCATION, metavar="FILE", help="Its archive's path or URL, if that has moved.")
@with_state("existing")
async def restore(state: State, namespace: str, file: str | None) -> None:
    """Bring an archived namespace back, whole.

    Its file stays where it is. If the command is interrupted, run it again.
    """
    with progress("events") as reached:
        restored = await state.restore(namespace, file=file, on_progress=reached)
    print_reply(restored, f"{namespace} is back, with {counted(restored.events, 'event')} from {restored.file}.")
