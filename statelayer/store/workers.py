"""Stores workers' heartbeats. One row extends all of a worker's leases, so renewing them waits for no run's lock."""

from typing import NamedTuple

from sqlalchemy import bindparam, delete, or_, select

from statelayer.store.database import Database, Reader
from statelayer.store.query import Query, insert_into, same
from statelayer.store.schema import workers


class Heartbeat(NamedTuple):
    id: str
    host: str
    pid: int
    started_at: int
    alive_until: int
    leases: str
    """A JSON list of the hashes of its lease tokens."""
    code: str | None = None
    """A JSON object of the version of each of its handlers, under keys such as `workflows/accept`."""


_ALIVE = Query(select(workers).where(workers.c.alive_until > bindparam("now")).order_by(workers.c.id))
_LEAVE = Query(delete(workers).where(or_(*same(workers, "id"), workers.c.alive_until < bindparam("now"))))


async def beat(database: Database, heartbeat: Heartbeat) -> None:
    await database.execute(insert_into(workers, or_update=True), heartbeat._asdict())


async def leave(database: Database, id: str, now: int) -> None:
    """Deletes the worker's row, and those of workers whose heartbeat has expired."""
    await database.execute(_LEAVE, {"id": id, "now": now})


async def alive(reader: Reader, now: int) -> list[Heartbeat]:
    return [Heartbeat(*row) for row in await reader.fetch(_ALIVE, now=now)]
