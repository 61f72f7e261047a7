"""Reads the feed to its end, and checks its order."""

import asyncio
from collections import Counter
from contextlib import aclosing


async def whole_feed(state, pattern=None, cursor=None):
    events = []
    while (page := await state.feed(pattern, cursor=cursor, limit=1000)).next != cursor:
        events, cursor = events + page, page.next
    return events


async def take(stream, count):
    async with asyncio.timeout(60), aclosing(stream):
        return [await anext(stream) for _ in range(count)]


def assert_in_order(events):
    assert [event.position for event in events] == list(range(1, len(events) + 1))
    seqs = Counter()
    for event in events:
        seqs[event.namespace] += 1
        assert event.seq == seqs[event.namespace], event
