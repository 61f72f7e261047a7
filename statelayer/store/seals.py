"""Stores the latest seal of each origin. The earlier ones follow from it and the tree, so they are not kept."""

from sqlalchemy import func, select

from statelayer.store.database import Reader, Transaction
from statelayer.store.query import Query, insert_into, same
from statelayer.store.schema import seals

_LATEST = Query(select(seals.c.note).order_by(seals.c.size.desc(), seals.c.at.desc()).limit(1))
_LATEST_SIZE = Query(select(func.max(seals.c.size).label("size")))
_OF_ORIGIN = Query(select(seals.c.note).where(*same(seals, "origin")))


async def latest(reader: Reader) -> str | None:
    return next((note for (note,) in await reader.fetch(_LATEST)), None)


async def latest_size(reader: Reader) -> int | None:
    [(size,)] = await reader.fetch(_LATEST_SIZE)
    return None if size is None else int(size)


async def of_origin(reader: Reader, origin: str) -> str | None:
    return next((note for (note,) in await reader.fetch(_OF_ORIGIN, origin=origin)), None)


async def replace(transaction: Transaction, origin: str, size: int, at: int, note: str) -> None:
    row = {"origin": origin, "size": size, "at": at, "note": note}
    await transaction.execute_each(insert_into(seals, or_update=True), [row])
