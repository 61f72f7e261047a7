"""Finds due and expired runs in the outbox.

It selects by state, never by a cursor that a late commit could be behind.
"""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import ARRAY, Text, all_, bindparam, func, select, text, update

from statelayer.model.queues import Queue
from statelayer.model.runs import RunRecord
from statelayer.store.database import Database, Reader
from statelayer.store.query import Limit, Query, same
from statelayer.store.runs import records
from statelayer.store.schema import outbox, runs

o = outbox.c


class Due(NamedTuple):
    namespace: str
    id: str
    seq: int


class Expired(NamedTuple):
    namespace: str
    id: str
    seq: int
    lease: str


# This skips through the index from one queue to the next, so its cost does not depend on how long they are.
_QUEUES = Query(
    text("""
        WITH RECURSIVE queues (queue) AS (
            SELECT min(queue) FROM state_outbox WHERE due_at IS NOT NULL
            UNION ALL
            SELECT (SELECT min(queue) FROM state_outbox WHERE due_at IS NOT NULL AND queue > queues.queue)
            FROM queues WHERE queue IS NOT NULL)
        SELECT queue, (SELECT min(due_at) FROM state_outbox o WHERE due_at IS NOT NULL AND o.queue = queues.queue)
        FROM queues WHERE queue IS NOT NULL
    """)
)
# Citus has no recursion across shards, so there every run with a time is read.
_SHARDED_QUEUES = Query(select(o.queue, func.min(o.due_at)).where(o.due_at.is_not(None)).group_by(o.queue))
_due = (
    select(o.namespace, o.id, o.seq)
    .where(*same(outbox, "queue"), o.due_at <= bindparam("now"))
    .order_by(o.due_at, o.id)
    .limit(Limit)
)
_DUE = Query(_due)
# Only PostgreSQL has arrays, and only there can one namespace be blocked while others are not.
_DUE_ELSEWHERE = Query(_due.where(o.namespace != all_(bindparam("blocked", type_=ARRAY(Text)))))
_EXPIRED = Query(select(o.namespace, o.id, o.seq, o.lease).where(o.lease_until <= bindparam("now")))
_RUNNING = Query(select(o.id).where(o.lease_until.is_not(None), *same(outbox, "subscription_id")))
_RUNNING_COUNTS = Query(
    select(o.subscription_id, func.count()).where(o.lease_until.is_not(None)).group_by(o.subscription_id)
)
_LEASE = Query(select(o.lease).where(*same(outbox, "namespace", "id")))
# All but one run of a lane are pending, so the index on status and seq gives those in the order of their events.
FRONT_OF_LANE = Query(select(outbox).where(*same(outbox, "namespace", "lane")).order_by(o.status, o.seq).limit(Limit))
_TO_RECALL = Query(select(runs).where(runs.c.recall_at <= bindparam("now")).order_by(runs.c.recall_at).limit(Limit))
_RECALL_AT = Query(
    update(runs)
    .values(recall_at=bindparam("next"))
    .where(runs.c.namespace == bindparam("space"), runs.c.id == bindparam("run"))
)


async def next_due(reader: Reader, now: int) -> tuple[dict[Queue, int], int | None]:
    """Returns each queue that has a due run with the earliest of its times, and when the next other queue is due."""
    rows = await reader.fetch(_SHARDED_QUEUES if reader.is_distributed else _QUEUES)
    later = min((due_at for _, due_at in rows if due_at > now), default=None)
    return {Queue.parse(queue): due_at for queue, due_at in rows if due_at <= now}, later


async def due(reader: Reader, queue: Queue, now: int, limit: int, blocked: Collection[str]) -> list[Due]:
    """Returns the queue's runs that have been due the longest, apart from those in the blocked namespaces."""
    query = _DUE_ELSEWHERE if blocked else _DUE
    return [Due(*row) for row in await reader.fetch(query, queue=str(queue), now=now, limit=limit, blocked=[*blocked])]


async def expired(reader: Reader, now: int) -> list[Expired]:
    """Returns the running runs whose stored lease has ended. Their worker's heartbeat may have extended it."""
    return [Expired(*row) for row in await reader.fetch(_EXPIRED, now=now)]


async def running(reader: Reader, subscription_id: str) -> set[str]:
    return {id for (id,) in await reader.fetch(_RUNNING, subscription_id=subscription_id)}


async def running_counts(reader: Reader) -> dict[str, int]:
    """Counts by subscription the runs that hold a lease."""
    return {row[0]: row[1] for row in await reader.fetch(_RUNNING_COUNTS)}


async def leases_on(reader: Reader, keys: Collection[tuple[str, str]]) -> set[str]:
    return {lease for (lease,) in await reader.fetch_each(_LEASE, ["namespace", "id"], keys)}


async def to_recall(reader: Reader, now: int, limit: int) -> list[RunRecord]:
    """Returns ended runs that have left work running in another system, which it is now time to cancel."""
    return records(await reader.fetch(_TO_RECALL, now=now, limit=limit))


async def recall_at(database: Database, run: RunRecord, time: int | None) -> None:
    await database.execute(_RECALL_AT, {"next": time, "space": run.namespace, "run": run.id})
