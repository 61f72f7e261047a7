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
_OF_RUN = Query(select(read_pages).where(*same(read_pages, "namespace", "run_id")))


async def of_runs(reader: Reader, runs: Collection[RunKey]) -> Mapping[RunKey, Sequence[ReadPage]]:
    """Returns the pages, in order, of the runs with these namespaces and ids."""
    pages: defaultdict[RunKey, list[ReadPage]] = defaultdict(list)
    for page in sorted(ReadPage(*row) for row in await reader.fetch_each(_OF_RUN, ["namespace", "run_id"], runs)):
        pages[page[:2]].append(page)
    return pages


async def list_of(reader: Reader, run: RunRecord) -> ReadList:
    """Returns all that the run had read as of its last commit."""
    pages = (await of_runs(reader, [run[:2]]))[run[:2]] if is_reference(run.reads) else ()
    return parse_read_list(run.namespace, run.id, run.reads, pages)


async def fill_in(reader: Reader, events: Iterable[StoredEvent]) -> None:
    """Gives each event that was stored with a reference its whole list. No event may be used before this."""
    referring = [(it, run) for it in events if it.reads_json and (run := run_of_reference(it.reads_json))]
    if referring:
        pages = await of_runs(reader, {run for _, run in referring})
        for event, run in referring:
            event.reads_reference = event.reads_json
            event.reads_json = parse_read_list(*run, event.reads_reference, pages[run]).json
