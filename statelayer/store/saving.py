"""Writes a plan's rows with one statement for each table change. SQLite and Citus commit this way."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from sqlalchemy import bindparam, select, update

from statelayer.model.decisions.rows import Rows
from statelayer.store.changes import Delete, Update, Upsert, table_changes
from statelayer.store.database import Transaction
from statelayer.store.query import Query, delete_from, insert_into, same


async def save_table_by_table(transaction: Transaction, rows: Rows) -> bool:
    """Returns whether any waiting run was woken. The rows' namespaces must be locked."""
    updated = False
    for change, chosen in table_changes(rows):
        columns = change.columns
        by_name = [dict(zip(columns, values, strict=True)) for values in map(change.values_of, chosen)]
        if isinstance(change, Update):
            updated |= await _update(transaction, change, by_name)
        elif isinstance(change, Delete):
            await transaction.execute_each(delete_from(change.table), by_name)
        else:
            await transaction.execute_each(insert_into(change.table, or_update=isinstance(change, Upsert)), by_name)
    return updated


async def _update(transaction: Transaction, change: Update, rows: Sequence[dict[str, Any]]) -> bool:
    """Finds the rows first and then updates each by its key, so that Citus touches only the shards that hold one."""
    find, update_one = _update_queries(change)
    found = await transaction.fetch_each(find, [change.where], [(row[change.where],) for row in rows])
    key = change.table.primary_key.columns.keys()
    new = {"new": rows[0][change.sets]}
    updates = [
        {f"old_{name}": it for name, it in zip(key, row, strict=True)} | new for row in sorted(map(tuple, found))
    ]
    await transaction.execute_each(update_one, updates)
    return bool(found)


@cache
def _update_queries(change: Update) -> tuple[Query, Query]:
    table, key = change.table, change.table.primary_key.columns
    is_the_row = [column == bindparam(f"old_{column.name}") for column in key]
    # The row is not locked between the two statements, so it may have stopped matching anything.
    still_matches = table.c[change.where].is_not(None)
    return (
        Query(select(*key).where(*same(table, change.where))),
        Query(update(table).values({change.sets: bindparam("new")}).where(*is_the_row, still_matches)),
    )
