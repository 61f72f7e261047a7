"""Migrates the shop's own tables. statelayer's are in the same database, and have migrations of their own."""

import asyncio
import os

from alembic import context
from sqlalchemy import Connection, NullPool
from sqlalchemy.ext.asyncio import create_async_engine

from examples.shop.models import Base
from statelayer.alembic import include_name


def migrate(connection: Connection) -> None:
    context.configure(connection=connection, target_metadata=Base.metadata, include_name=include_name)
    context.run_migrations()


async def main() -> None:
    async with create_async_engine(os.environ["DATABASE_URL"], poolclass=NullPool).begin() as connection:
        await connection.run_sync(migrate)


asyncio.run(main())
