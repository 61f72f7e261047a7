"""Reads the blocks of the feed and their events. `numbering.py` writes them."""

from collections.abc import Collection, Sequence

from sqlalchemy import BigInteger, bindparam, func, literal_column, select

from statelayer.errors import InvalidState
from statelayer.model.events import Event, StoredEvent
from statelayer.model.feed import Block, parse_ranges, places_in
from statelayer.model.paths import quoted
from statelayer.store import log
from statelayer.store.database import Reader
from statelayer.store.query import Limit, Query, same
from statelayer.store.schema import feed

f = feed.c
_earlier = feed.alias("earlier")
_first_wanted = select(func.max(_earlier.c.position)).where(_earlier.c.position <= bindparam("first")).scalar_subquery()
_BETWEEN = Query(
    select(feed)
    .where(f.position >= func.coalesce(_first_wanted, literal_column("0")), f.position <= bindparam("last"))
    .order_by(f.position)
)
_LAST = Query(select(feed).order_by(f.position.desc()).limit(1))
_BY_FIRST_ID = Query(select(f.first_id).where(*same(feed, "first_id")))
_AROUND_ID = Query(
    select(feed)
    .where(f.first_id <= bindparam("id"), f.last_id >= bindparam("id"))
    .order_by(f.first_id.desc())
    .limit(Limit)
    .offset(bindparam("offset", type_=BigInteger))
)


async def blocks_between(reader: Reader, first: int, last: int) -> list[Block]:
    """Returns the blocks that hold any of these positions. If the feed ends before `first`, it returns the last."""
    return [Block(*row) for row in await reader.fetch(_BETWEEN, first=first, last=last)]


async def last_block(reader: Reader) -> Block | None:
    return next((Block(*row) for row in await reader.fetch(_LAST)), None)


async def numbered_among(reader: Reader, first_ids: Collection[str]) -> set[str]:
    """Returns those of these commits that have a block."""
    return {id for (id,) in await reader.fetch_each(_BY_FIRST_ID, ["first_id"], [(id,) for id in first_ids])}


async def position_of(reader: Reader, event: Event) -> int | None:
    """Returns None if the event has no position yet.

    The ids of one commit lie close together, so the block is nearly always the last to begin at or before the id.
    """
    offset = 0
    while rows := await reader.fetch(_AROUND_ID, id=event.id, offset=offset, limit=1):
        if position := Block(*rows[0]).position_of(event.namespace, event.seq):
            return position
        offset += 1
    return None


async def events_of(reader: Reader, blocks: Sequence[Block]) -> list[StoredEvent]:
    """Returns the blocks' events in the order of their positions. It raises sooner than leave one out."""
    ranges = [it for block in blocks for it in parse_ranges(block.ranges)]
    found = await log.in_ranges(reader, ranges)
    try:
        return [found[place] for place in places_in(ranges)]
    except KeyError as missing:
        namespace, seq = missing.args[0]
        raise InvalidState(
            f"The feed has a position for seq {seq} of {quoted(namespace)}, which is missing from the log. "
            "Run verify on that namespace, and restore the event from a backup."
        ) from None
