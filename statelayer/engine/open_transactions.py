"""Wakes workers and watchers once a user's transaction that wrote facts has ended.

The user commits it, and no driver says when. A NOTIFY inside it would make all such commits take turns. So one query
asks the database, at short intervals, which of these transactions are over. Whether one committed does not matter,
since news only means "look again".
"""

import asyncio
import contextvars
from collections.abc import Collection
from contextlib import suppress

from statelayer.engine.signals import Signals
from statelayer.errors import StateLayerError
from statelayer.store.database import Database, News

_LOOK_EVERY = 0.02
_LAST_LOOK_SECONDS = 1


class OpenTransactions:
    def __init__(self, database: Database, signals: Signals) -> None:
        self._database, self._signals = database, signals
        self._news: dict[str, set[News]] = {}
        self._looking: asyncio.Task[None] | None = None
        self._is_closed = False

    def follow(self, id: str, news: Collection[News]) -> None:
        """Publishes the news once the transaction has ended."""
        self._news.setdefault(id, set()).update(news)
        if not self._is_closed and (self._looking is None or self._looking.done()):
            self._looking = asyncio.create_task(self._look_until_none(), context=contextvars.Context())

    async def close(self) -> None:
        """Looks once more, so that a script's commit wakes a worker without waiting for its poll."""
        self._is_closed = True
        if self._looking is not None:
            self._looking.cancel()
            await asyncio.wait([self._looking])
            with suppress(TimeoutError):
                await asyncio.wait_for(self._look(), _LAST_LOOK_SECONDS)

    async def _look_until_none(self) -> None:
        news: set[News] = set()
        # On Citus the coordinator commits a moment before the other nodes, so there the news is published twice.
        while self._news or (news and self._database.is_distributed):
            await asyncio.sleep(_LOOK_EVERY)
            if self._database.is_distributed:
                self._signals.publish_news(news)
            news = await self._look()

    async def _look(self) -> set[News]:
        ended: Collection[str] = list(self._news)
        # If the database cannot say, they are all given up. Workers and watchers also poll.
        with suppress(StateLayerError):
            ended = await self._database.ended_among(ended)
        news = {it for id in ended for it in self._news.pop(id)}
        self._signals.publish_news(news)
        return news
