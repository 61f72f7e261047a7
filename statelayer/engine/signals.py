"""Wakes the tasks that wait for a fact, a run or a projection, whichever process made the commit.

A signal only means "look again". A waiter registers first and reads the database second, so it cannot miss a commit.
Processes tell each other of commits by notifications, which may be lost, so they also poll.
"""

import asyncio
import contextvars
import time
from collections.abc import Collection, Coroutine, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from statelayer.backoff import pause_after
from statelayer.errors import StateLayerError, Unavailable
from statelayer.model.events import StoredEvent
from statelayer.settings import Settings
from statelayer.store import view
from statelayer.store.database import ALL_NEWS, Database, News

# The first notification goes out at once. While commits keep coming, the pause between notifications grows to the
# longest, so that a busy writer sends few. It starts from the shortest again after a quiet spell.
_SHORTEST_PAUSE, _LONGEST_PAUSE, _QUIET_SPELL = 0.0005, 0.02, 0.01


class Signal:
    """Wakes one waiter. A `notify` is remembered until `wait` next returns, so none is lost before the wait begins."""

    def __init__(self) -> None:
        self._is_notified = False
        self._waiter: asyncio.Future[None] | None = None

    def notify(self) -> None:
        self._is_notified = True
        if self._waiter is not None and not self._waiter.done():
            self._waiter.set_result(None)

    async def wait(self, seconds: float | None = None) -> None:
        """Returns once it is notified or the time is up. Only one task may wait at a time."""
        if not self._is_notified:
            loop = asyncio.get_running_loop()
            self._waiter = loop.create_future()
            timer = None if seconds is None else loop.call_later(max(seconds, 0), self.notify)
            try:
                await self._waiter
            finally:
                if timer:
                    timer.cancel()
        self._is_notified = False


class FactSignal(Signal):
    """Signals writes to one path, or to a whole namespace if `path` is None."""

    def __init__(self, path: str | None) -> None:
        super().__init__()
        self.path = path
        self.event: StoredEvent | None = None
        """The last such event that this process committed, which saves the waiter a read."""


class Signals:
    def __init__(self, database: Database, settings: Settings) -> None:
        self._database, self._settings = database, settings
        self._watchers: dict[str, set[FactSignal]] = {}
        self._waiters: dict[News, set[Signal]] = {news: set() for news in ALL_NEWS}
        self._facts_from_others = Signal()
        self._listening: list[asyncio.Task[None]] = []
        self._news: set[News] = set()
        self._announcing: asyncio.Task[None] | None = None
        self._announced_in_a_row, self._quiet_since = 0, 0.0

    @contextmanager
    def on_events(self, namespace: str, path: str | None = None) -> Iterator[FactSignal]:
        """Gives a signal for events that any process adds to the namespace. Waiting on it holds no connection."""
        self._listen()
        self._watchers.setdefault(namespace, set()).add(signal := FactSignal(path))
        try:
            yield signal
        finally:
            self._watchers[namespace].discard(signal)
            if not self._watchers[namespace]:
                del self._watchers[namespace]

    @contextmanager
    def on_news(self, kind: News) -> Iterator[Signal]:
        """Gives a signal for new events anywhere, for runs that may have become due, or for a projection's progress.

        Notifications can be lost. Whoever waits for runs needs a timeout. The others are also woken at each poll, all
        at once, so that they can share their read.
        """
        self._listen()
        self._waiters[kind].add(signal := Signal())
        try:
            yield signal
        finally:
            self._waiters[kind].discard(signal)

    def publish(self, events: Sequence[StoredEvent], runs: bool) -> None:
        """Reports a commit by this process, here and to other processes. `runs` says whether workers should look."""
        if self._watchers:
            for event in events:
                for signal in self._watchers.get(event.namespace, ()):
                    if signal.path in (None, event.path):
                        signal.event = event
                        signal.notify()
        if runs:
            self._notify_all(self._waiters["runs"])
            self._news.add("runs")
        if events:
            self._news.add("facts")
        self._start_announcing()

    def publish_news(self, news: Collection[News]) -> None:
        """Reports a commit that this process has not seen for itself, so that every waiter has to look."""
        self._on_news(news)
        self._news.update(news)
        self._start_announcing()

    async def close(self) -> None:
        """Sends the last notification first, so that a script's write wakes a worker without waiting for its poll."""
        for task in self._listening:
            task.cancel()
        await asyncio.gather(*self._listening, *filter(None, [self._announcing]), return_exceptions=True)
        for signals in self._watchers.values():
            self._notify_all(signals)
        self._on_news(ALL_NEWS)

    def _start_announcing(self) -> None:
        if self._news and self._announcing is None:
            self._announcing = _start(self._announce())

    async def _announce(self) -> None:
        if time.monotonic() - self._quiet_since > _QUIET_SPELL:
            self._announced_in_a_row = 0
        try:
            while self._news:
                news, self._news = self._news, set()
                if "facts" in news:
                    # This process's own followers are woken at the same pace, or each commit would cost a read.
                    self._notify_all(self._waiters["facts"])
                # A server that is up may refuse too, as PostgreSQL does when its queue of notifications is full.
                with suppress(StateLayerError):
                    await self._database.announce(news)
                await asyncio.sleep(pause_after(self._announced_in_a_row, _SHORTEST_PAUSE, _LONGEST_PAUSE))
                self._announced_in_a_row += 1
        finally:
            self._announcing, self._quiet_since = None, time.monotonic()

    def _listen(self) -> None:
        if not self._listening:
            self._listening = [*map(_start, [self._database.listen(self._on_news), self._watch_heads(), self._poll()])]

    def _on_news(self, news: Collection[News]) -> None:
        for kind in news:
            self._notify_all(self._waiters[kind])
        if "facts" in news and self._watchers:
            self._facts_from_others.notify()

    async def _poll(self) -> None:
        while True:
            await asyncio.sleep(self._settings.poll_seconds)
            self._on_news(["facts", "projections"])

    async def _watch_heads(self) -> None:
        """Finds with one query which of the watched namespaces have changed, so that only their watchers read."""
        seen: dict[str, Any] = {}
        while True:
            await self._facts_from_others.wait()
            with suppress(Unavailable):
                heads = await view.heads_of(self._database, list(self._watchers))
                for namespace, head in heads.items():
                    if seen.get(namespace) != head:
                        self._notify_all(self._watchers.get(namespace, ()))
                seen = heads

    @staticmethod
    def _notify_all(signals: Collection[Signal]) -> None:
        for signal in signals:
            signal.notify()


def _start(work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
    """Starts a task with an empty context, so that it does not keep the trace of whichever caller started it."""
    return asyncio.get_running_loop().create_task(work, context=contextvars.Context())
