"""Keeps the tree up with the feed, for all the tasks of one process that need it."""

import time

from statelayer.engine.feed import Feed
from statelayer.engine.shared_reads import SharedReads
from statelayer.store import feed, tiles
from statelayer.store.database import Database


class Tree:
    def __init__(self, database: Database, feed: Feed) -> None:
        self._database, self._feed = database, feed
        self._growing: SharedReads[None, None, bool] = SharedReads(lambda *_: tiles.grow_some(database))

    async def grow_some(self) -> bool:
        """Adds leaves for events that have positions. Returns false once all that had one before the call are in."""
        return await self._growing.ask(None, None)

    async def catch_up(self, seconds: float = float("inf")) -> bool:
        """Adds every event that committed before the call. Returns false if that would take longer than `seconds`."""
        deadline = time.monotonic() + seconds
        while await self._feed.number_some():
            if time.monotonic() > deadline:
                return False
        size = await feed.size_of(self._database)
        while await self.grow_some() and await tiles.size_of(self._database) < size:
            if time.monotonic() > deadline:
                return False
        return True

    async def close(self) -> None:
        await self._growing.close()
