"""A user's own connection to the test's database."""

from contextlib import asynccontextmanager

from sqlalchemy.ext.asyncio import create_async_engine

from statelayer.settings import Settings
from statelayer.store.sharing.postgres_lending import PostgresLender
from statelayer.store.urls import parse_database_url


@asynccontextmanager
async def open_transaction(url):
    """Gives a SQLAlchemy connection, whose transaction commits at the end."""
    if url.startswith("sqlite"):
        engine = create_async_engine(url.replace("sqlite:", "sqlite+aiosqlite:", 1))
        try:
            async with engine.begin() as connection:
                yield connection
        finally:
            await engine.dispose()
        return
    lender = PostgresLender(parse_database_url(url), Settings())
    try:
        async with lender.lend(60) as loan:
            yield loan.connection
            await lender.commit(loan)
    finally:
        await lender.close()
