"""Stores API keys, outside the log. A revoked key keeps its row, so a server that has had a key always needs one."""

from typing import NamedTuple

from sqlalchemy import bindparam, select

from statelayer.store.database import Reader, Transaction
from statelayer.store.query import Limit, Query, insert_into, same
from statelayer.store.schema import keys


class KeyRecord(NamedTuple):
    """`readable` and `writable` are JSON lists of patterns."""

    id: str
    hash: str
    actor: str
    admin: bool
    readable: str
    writable: str
    created_at: int
    revoked_at: int | None = None


_IN_FORCE = select(keys).where(keys.c.revoked_at.is_(None))
_ANY = Query(select(keys.c.id).order_by(keys.c.id).limit(1))
_ONE = Query(_IN_FORCE.where(*same(keys, "id")))
_PAGE = Query(_IN_FORCE.where(keys.c.id > bindparam("after")).order_by(keys.c.id).limit(Limit))


async def any_was_made(reader: Reader) -> bool:
    return bool(await reader.fetch(_ANY))


async def in_force(reader: Reader, id: str) -> KeyRecord | None:
    return next((KeyRecord(*row) for row in await reader.fetch(_ONE, id=id)), None)


async def page(reader: Reader, after: str, limit: int) -> list[KeyRecord]:
    return [KeyRecord(*row) for row in await reader.fetch(_PAGE, after=after, limit=limit)]


async def put(transaction: Transaction, key: KeyRecord) -> None:
    await transaction.execute_each(insert_into(keys, or_update=True), [key._replace(admin=bool(key.admin))._asdict()])
