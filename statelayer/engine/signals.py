"""Wake-ups. A signal only says "look again": whoever waits registers first, then reads the database itself."""

import asyncio
import contextvars
from collections.abc import Collection, Coroutine, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from statelayer.errors import Unavailable
from statelayer.settings import Settings
from statelayer.store import view
from statelayer.store.database import Database, News

# The first news goes out at once. What follows within this many seconds is sent together.
_ANNOUNCE_EVERY = 0.02


class Bell:
    """Rings are remembered until the next `wait` returns, so none is lost between a look and the wait after it."""

    def __init__(self) -> None:
        self._rung = asyncio.Event()

    def ring(self) -> None:
        self._rung.set()

    async def wait(self, seconds: float | None = None) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._rung.wait()
        self._rung.clear()


class Signals:
    def __init__(self, database: Database, settings: Settings) -> None:
        self._database, self._settings = database, settings
        self._watchers: dict[str, set[Bell]] = {}
        self._run_seekers: set[Bell] = set()
        self._facts_elsewhere = Bell()
        self._listening: list[asyncio.Task[None]] = []
        self._news: set[News] = set()
        self._announcing: asyncio.Task[None] | None = None

    @contextmanager
    def on_events(self, namespace: str) -> Iterator[Bell]:
        """Rings after any process has added to the namespace's log. It holds no connection of its own."""
        self._listen()
        self._watchers.setdefault(namespace, set()).add(bell := Bell())
        try:
            yield bell
        finally:
            self._watchers[namespace].discard(bell)
            if not self._watchers[namespace]:
                del self._watchers[namespace]

    @contextmanager
    def on_runs(self) -> Iterator[Bell]:
        """Rings when a run may have become due. News from elsewhere can be lost, so wait on it with a timeout."""
        self._listen()
        self._run_seekers.add(bell := Bell())
        try:
            yield bell
        finally:
            self._run_seekers.discard(bell)

    def tell(self, namespaces: Collection[str], runs: bool) -> None:
        """Of a commit by this process."""
        if self._watchers:
            for namespace in namespaces:
                self._ring(self._watchers.get(namespace, ()))
        if runs:
            self._ring(self._run_seekers)
            self._news.add("runs")
        if namespaces:
            self._news.add("facts")
        if self._news and self._announcing is None:
            self._announcing = _start(self._announce())

    async def close(self) -> None:
        """Sends the last news first, so that a script's write wakes a worker without waiting for its poll."""
        for task in self._listening:
            task.cancel()
        await asyncio.gather(*self._listening, *filter(None, [self._announcing]), return_exceptions=True)
        for bells in (*self._watchers.values(), self._run_seekers):
            self._ring(bells)

    async def _announce(self) -> None:
        try:
            while self._news:
                news, self._news = self._news, set()
                with suppress(Unavailable):
                    await self._database.announce(news)
                await asyncio.sleep(_ANNOUNCE_EVERY)
        finally:
            self._announcing = None

    def _listen(self) -> None:
        if not self._listening:
            self._listening = [_start(self._database.listen(self._hear)), _start(self._follow_heads())]

    def _hear(self, news: Collection[News]) -> None:
        if "runs" in news:
            self._ring(self._run_seekers)
        if "facts" in news and self._watchers:
            self._facts_elsewhere.ring()

    async def _follow_heads(self) -> None:
        """One query tells which of all the watched namespaces have moved, so only their watchers read."""
        seen: dict[str, Any] = {}
        while True:
            await self._facts_elsewhere.wait(self._settings.poll_seconds)
            with suppress(Unavailable):
                heads = await view.heads_of(self._database, list(self._watchers))
                for namespace, head in heads.items():
                    if seen.get(namespace) != head:
                        self._ring(self._watchers.get(namespace, ()))
                seen = heads

    @staticmethod
    def _ring(bells: Collection[Bell]) -> None:
        for bell in bells:
            bell.ring()


def _start(work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
    return asyncio.get_running_loop().create_task(work, context=contextvars.Context())
