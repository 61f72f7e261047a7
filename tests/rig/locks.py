"""Another transaction on PostgreSQL, which holds a lock for as long as a test wants."""

from contextlib import asynccontextmanager

from statelayer.settings import Settings
from statelayer.store.postgres import locks
from statelayer.store.postgres.connections import connect
from statelayer.store.urls import parse_database_url


@asynccontextmanager
async def holding(url, *statements):
    """Rolls back at the end."""
    connection = await connect(parse_database_url(url), Settings())
    try:
        for statement in ("BEGIN", *statements):
            await connection.execute(statement)
        yield connection
    finally:
        await connection.close()


def heads_locked(url, *namespaces):
    """Locks as a commit does, so a namespace that does not exist gets an uncommitted head."""
    return holding(url, *(locks.lock_heads(f"VALUES ('{it}', {locks.EMPTY_HEAD})") for it in namespaces))
