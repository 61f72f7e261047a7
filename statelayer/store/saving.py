"""Writes a plan's rows with one statement for each table change. SQLite and Citus commit this way."""

from statelayer.model.decisions.rows import Rows
from statelayer.store.changes import Delete, Wake, table_changes
from statelayer.store.database import Transaction
from statelayer.store.query import delete_from, insert_with
from statelayer.store.waking import wake_one_by_one


async def save_table_by_table(transaction: Transaction, rows: Rows) -> bool:
    """Returns whether any waiting run was woken. The rows' namespaces must be locked."""
    woke_runs = False
    for change, chosen in table_changes(rows):
        if isinstance(change, Wake):
            woke_runs = await wake_one_by_one(transaction, chosen)
            continue
        table, columns = change.table, change.columns
        query = delete_from(table) if isinstance(change, Delete) else insert_with(table, change.on_conflict)
        by_name = [dict(zip(columns, values, strict=True)) for values in map(change.values_of, chosen)]
        await transaction.execute_each(query, by_name)
    return woke_runs
