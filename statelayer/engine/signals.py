"""Wake-ups. A signal only says "look again": whoever waits registers first, then reads the database itself."""

import asyncio
import contextvars
from collections.abc import Collection, Coroutine, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from statelayer.errors import Unavailable
from statelayer.model.events import StoredEvent
from statelayer.settings import Settings
from statelayer.store import view
from statelayer.store.database import Database, News

# The first news goes out at once. What follows within this many seconds is sent together.
_ANNOUNCE_EVERY = 0.02


class Signal:
    """Rings are remembered until the next `wait` returns, so none is lost between a look and the wait after it."""

    def __init__(self) -> None:
        self._is_rung = False
        self._waiter: asyncio.Future[None] | None = None

    def notify(self) -> None:
        self._is_rung = True
        if self._waiter is not None and not self._waiter.done():
            self._waiter.set_result(None)

    async def wait(self, seconds: float | None = None) -> None:
        """For one waiter at a time."""
        if not self._is_rung:
            loop = asyncio.get_running_loop()
            self._waiter = loop.create_future()
            timer = None if seconds is None else loop.call_later(max(seconds, 0), self.notify)
            try:
                await self._waiter
            finally:
                if timer:
                    timer.cancel()
        self._is_rung = False


class FactSignal(Signal):
    """For one path, or a whole namespace if that is None. This process's own commits bring their event along."""

    def __init__(self, path: str | None) -> None:
        super().__init__()
        self.path = path
        self.event: StoredEvent | None = None


class Signals:
    def __init__(self, database: Database, settings: Settings) -> None:
        self._database, self._settings = database, settings
        self._watchers: dict[str, set[FactSignal]] = {}
        self._run_seekers: set[Signal] = set()
        self._facts_elsewhere = Signal()
        self._listening: list[asyncio.Task[None]] = []
        self._news: set[News] = set()
        self._announcing: asyncio.Task[None] | None = None

    @contextmanager
    def on_events(self, namespace: str, path: str | None = None) -> Iterator[FactSignal]:
        """Rings after any process has added to the namespace's log. It holds no connection of its own."""
        self._listen()
        self._watchers.setdefault(namespace, set()).add(signal := FactSignal(path))
        try:
            yield signal
        finally:
            self._watchers[namespace].discard(signal)
            if not self._watchers[namespace]:
                del self._watchers[namespace]

    @contextmanager
    def on_runs(self) -> Iterator[Signal]:
        """Rings when a run may have become due. News from elsewhere can be lost, so wait on it with a timeout."""
        self._listen()
        self._run_seekers.add(signal := Signal())
        try:
            yield signal
        finally:
            self._run_seekers.discard(signal)

    def publish(self, events: Sequence[StoredEvent], runs: bool) -> None:
        """Of a commit by this process."""
        if self._watchers:
            for event in events:
                for signal in self._watchers.get(event.namespace, ()):
                    if signal.path in (None, event.path):
                        signal.event = event
                        signal.notify()
        if runs:
            self._ring(self._run_seekers)
            self._news.add("runs")
        if events:
            self._news.add("facts")
        if self._news and self._announcing is None:
            self._announcing = _start(self._announce())

    async def close(self) -> None:
        """Sends the last news first, so that a script's write wakes a worker without waiting for its poll."""
        for task in self._listening:
            task.cancel()
        await asyncio.gather(*self._listening, *filter(None, [self._announcing]), return_exceptions=True)
        for signals in self._watchers.values():
            self._ring(signals)
        self._ring(self._run_seekers)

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
            self._facts_elsewhere.notify()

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
    def _ring(signals: Collection[Signal]) -> None:
        for signal in signals:
            signal.notify()


def _start(work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
    return asyncio.get_running_loop().create_task(work, context=contextvars.Context())
