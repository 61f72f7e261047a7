"""Keeps the oldest blocks of the feed compressed, many to a row, so that an archived event leaves little behind.

Packing loses nothing, so positions and cursors are as they were. The packs hold the beginning of the feed, and
`state_feed` holds the rest, which is always at least the last block. A block only ever moves from there to here, so
whoever looks there first and here second finds it.
"""

import zlib
from collections.abc import AsyncGenerator, AsyncIterator, Collection, Iterable, Sequence
from itertools import accumulate

import orjson
from sqlalchemy import BigInteger, bindparam, func, literal_column, select

from statelayer.errors import InvalidState
from statelayer.model.feed import Block, parse_block
from statelayer.store.database import Reader, Transaction
from statelayer.store.query import Limit, Query, Row, delete_from, insert_into, same
from statelayer.store.schema import feed, feed_packs

# Finding one event's position unpacks a whole row, so a row is kept small.
BLOCKS_PER_PACK, _TEXT_PER_PACK = 128, 16 * 1024

p = feed_packs.c
_earlier = feed_packs.alias("earlier")
_first_wanted = select(func.max(_earlier.c.position)).where(_earlier.c.position <= bindparam("first")).scalar_subquery()
_BETWEEN = Query(
    select(p.blocks)
    .where(p.position >= func.coalesce(_first_wanted, literal_column("0")), p.position <= bindparam("last"))
    .order_by(p.position)
)
_AFTER = Query(select(p.position, p.blocks).where(p.position > bindparam("after")).order_by(p.position).limit(Limit))
_AT_POSITION = Query(select(p.blocks).where(*same(feed_packs, "position")))
_AROUND_ID = Query(
    select(p.blocks)
    .where(p.first_id <= bindparam("id"), p.last_id >= bindparam("id"))
    .order_by(p.first_id.desc())
    .limit(Limit)
    .offset(bindparam("offset", type_=BigInteger))
)
NEAREST = Query(
    select(p.position, p.first_id, p.last_id)
    .where(p.first_id <= bindparam("id"))
    .order_by(p.first_id.desc())
    .limit(Limit)
)


async def blocks_between(reader: Reader, first: int, last: int) -> list[Block]:
    blocks = _unpacked(await reader.fetch(_BETWEEN, first=first, last=last))
    return [block for block in blocks if block.last_position >= first and block.position <= last]


async def blocks_in(reader: Reader, positions: Collection[int]) -> list[Block]:
    """Returns the blocks of the packs that begin at these positions."""
    return _unpacked(await reader.fetch_each(_AT_POSITION, ["position"], [(it,) for it in positions]))


async def blocks_that_may_hold(reader: Reader, id: str) -> AsyncGenerator[Block, None]:
    offset = 0
    while rows := await reader.fetch(_AROUND_ID, id=id, offset=offset, limit=1):
        for block in _unpacked(rows):
            if block.first_id <= id <= block.last_id:
                yield block
        offset += 1


async def pages_of_blocks(reader: Reader) -> AsyncIterator[list[Block]]:
    after = 0
    while rows := await reader.fetch(_AFTER, after=after, limit=10):
        yield _unpacked(rows)
        after = rows[-1][0]


async def pack(transaction: Transaction, blocks: Sequence[Block]) -> int:
    """Moves the first blocks of `state_feed` into as many full packs as they make. Returns how many it moved."""
    moved = 0
    while count := _count_for_one_pack(blocks[moved : moved + BLOCKS_PER_PACK]):
        some = blocks[moved : moved + count]
        row = {
            "position": some[0].position,
            "events": sum(block.events for block in some),
            "first_id": min(block.first_id for block in some),
            "last_id": max(block.last_id for block in some),
            "blocks": zlib.compress(orjson.dumps([list(block) for block in some]), 9),
        }
        await transaction.execute_each(insert_into(feed_packs), [row])
        await transaction.execute_each(delete_from(feed), [{"position": block.position} for block in some])
        moved += count
    return moved


def _count_for_one_pack(blocks: Sequence[Block]) -> int:
    """Returns 0 if these are too few to fill one."""
    for count, size in enumerate(accumulate(len(block.ranges) for block in blocks), 1):
        if count == BLOCKS_PER_PACK or size >= _TEXT_PER_PACK:
            return count
    return 0


def _unpacked(rows: Iterable[Row]) -> list[Block]:
    try:
        return [parse_block(fields) for row in rows for fields in orjson.loads(zlib.decompress(row[-1]))]
    except (zlib.error, ValueError, TypeError, InvalidState):
        raise InvalidState("A row of the table state_feed_packs is damaged. Restore it from a backup.") from None
