"""Wakes workers and watchers once a user's transaction that wrote facts has ended.

The user commits it, and no driver says when. A NOTIFY inside it would make all such commits take turns. So one query
asks the database, at short intervals, which of these transactions are over. Whether one committed does not matter,
since news only means "look again".
"""

import asyncio
import contextvars
from collections import deque
from collections.abc import Collection

from statelayer.engine.signals import Signals
from statelayer.errors import StateLayerError
from statelayer.store.database import Database, News
from statelayer.store.sharing.joined import JoinedTransaction

_LOOK_EVERY = 0.02
_LAST_LOOK_SECONDS = 1


class OpenTransactions:
    def __init__(self, database: Database, signals: Signals) -> None:
        self._database, self._signals = database, signals
        self._open: deque[tuple[str, Collection[News]]] = deque()
        """The ids, each with what its commit means. Other threads append to it."""
        self._is_looking = self._is_closed = False
        self._looking: asyncio.Task[None] | None = None

    def follow(self, transaction: JoinedTransaction, news: Collection[News]) -> None:
        """Publishes the news once the transaction has ended. Any thread may call this."""
        if transaction.id is not None:
            self._open.append((transaction.id, news))
            if not self._is_looking:
                transaction.connection.soon_on_own_loop(self._start)

    async def close(self) -> None:
        """Looks once more, so that a script's commit wakes a worker without waiting for its poll."""
        self._is_closed = True
        if self._looking is not None:
            await asyncio.wait([self._looking], timeout=_LAST_LOOK_SECONDS)
            self._looking.cancel()

    def _start(self) -> None:
        if self._open and not self._is_looking and not self._is_closed:
            self._is_looking = True
            self._looking = asyncio.create_task(self._look_until_none(), context=contextvars.Context())

    async def _look_until_none(self) -> None:
        waiting: dict[str, set[News]] = {}
        is_last = False
        try:
            while (waiting or self._open) and not is_last:
                await asyncio.sleep(_LOOK_EVERY)
                is_last = self._is_closed
                while self._open:
                    id, news = self._open.popleft()
                    waiting.setdefault(id, set()).update(news)
                await self._publish({it for id in await self._ended_among(waiting) for it in waiting.pop(id)})
        finally:
            self._is_looking = False
        self._start()  # Another thread may have added one, and seen the flag still set.

    async def _ended_among(self, ids: Collection[str]) -> Collection[str]:
        try:
            return await self._database.ended_among(list(ids))
        except StateLayerError:
            return list(ids)  # They are given up, since workers and watchers also poll.

    async def _publish(self, news: Collection[News]) -> None:
        self._signals.publish_news(news)
        if news and self._database.is_distributed:
            # On Citus the coordinator commits a moment before the other nodes do.
            await asyncio.sleep(_LOOK_EVERY)
            self._signals.publish_news(news)
