"""Reads the blocks of the feed and their events. `numbering.py` writes them."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Sequence
from contextlib import aclosing

from sqlalchemy import BigInteger, bindparam, func, literal_column, select

from statelayer.errors import InvalidState
from statelayer.model.events import Event, StoredEvent
from statelayer.model.feed import Block, parse_block, parse_ranges, places_in
from statelayer.model.paths import quoted
from statelayer.store import archives, feed_packs, log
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
_FIRST = Query(select(feed).order_by(f.position).limit(Limit))
_LAST = Query(select(feed).order_by(f.position.desc()).limit(1))
_BY_FIRST_ID = Query(select(f.first_id).where(*same(feed, "first_id")))
_AROUND_ID = Query(
    select(feed)
    .where(f.first_id <= bindparam("id"), f.last_id >= bindparam("id"))
    .order_by(f.first_id.desc())
    .limit(Limit)
    .offset(bindparam("offset", type_=BigInteger))
)
_NEAREST = Query(
    select(f.position, f.first_id, f.last_id)
    .where(f.first_id <= bindparam("id"))
    .order_by(f.first_id.desc())
    .limit(Limit)
)
_AT_POSITION = Query(select(feed).where(*same(feed, "position")))
# The commits of different processes can overlap in time, so an id's block is not always the last to begin before it.
_NEARBY_BLOCKS = 4


async def blocks_between(reader: Reader, first: int, last: int) -> list[Block]:
    """Returns the blocks that hold any of these positions. If the feed ends before `first`, it returns the last."""
    blocks = [parse_block(row) for row in await reader.fetch(_BETWEEN, first=first, last=last)]
    if blocks and blocks[0].position <= max(first, 1):
        return blocks
    return await feed_packs.blocks_between(reader, first, blocks[0].position - 1 if blocks else last) + blocks


async def last_block(reader: Reader) -> Block | None:
    return next((parse_block(row) for row in await reader.fetch(_LAST)), None)


async def size_of(reader: Reader) -> int:
    """Returns the last position that has been given."""
    last = await last_block(reader)
    return last.last_position if last else 0


async def first_unpacked(reader: Reader, limit: int) -> list[Block]:
    return [parse_block(row) for row in await reader.fetch(_FIRST, limit=limit)]


async def numbered_among(reader: Reader, first_ids: Collection[str]) -> set[str]:
    """Returns those of these commits that have a block."""
    return {id for (id,) in await reader.fetch_each(_BY_FIRST_ID, ["first_id"], [(id,) for id in first_ids])}


async def position_of(reader: Reader, event: Event | log.EventKey) -> int | None:
    """Returns None if the event has no position yet.

    The ids of one commit lie close together, so the block is nearly always the last to begin at or before the id.
    """
    offset = 0
    while rows := await reader.fetch(_AROUND_ID, id=event.id, offset=offset, limit=1):
        if position := parse_block(rows[0]).position_of(event.namespace, event.seq):
            return position
        offset += 1
    async with aclosing(feed_packs.blocks_that_may_hold(reader, event.id)) as packed:
        async for block in packed:
            if position := block.position_of(event.namespace, event.seq):
                return position
    return None


async def positions_nearby(reader: Reader, events: Sequence[Event]) -> dict[int, int]:
    """Returns, by `seq`, the positions of those of one namespace's events that are quick to find: nearly all."""
    one_of_each_batch = {event.at_micros: event.id for event in events}.values()
    found: dict[int, int] = {}
    for block in await blocks_around(reader, [(id, id) for id in one_of_each_batch]):
        found.update(block.positions_in(events[0].namespace))
    return {event.seq: found[event.seq] for event in events if event.seq in found}


async def blocks_around(reader: Reader, id_ranges: Collection[tuple[str, str]]) -> list[Block]:
    """Returns the nearby blocks that may hold an event whose id lies in one of the ranges, which must not overlap."""
    lows, highs = sorted(low for low, _ in id_ranges), sorted(high for _, high in id_ranges)

    def may_hold(first_id: str, last_id: str) -> bool:
        return bisect_left(highs, first_id) < bisect_right(lows, last_id)

    async def nearest(query: Query) -> set[int]:
        rows = await reader.fetch_each(query, ["id", "limit"], [(high, _NEARBY_BLOCKS) for high in highs])
        return {position for position, *ids in rows if set(map(type, ids)) == {str} and may_hold(*ids)}

    rows = await reader.fetch_each(_AT_POSITION, ["position"], [(it,) for it in await nearest(_NEAREST)])
    packed = await feed_packs.blocks_in(reader, await nearest(feed_packs.NEAREST))
    return [*(parse_block(row) for row in rows), *(it for it in packed if may_hold(it.first_id, it.last_id))]


async def events_of(reader: Reader, blocks: Sequence[Block]) -> list[StoredEvent | str]:
    """Returns the blocks' events in the order of their positions, with its namespace in place of an archived one.

    It raises sooner than leave one out.
    """
    ranges = [it for block in blocks for it in parse_ranges(block.ranges)]
    places, found = list(places_in(ranges)), await log.in_ranges(reader, ranges)
    if len(found) == len(places):
        return [found[place] for place in places]
    namespaces = {namespace for namespace, _, _ in ranges}
    found, archived = await archives.read_beside(reader, namespaces, lambda: log.in_ranges(reader, ranges))
    for namespace, seq in places:
        if (namespace, seq) not in found and namespace not in archived:
            raise InvalidState(
                f"The feed has a position for seq {seq} of {quoted(namespace)}, which is missing from the log. "
                "Run verify on that namespace, and restore the event from a backup."
            )
    return [place[0] if place[0] in archived else found[place] for place in places]
