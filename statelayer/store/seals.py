"""Stores the latest seal of each origin. The earlier ones follow from it and the tree, so they are not kept."""

from sqlalchemy import select

from statelayer.store.database import Reader, Transaction
from statelayer.store.query import Query, insert_into, same
from statelayer.store.schema import seals

# After history was lost, the seal of the new origin may be the smaller one.
_newest_first = select(seals.c.note, seals.c.size).order_by(seals.c.at.desc(), seals.c.size.desc())
_LATEST = Query(_newest_first.limit(1), is_lenient=True)
_OF_ORIGIN = Query(select(seals.c.note).where(*same(seals, "origin")), is_lenient=True)


async def latest(reader: Reader) -> str | None:
    return next((note for note, _ in await reader.fetch(_LATEST)), None)


async def latest_size(reader: Reader) -> int | None:
    return next((size for _, size in await reader.fetch(_LATEST)), None)


async def of_origin(reader: Reader, origin: str) -> str | None:
    return next((note for (note,) in await reader.fetch(_OF_ORIGIN, origin=origin)), None)


async def replace(transaction: Transaction, origin: str, size: int, at: int, note: str) -> None:
    row = {"origin": origin, "size": size, "at": at, "note": note}
    await transaction.execute_each(insert_into(seals, or_update=True), [row])
