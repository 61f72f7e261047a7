"""The one row that belongs to the whole database, with the epoch of the definitions and the key of cursors."""

from sqlalchemy import bindparam, false, select, update

from statelayer.store.database import Database, Reader, Transaction
from statelayer.store.query import Query
from statelayer.store.schema import meta

EPOCH = Query(select(meta.c.definitions_epoch).where(meta.c.id == 1))
_CURSOR_KEY = Query(select(meta.c.cursor_key).where(meta.c.id == 1))
_SET_EPOCH = Query(update(meta).values(definitions_epoch=bindparam("new")))
_OLD_READERS = Query(select(meta.c.may_have_old_readers).where(meta.c.id == 1))
_NO_OLD_READERS = Query(update(meta).values(may_have_old_readers=false()))


async def epoch(reader: Reader) -> int:
    return int((await reader.fetch(EPOCH))[0][0])


async def set_epoch(transaction: Transaction, epoch: int) -> None:
    await transaction.execute_each(_SET_EPOCH, [{"new": epoch}])


async def may_have_old_readers(reader: Reader) -> bool:
    """Returns true from an upgrade until it is finished. A process of release 0.1 would misread a list in pages."""
    return bool((await reader.fetch(_OLD_READERS))[0][0])


async def finish_upgrade(database: Database) -> None:
    await database.execute(_NO_OLD_READERS, {})


async def cursor_key(reader: Reader) -> bytes:
    return bytes.fromhex((await reader.fetch(_CURSOR_KEY))[0][0])
