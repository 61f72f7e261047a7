"""Another transaction on PostgreSQL, which holds a lock for as long as a test wants."""

import asyncio
from contextlib import asynccontextmanager

from statelayer.settings import Settings
from statelayer.store.postgres import locks
from statelayer.store.postgres.connections import connect
from statelayer.store.urls import parse_database_url
from tests.rig.postgres import run_sql
from tests.rig.processes import eventually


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


async def until_waiting(url):
    """Returns once a session of this database is waiting for another's lock. PostgreSQL has no signal for that."""
    waits = "SELECT FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND datname = current_database()"
    if run_sql(url, "SELECT FROM pg_extension WHERE extname = 'citus'"):
        waits = waits.replace("pg_stat_activity", "citus_stat_activity")
    await asyncio.to_thread(eventually, lambda: run_sql(url, waits))
