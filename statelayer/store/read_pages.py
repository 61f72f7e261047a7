"""Reads the pages in which long lists of reads are stored. `model/read_lists.py` explains them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from sqlalchemy import select

from statelayer.model.events import StoredEvent
from statelayer.model.read_lists import ReadList, ReadPage, is_reference, parse_read_list, run_of_reference
from statelayer.model.runs import RunRecord
from statelayer.store.database import Reader
from statelayer.store.query import Query, same
from statelayer.store.schema import read_pages

RunKey = tuple[str, str]
_OF_RUN = Query(select(read_pages).where(*same(read_pages, "namespace", "run_id")), is_lenient=True)


async def of_runs(reader: Reader, runs: Collection[RunKey]) -> Mapping[RunKey, Sequence[ReadPage]]:
    """Returns the pages, in order, of the runs with these namespaces and ids."""
    pages: defaultdict[RunKey, list[ReadPage]] = defaultdict(list)
    rows = await reader.fetch_each(_OF_RUN, ["namespace", "run_id"], runs)
    # A damaged page is left out, so the events that refer to it no longer have their hashes.
    for page in sorted(ReadPage(*row) for row in rows if type(row[2]) is int and type(row[3]) is str):
        pages[page[:2]].append(page)
    return pages


async def list_of(reader: Reader, run: RunRecord) -> ReadList:
    """Returns all that the run had read as of its last commit."""
    pages = (await of_runs(reader, [run[:2]]))[run[:2]] if is_reference(run.reads) else ()
    return parse_read_list(run.namespace, run.id, run.reads, pages)


async def fill_in(reader: Reader, events: Iterable[StoredEvent]) -> None:
    """Gives each event that was stored with a reference its whole list. No event may be used before this."""
    if referring := [event for event in events if is_reference(event.reads_json)]:
        pages = await referred_to(reader, referring)
        for event in referring:
            complete(event, pages)


async def referred_to(reader: Reader, events: Iterable[StoredEvent]) -> Mapping[RunKey, Sequence[ReadPage]]:
    return await of_runs(reader, {run for event in events if (run := run_of_reference(event.reads_json))})


def complete(event: StoredEvent, pages: Mapping[RunKey, Sequence[ReadPage]]) -> None:
    if run := run_of_reference(event.reads_json):
        whole = parse_read_list(*run, event.reads_json, pages[run]).json
        event.reads_reference, event.reads_json = event.reads_json, whole
