"""Reads of single facts that arrive together share one query, as writes share one commit."""

import asyncio
import contextvars

from statelayer.model.events import StoredEvent
from statelayer.store import log
from statelayer.store.database import Database

_READS_PER_QUERY = 128


class LatestReads:
    """Batches reads of paths' latest events. Each is answered by a query sent after its call, so it is never stale."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._asked: list[tuple[str, asyncio.Future[StoredEvent | None]]] = []
        self._serving: asyncio.Task[None] | None = None

    def latest(self, path: str) -> asyncio.Future[StoredEvent | None]:
        """Returns a future of the path's latest event, which may be a delete."""
        loop = asyncio.get_running_loop()
        self._asked.append((path, future := loop.create_future()))
        if self._serving is None:
            self._serving = loop.create_task(self._serve(), context=contextvars.Context())
        return future

    async def _serve(self) -> None:
        try:
            while self._asked:
                asked, self._asked = self._asked[:_READS_PER_QUERY], self._asked[_READS_PER_QUERY:]
                await self._answer(asked)
        finally:
            self._serving = None

    async def _answer(self, asked: list[tuple[str, asyncio.Future[StoredEvent | None]]]) -> None:
        # Each caller gets an event of its own, whose value it may change.
        found: dict[str, list[StoredEvent]] = {}
        try:
            for event in await log.latest(self._database, [path for path, _ in asked]):
                found.setdefault(event.path, []).append(event)
        except Exception as error:
            # The reads that are still queued fail too, since each batch would wait as long for the same failure.
            for _, future in (*asked, *self._asked):
                if not future.done():
                    future.set_exception(error)
            self._asked = []
        for path, future in asked:
            if not future.done():
                future.set_result(found[path].pop() if path in found else None)
