"""The one row that belongs to the whole database: the epoch of the definitions, and the key that encrypts cursors."""

from sqlalchemy import bindparam, select, update

from statelayer.store.database import Reader, Transaction
from statelayer.store.query import Query
from statelayer.store.schema import meta

EPOCH = Query(select(meta.c.epoch).where(meta.c.id == 1))
_CURSOR_KEY = Query(select(meta.c.cursor_key).where(meta.c.id == 1))
_SET_EPOCH = Query(update(meta).values(epoch=bindparam("new")))


async def epoch(reader: Reader) -> int:
    return int((await reader.fetch(EPOCH))[0][0])


async def set_epoch(transaction: Transaction, epoch: int) -> None:
    await transaction.execute_each(_SET_EPOCH, [{"new": epoch}])


async def cursor_key(reader: Reader) -> bytes:
    return bytes.fromhex((await reader.fetch(_CURSOR_KEY))[0][0])
