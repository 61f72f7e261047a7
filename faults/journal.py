"""A projection whose table lists every event that it was given, in the order given.

No key hides a repeat. A reset adds a row that has no event and deletes nothing, so that every pass can be checked.
"""

from sqlalchemy import text
from sqlalchemy.ext.asyncio import AsyncConnection

import statelayer
from faults import bank

_ADD = text("INSERT INTO journal (position, event_id, is_first) VALUES (:position, :id, :is_first)")


async def create_journal(url: str) -> None:
    engine = bank.engine_for(url)
    line = "integer PRIMARY KEY" if url.startswith("sqlite:") else "bigserial"
    async with engine.begin() as connection:
        await connection.execute(
            text(f"CREATE TABLE journal (line {line}, position bigint, event_id text, is_first boolean)")
        )
    await engine.dispose()


async def record(connection: AsyncConnection, events: list[statelayer.FeedEvent]) -> None:
    """`is_first` marks where each call began, which shows a batch that was split between two."""
    rows = [{"position": it.position, "id": it.id, "is_first": not index} for index, it in enumerate(events)]
    await connection.execute(_ADD, rows)


async def begin_pass(connection: AsyncConnection) -> None:
    await connection.execute(text("INSERT INTO journal (event_id) VALUES (NULL)"))
