"""Stores API keys, outside the log. A revoked key keeps its row, so a server that has had a key always needs one."""

from typing import NamedTuple

from sqlalchemy import bindparam, select

from statelayer.store.database import Reader, Transaction
from statelayer.store.query import Limit, Query, insert_into, same
from statelayer.store.schema import key_expiries, keys

# This goes before the hash of a key that expires. Release 0.1 knows nothing of expiry and would honour the key for
# ever, but no secret matches such a hash there.
_EXPIRING = "expiring:"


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
    expires_at: int | None = None

    def with_expiry(self, expires_at: int | None) -> "KeyRecord":
        """Returns the key with this expiry, or as it is for None."""
        if expires_at is None:
            return self
        return self._replace(hash=_EXPIRING + self.hash.removeprefix(_EXPIRING), expires_at=expires_at)

    @property
    def hash_of_secret(self) -> str:
        return self.hash if self.expires_at is None else self.hash.removeprefix(_EXPIRING)


_UNREVOKED = (
    select(keys, key_expiries.c.expires_at)
    .outerjoin_from(keys, key_expiries, keys.c.id == key_expiries.c.id)
    .where(keys.c.revoked_at.is_(None))
)
_ANY = Query(select(keys.c.id).order_by(keys.c.id).limit(1))
_ONE = Query(_UNREVOKED.where(*same(keys, "id")))
_PAGE = Query(_UNREVOKED.where(keys.c.id > bindparam("after")).order_by(keys.c.id).limit(Limit))


async def any_was_made(reader: Reader) -> bool:
    return bool(await reader.fetch(_ANY))


async def unrevoked(reader: Reader, id: str) -> KeyRecord | None:
    return next((KeyRecord(*row) for row in await reader.fetch(_ONE, id=id)), None)


async def page(reader: Reader, after: str, limit: int) -> list[KeyRecord]:
    return [KeyRecord(*row) for row in await reader.fetch(_PAGE, after=after, limit=limit)]


async def put(transaction: Transaction, key: KeyRecord) -> None:
    row = key._replace(admin=bool(key.admin))._asdict()
    for table in [keys] if key.expires_at is None else [keys, key_expiries]:
        await transaction.execute_each(insert_into(table, or_update=True), [row])
