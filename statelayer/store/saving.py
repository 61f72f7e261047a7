"""A ledger as rows, and the plain way to write them: a statement for each table."""

from operator import attrgetter
from typing import NamedTuple

from sqlalchemy import bindparam, delete, select, update

from statelayer.model.decisions.change_set import ChangeSet
from statelayer.model.events import StoredEvent
from statelayer.store.database import Transaction
from statelayer.store.query import Query, Row, insert_into, same
from statelayer.store.schema import current, events, heads, outbox, receipts, roots, runs, steps

event_row = attrgetter(*(name for name in StoredEvent.__dataclass_fields__ if name != "_value"))
_ENDED_COLUMNS = len(runs.c)

DELETE_FACT = Query(delete(current).where(*same(current, "namespace", "path")))
_DELETE_UNFINISHED = Query(delete(outbox).where(*same(outbox, "namespace", "id")))
_DELETE_ENDED = Query(delete(runs).where(*same(runs, "namespace", "id")))
_WAITING = Query(select(outbox.c.namespace, outbox.c.id).where(*same(outbox, "wait_path")))
_WAKE = Query(
    update(outbox)
    .values(due_at=bindparam("now"))
    .where(outbox.c.namespace == bindparam("space"), outbox.c.id == bindparam("run"), outbox.c.wait_path.is_not(None))
)


class Rows(NamedTuple):
    """Everything but the heads, the events and the view. Each row starts with its namespace."""

    receipts: list[Row]
    roots: list[Row]
    unfinished: list[Row]
    ended: list[Row]
    revived: list[Row]
    steps: list[Row]

    @staticmethod
    def of(ledger: ChangeSet) -> "Rows":
        return Rows(
            [(key.namespace, key.actor, key.key, *receipt) for key, receipt in ledger.receipts.items()],
            [*ledger.stored_tallies()],
            [run for run in ledger.runs.values() if not run.has_ended],
            [run[:_ENDED_COLUMNS] for run in ledger.runs.values() if run.has_ended],
            [(namespace, id) for id, namespace in ledger.revived.items() if not ledger.runs[id].has_ended],
            [*ledger.steps],
        )


def fact_row(event: StoredEvent) -> Row:
    return event.namespace, event.path, event.version, event.value_json


async def save_plainly(transaction: Transaction, ledger: ChangeSet) -> bool:
    rows, facts = Rows.of(ledger), ledger.facts.values()
    statements: list[tuple[Query, list[Row]]] = [
        (insert_into(heads, True), [(space, new, *ledger.heads[space]) for space, new in ledger.revisions.items()]),
        (insert_into(events), [event_row(event) for event in ledger.events]),
        (insert_into(current, True), [fact_row(event) for event in facts if event.op != "delete"]),
        (DELETE_FACT, [(event.namespace, event.path) for event in facts if event.op == "delete"]),
        (insert_into(receipts), rows.receipts),
        (insert_into(roots, True), rows.roots),
        (insert_into(outbox, True), rows.unfinished),
        (_DELETE_UNFINISHED, [run[:2] for run in rows.ended]),
        (insert_into(runs, True), rows.ended),
        (_DELETE_ENDED, rows.revived),
        (insert_into(steps), rows.steps),
    ]
    for query, batch in statements:
        if batch:
            await transaction.execute_each(query, batch)
    waiting = await transaction.fetch_each(_WAITING, ["wait_path"], [(path,) for path in ledger.awaited_paths()])
    if waiting:
        await transaction.execute_each(_WAKE, [(ledger.now, *run) for run in sorted(map(tuple, waiting))])
    return bool(waiting)
