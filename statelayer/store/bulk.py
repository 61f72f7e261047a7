"""Reads and writes whole tables, for export and import."""

from collections.abc import AsyncIterator, Sequence
from functools import cache
from typing import Any

from sqlalchemy import Boolean, Table, bindparam, literal_column, select, tuple_

from statelayer.errors import InvalidState
from statelayer.model.decisions.change_set import LOWEST_REVISION
from statelayer.model.decisions.rows import Rows
from statelayer.model.decisions.waits import like_pattern
from statelayer.model.events import StoredEvent
from statelayer.model.names import camel
from statelayer.store import meta
from statelayer.store.database import Reader, Transaction
from statelayer.store.query import Limit, Query, insert_into
from statelayer.store.saving import save_table_by_table
from statelayer.store.schema import events, feed, heads, keys, outbox, read_pages, receipts, roots, runs, steps, waits

# For each type of line in an export other than events: its table, and how many of its rows to read at a time.
_TABLES: dict[str, tuple[Table, int]] = {
    "head": (heads, 2000),
    "receipt": (receipts, 2000),
    "root": (roots, 2000),
    "unfinishedRun": (outbox, 100),
    "run": (runs, 100),
    "step": (steps, 100),
    "wait": (waits, 2000),
    "readPage": (read_pages, 100),
    "key": (keys, 100),
    "feed": (feed, 200),
}
ROW_TYPES = tuple(type for type, (table, _) in _TABLES.items() if table is not feed)
"""The types of line that are copied as they are. `operations/feed_transfer.py` looks after those of the feed."""
_ANY_EVENT = Query(select(events.c.seq).order_by(events.c.namespace, events.c.seq).limit(1))


async def has_events(reader: Reader) -> bool:
    return bool(await reader.fetch(_ANY_EVENT))


async def pages_of(reader: Reader, type: str) -> AsyncIterator[list[dict[str, Any]]]:
    table, limit = _TABLES[type]
    rows = await reader.fetch(_page(table, resumed=False), limit=limit)
    while rows:
        yield [
            {key: bool(value) if is_flag else value for (key, is_flag), value in zip(_fields(table), row, strict=True)}
            for row in rows
        ]
        last = dict(zip(table.c.keys(), rows[-1], strict=True))
        rows = await reader.fetch(_page(table, resumed=True), **last, limit=limit)


@cache
def _page(table: Table, resumed: bool) -> Query:
    key = list(table.primary_key)
    after = [tuple_(*key) > tuple_(*(bindparam(column.name, type_=column.type) for column in key))]
    # No key is empty. A row with an empty one is only there to stop the export of an older process.
    first = [] if table is feed else [key[0] > literal_column("''")]
    return Query(select(table).where(*(after if resumed else first)).order_by(*key).limit(Limit))


@cache
def _fields(table: Table) -> list[tuple[str, bool]]:
    return [(camel(column.name), isinstance(column.type, Boolean)) for column in table.c]


async def add_rows(transaction: Transaction, type: str, rows: Sequence[dict[str, Any]]) -> None:
    """Adds rows or replaces them, because a database with no events may still have keys and empty heads.

    A column that an export of an earlier format lacks is null. Its revisions are raised, or an upgraded SQLite database
    would take them for an old process's.
    """
    table, _ = _TABLES[type]
    if table is read_pages and await meta.may_have_old_readers(transaction):
        raise InvalidState(
            "A process of release 0.1 would misread this export. Stop any, and run `statelayer migrate --finish` first."
        )
    if table is heads:
        rows = [{**row, "revision": row["revision"] and row["revision"] | LOWEST_REVISION} for row in rows]
    if table is outbox:
        rows = [{"waitCount": int(bool(row.get("waitPath"))), **row} for row in rows]
        await add_rows(transaction, "wait", [_wait_of_format_1(row) for row in rows if row.get("waitPath")])
    keys = {column.name: camel(column.name) for column in table.c}
    by_column = [{column: row.get(key) for column, key in keys.items()} for row in rows]
    await transaction.execute_each(insert_into(table, or_update=table is not feed), by_column)


def _wait_of_format_1(run: dict[str, Any]) -> dict[str, Any]:
    """In format 1, a run's own line names the one path that it waits for."""
    path = run["waitPath"]
    return {"namespace": run["namespace"], "runId": run["id"], "number": 0, "prefix": path, "shape": like_pattern(path)}


async def add_events(transaction: Transaction, added: Sequence[StoredEvent]) -> None:
    """Adds the events to the log, and brings the view up to date with them. They must be in order."""
    latest = {event.path: event for event in added}
    await save_table_by_table(transaction, Rows({StoredEvent: dict(enumerate(added))}, {StoredEvent: latest}))
