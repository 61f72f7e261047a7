"""The one row that belongs to the whole database: the epoch of the definitions, and the key that encrypts cursors."""

from sqlalchemy import bindparam, select, update

from statelayer.store.database import Reader, Transaction
from statelayer.store.query import Query, same
from statelayer.store.schema import meta

ROW_ID = 1
EPOCH = Query(select(meta.c.epoch).where(*same(meta, "id")))
_CURSOR_KEY = Query(select(meta.c.cursor_key).where(*same(meta, "id")))
_SET_EPOCH = Query(update(meta).values(epoch=bindparam("new")))


async def epoch(reader: Reader) -> int:
    return int((await reader.fetch(EPOCH, id=ROW_ID))[0][0])


async def set_epoch(transaction: Transaction, epoch: int) -> None:
    await transaction.execute_each(_SET_EPOCH, [{"new": epoch}])


async def cursor_key(reader: Reader) -> bytes:
    return bytes.fromhex((await reader.fetch(_CURSOR_KEY, id=ROW_ID))[0][0])
