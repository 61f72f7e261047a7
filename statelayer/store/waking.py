"""Makes due the parked runs that a commit's events and endings concern. Their namespaces need not be locked."""

from collections.abc import Collection, Iterable

from sqlalchemy import bindparam, case, literal_column, select, update

from statelayer.model.decisions.rows import WakeUp
from statelayer.model.runs import RunRecord
from statelayer.store.database import Reader, Transaction
from statelayer.store.query import Query, same
from statelayer.store.schema import Name, Time, outbox, waits

_WAITING = Query(
    select(waits.c.namespace, waits.c.run_id).where(
        *same(waits, "prefix"), bindparam("path", type_=Name).like(waits.c.shape)
    )
)
_OF_RUN = Query(select(waits.c.run_id, waits.c.prefix).where(*same(waits, "namespace", "run_id")))
_BY_PREFIX = Query(select(waits.c.prefix).where(*same(waits, "prefix")).distinct())
_now = bindparam("now", type_=Time)
# The run is not locked between the two statements, so it may have stopped waiting. One that is due keeps its place.
_MAKE_DUE = Query(
    update(outbox)
    .values(due_at=case((outbox.c.due_at < _now, outbox.c.due_at), else_=_now))
    .where(
        outbox.c.namespace == bindparam("space"),
        outbox.c.id == bindparam("run"),
        outbox.c.wait_count > literal_column("0"),
    )
)


async def prefixes_awaited_by(reader: Reader, runs: Iterable[RunRecord]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    keys = [run[:2] for run in runs if run.wait_count]
    for run_id, prefix in await reader.fetch_each(_OF_RUN, ["namespace", "run_id"], keys):
        found.setdefault(run_id, []).append(prefix)
    return found


async def wake_one_by_one(transaction: Transaction, wake_ups: Collection[WakeUp]) -> bool:
    """Returns whether any run was waiting. Each is updated by its key, so Citus touches only the shards that hold one.

    Citus asks every shard once for all the prefixes, and once more only for each wake-up whose prefix has a wait.
    """
    asked = {(it.prefix,) for it in wake_ups}
    awaited = {prefix for (prefix,) in await transaction.fetch_each(_BY_PREFIX, ["prefix"], asked)}
    keys = [(it.prefix, it.path) for it in wake_ups if it.prefix in awaited]
    found = sorted(set(map(tuple, await transaction.fetch_each(_WAITING, ["prefix", "path"], keys))))
    now = next(iter(wake_ups)).due_at
    await transaction.execute_each(_MAKE_DUE, [{"now": now, "space": space, "run": run} for space, run in found])
    return bool(found)


def waking_statement(wake_ups: str, other_runs: str) -> str:
    """Returns one PostgreSQL statement that does the same, and has a row if it woke any run.

    `wake_ups` is a FROM clause. `other_runs` holds conditions that leave out the runs which the commit itself writes.
    The scalar subquery keeps this an index lookup for each wake-up.
    """
    waiting = "SELECT run_id FROM state_waits w WHERE w.prefix = k.prefix AND k.path LIKE w.shape"
    ids = f"ARRAY(SELECT unnest(ARRAY({waiting})) FROM (SELECT * FROM {wake_ups}) k)"
    return (
        f"UPDATE state_outbox SET due_at = least(due_at, (SELECT due_at FROM {wake_ups} LIMIT 1)) "
        f"WHERE id = ANY ({ids}) AND wait_count > 0{other_runs} RETURNING 1"
    )
