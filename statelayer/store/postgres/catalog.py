"""What a PostgreSQL database holds and allows, and changes to its schema."""

from collections.abc import Callable

import asyncpg
import sqlalchemy

from statelayer.settings import Settings
from statelayer.store.postgres import citus
from statelayer.store.postgres.connections import Connection
from statelayer.store.urls import PostgresUrl

_SCHEMA_LOCK = 0x5374_6174_6502


async def schema_revision(url: PostgresUrl, connection: Connection) -> str | None:
    has_schema = await connection.fetchval("SELECT to_regclass('state_version') IS NOT NULL")
    return await connection.fetchval("SELECT version_num FROM state_version") if has_schema else None


async def check_writable(url: PostgresUrl, connection: Connection) -> None:
    await connection.fetchval("SELECT epoch FROM state_meta")


async def has_pgvector(connection: Connection) -> bool:
    return bool(await connection.fetchval("SELECT to_regtype('vector') IS NOT NULL"))


async def change_schema(url: PostgresUrl, settings: Settings, change: Callable[[sqlalchemy.Connection], None]) -> None:
    from sqlalchemy.ext.asyncio import create_async_engine

    engine = create_async_engine(
        "postgresql+asyncpg://",
        async_creator=lambda: asyncpg.connect(url.dsn, statement_cache_size=0),
        poolclass=sqlalchemy.NullPool,
        isolation_level="READ COMMITTED",
    )
    try:
        async with engine.begin() as connection:
            await connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_SCHEMA_LOCK})")
            await connection.run_sync(change)
    finally:
        await engine.dispose()


async def distribute(url: PostgresUrl, settings: Settings) -> None:
    connection = await asyncpg.connect(url.dsn, statement_cache_size=0)
    try:
        async with connection.transaction():
            await connection.execute(f"SELECT pg_advisory_xact_lock({_SCHEMA_LOCK})")
            await citus.distribute(connection)
    finally:
        connection.terminate()
