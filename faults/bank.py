"""The user's own table of balances, which lies in the same database as the log.

Each change of a balance has a fact in the account's namespace, whose value is the same number of cents.
"""

import asyncio
from functools import partial

import asyncpg
from sqlalchemy import text
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncEngine, create_async_engine

ACCOUNTS = ("A0", "A1", "A2", "A3")
"""They are few, so that transactions often wait for each other's rows."""
HELD_ACCOUNTS = ("H0", "H1")
"""The transactions that are left open use these, so that the others need not wait for them."""
_PATIENCE_SECONDS = 2
# Without the first limit, a stopped process would keep its locks for as long as it is stopped.
_LIMITS = f"""SELECT set_config('idle_in_transaction_session_timeout', '1s', true),
    set_config('lock_timeout', '{_PATIENCE_SECONDS}s', true)"""
_ADD = text("UPDATE balances SET cents = cents + :cents WHERE account = :account")


def engine_for(url: str) -> AsyncEngine:
    """Returns the user's own pool of connections to the database that statelayer's URL names."""
    if url.startswith("sqlite:"):
        address = url.replace("sqlite", "sqlite+aiosqlite", 1)
        return create_async_engine(address, connect_args={"timeout": _PATIENCE_SECONDS})
    connect = partial(
        asyncpg.connect,
        url.replace("pgbouncer=true&", ""),
        timeout=_PATIENCE_SECONDS,
        statement_cache_size=0,
        server_settings={"application_name": "bank"},
    )
    cache_size = 0 if "pgbouncer=true" in url else 100
    options = {"async_creator_fn": connect, "prepared_statement_cache_size": cache_size}
    return create_async_engine("postgresql+asyncpg://", connect_args=options)


async def open_accounts(url: str) -> None:
    engine = engine_for(url)
    async with engine.begin() as connection:
        await connection.execute(text("CREATE TABLE balances (account text PRIMARY KEY, cents bigint NOT NULL)"))
        names = [{"name": it} for it in ACCOUNTS + HELD_ACCOUNTS]
        await connection.execute(text("INSERT INTO balances VALUES (:name, 0)"), names)
    await engine.dispose()


async def begin(connection: AsyncConnection) -> None:
    """Starts a transaction. SQLite's driver would start none before a savepoint, whose release would then commit."""
    await connection.exec_driver_sql("BEGIN IMMEDIATE" if connection.dialect.name == "sqlite" else _LIMITS)


async def stay_open(connection: AsyncConnection, seconds: float) -> None:
    """Leaves a transaction on PostgreSQL idle, with its limit raised by as much."""
    await connection.exec_driver_sql(f"SET LOCAL idle_in_transaction_session_timeout = {1000 * (seconds + 1):.0f}")
    await asyncio.sleep(seconds)


async def add(connection: AsyncConnection, account: str, cents: int) -> None:
    await connection.execute(_ADD, {"account": account, "cents": cents})
