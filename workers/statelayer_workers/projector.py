"""Keeps one projection up to date. Every worker that has its code does so, and they take turns by a row's lock.

Events are read first, outside any transaction. The transaction then locks the saved cursor, and goes on only if that is
still where the read began. It moves the cursor and calls the handler, so the two commit together or not at all.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from itertools import groupby
from typing import NamedTuple

from sqlalchemy.ext.asyncio import AsyncConnection

from statelayer.backoff import pause_after
from statelayer.engine.engine import Engine
from statelayer.engine.feed import EVENTS_PER_READ, Stretch
from statelayer.errors import Archived, FeedRewound, StateLayerError, Unavailable
from statelayer.logs import logger, traceback_fields
from statelayer.model.access import OWNER
from statelayer.model.archives import pattern_reaches_archives, shapes_of
from statelayer.model.feed import START, FeedEvent, parse_cursor
from statelayer.model.feed_selection import Selector, is_redaction
from statelayer.model.projections import ProjectionSpec
from statelayer.model.replies import RunError
from statelayer.model.runs import run_error
from statelayer.model.times import SECOND
from statelayer.model.values import dumps
from statelayer.runtime.failures import failure_of
from statelayer.store import archives, projections
from statelayer.store.database import CommitInDoubt
from statelayer.store.projections import Progress
from statelayer.store.sharing import projection_cursors
from statelayer.store.sharing.projection_cursors import SavedCursor

log = logger(__name__)
_FIRST_BACKOFF_SECONDS, _LONGEST_BACKOFF_SECONDS = 0.25, 30
# A worker that another has beaten to some events stands back for this long, so that not all of them read every event.
_STAND_BACK_SECONDS = 0.25


class _Failure(NamedTuple):
    """Says that the projection has failed so many times in a row at one place, and when to try again."""

    place: tuple[int, str]
    attempts: int
    retry_at: int


class Projector:
    def __init__(self, engine: Engine, spec: ProjectionSpec, on_progress: Callable[[], None]) -> None:
        self._engine, self._spec, self._on_progress = engine, spec, on_progress
        self._select = Selector(OWNER, spec.pattern, spec.on_redaction is not None, spec.skip_archived)
        self._lender = projection_cursors.lender_for(spec.url, engine.database, engine.settings)
        self._needs_table = spec.url is not None
        self._checked_reset: int | None = None
        """The `reset_at` that the saved cursor is known to have reached."""
        self._most_events = EVENTS_PER_READ
        """It is lowered to close in on an event that fails, so that those before it still get in."""
        self._failure: _Failure | None = None
        self._standing_back_until = 0.0

    @property
    def is_standing_back(self) -> bool:
        """True if another worker was at work when this one last looked, so that the projection may still be behind."""
        return self._standing_back_until > 0

    async def register(self) -> None:
        await projections.register(self._engine.database, self._spec.id, self._spec.version)

    async def close(self) -> None:
        if self._lender is not self._engine.database.lender:
            await self._lender.close()

    async def advance(self) -> float:
        """Commits one transaction, if there is anything to do. Returns the seconds to wait, or 0 to go on at once."""
        if (pause := self._standing_back_until - time.monotonic()) > 0:
            return pause
        self._standing_back_until, poll = 0, self._engine.settings.poll_seconds
        progress = await projections.progress_of(self._engine.database, self._spec.id)
        if progress is None or progress.version < self._spec.version:
            await self.register()
            return 0
        if progress.version > self._spec.version:
            return poll
        failure, now = self._failure, self._engine.clock.now()
        if failure and failure.place == (progress.reset_at, progress.cursor) and now < failure.retry_at:
            return (failure.retry_at - now) / SECOND
        try:
            stretch = await self._read(progress)
        except Unavailable:
            raise  # The log's own database is away, which is no fault of the projection's.
        except StateLayerError as error:
            return await self._stop_at(progress, error, ())
        is_checked = self._checked_reset == progress.reset_at
        if is_checked and stretch.is_at_end and str(stretch.end) == progress.cursor and progress.error is None:
            return poll
        return await self._apply(progress, stretch)

    async def _read(self, progress: Progress) -> Stretch:
        """Reads nothing until a transaction has checked that `progress` is where the tables really are."""
        cursor = parse_cursor(progress.cursor)
        if self._checked_reset != progress.reset_at:
            return Stretch([], cursor, False)
        stretch = await self._engine.feed.after(cursor, self._select)
        events = _whole_batches(stretch.events, self._most_events)
        if len(events) == len(stretch.events):
            return stretch
        return Stretch(events, parse_cursor(events[-1].cursor), False)

    async def _apply(self, progress: Progress, stretch: Stretch) -> float:
        try:
            saved, has_moved = await self._transact(progress, stretch)
        except (Exception, SystemExit, asyncio.CancelledError) as error:
            if (task := asyncio.current_task()) and task.cancelling():
                raise
            if not isinstance(error, Unavailable | CommitInDoubt) and (fewer := _fewer_than(stretch.events)):
                self._most_events = fewer
                return 0
            return await self._stop_at(progress, error, stretch.events)
        if saved is not None:
            if saved != _as_saved(progress) or stretch.is_at_end:
                await self._report(progress, saved)
            self._checked_reset = saved.reset_at
        if saved is None or (not has_moved and str(stretch.end) != progress.cursor):
            self._standing_back_until = time.monotonic() + _STAND_BACK_SECONDS
            return _STAND_BACK_SECONDS
        return 0

    async def _report(self, progress: Progress, saved: SavedCursor) -> None:
        await projections.report(self._engine.database, progress, *saved)
        # It grows back slowly, or a slow handler would run out of time on every other transaction.
        self._failure, self._most_events = None, min(self._most_events * 9 // 8 + 1, EVENTS_PER_READ)
        self._engine.signals.publish_news(["projections"])
        self._on_progress()

    async def _transact(self, progress: Progress, stretch: Stretch) -> tuple[SavedCursor | None, bool]:
        """Returns the cursor that is saved afterwards, or None if another worker has it, and whether this moved it."""
        lender, seconds = self._lender, self._spec.timeout_seconds
        async with lender.lend(seconds) as loan:
            async with _limited_to(seconds):
                if self._needs_table:
                    await projection_cursors.create_table(loan.connection)
                saved = await projection_cursors.lock(loan.connection, self._spec.id)
                if saved is None or (moved := await self._move(loan.connection, saved, progress, stretch)) is None:
                    return saved, False
            async with lender.taken_back(loan):
                await lender.commit(loan)
        self._needs_table = False
        return moved, True

    async def _move(
        self, connection: AsyncConnection, saved: SavedCursor, progress: Progress, stretch: Stretch
    ) -> SavedCursor | None:
        """Resets the tables if that is due, or else applies the stretch. Returns None if it starts elsewhere."""
        spec = self._spec
        starts_again = saved.version < spec.version or saved.reset_at < progress.reset_at
        if saved.version > spec.version or (not starts_again and saved != _as_saved(progress)):
            return None
        if starts_again and not spec.skip_archived:
            await self._refuse_archives()
        cursor = str(START if starts_again else stretch.end)
        moved = SavedCursor(spec.version, max(saved.reset_at, progress.reset_at), cursor)
        await projection_cursors.save(connection, spec.id, moved)
        if not starts_again:
            await self._handle(connection, stretch.events)
        elif spec.reset is not None:
            await spec.reset(connection)
        return moved

    async def _refuse_archives(self) -> None:
        """The tables must not be emptied if they cannot be filled again."""
        pattern = self._spec.pattern
        if count := await archives.count(self._engine.database, shapes_of(pattern, OWNER)):
            raise pattern_reaches_archives(pattern, count, "give the projection skip_archived=True")

    async def _handle(self, connection: AsyncConnection, events: Sequence[FeedEvent]) -> None:
        handler, on_redaction = self._spec.handler, self._spec.on_redaction
        assert handler is not None
        for are_redactions, group in groupby(events, is_redaction if on_redaction else lambda _: False):
            if are_redactions and on_redaction:
                for event in group:
                    await on_redaction(connection, event)
            else:
                await handler(connection, list(group))

    async def _stop_at(self, progress: Progress, error: BaseException, events: Sequence[FeedEvent]) -> float:
        place = (progress.reset_at, progress.cursor)
        count = self._failure.attempts + 1 if self._failure and self._failure.place == place else 1
        pause = pause_after(count - 1, _FIRST_BACKOFF_SECONDS, _LONGEST_BACKOFF_SECONDS)
        self._failure = _Failure(place, count, self._engine.clock.now() + int(pause * SECOND))
        if isinstance(error, FeedRewound):
            self._checked_reset = None  # The saved cursor may have moved, as when its database is restored too.
        if count == 1:
            write = log.warning if isinstance(error, Unavailable | CommitInDoubt) else log.error
            write("a projection has stopped, and is tried again", projection=self._spec.id, **traceback_fields(error))
        await projections.report_error(self._engine.database, progress, dumps(_described(error, events).to_dict()))
        return pause


@asynccontextmanager
async def _limited_to(seconds: float) -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(seconds) as limit:
            yield
    except TimeoutError as error:
        if limit.expired():
            raise TimeoutError(
                f"It ran, or waited for a lock, for over {seconds:g} s. Raise timeout_seconds."
            ) from error
        raise


def _as_saved(progress: Progress) -> SavedCursor:
    return SavedCursor(progress.version, progress.reset_at, progress.cursor)


def _whole_batches(events: list[FeedEvent], count: int) -> list[FeedEvent]:
    """Returns the first `count` events, with the rest of the last one's batch. A batch's events have the same time."""
    while count < len(events) and events[count].at_micros == events[count - 1].at_micros:
        count += 1
    return events[:count]


def _fewer_than(events: list[FeedEvent]) -> int | None:
    """Returns a count whose whole batches are at most about half of these events, or None if they are one batch."""
    count = len(events) // 2
    while count and len(_whole_batches(events, count)) == len(events):
        count //= 2
    return count or None


def _described(error: BaseException, events: Sequence[FeedEvent]) -> RunError:
    if isinstance(error, FeedRewound):
        return run_error("validation", error.code, f"{error.detail} Resetting the projection does that.")
    if isinstance(error, Archived):
        return run_error("validation", error.code, error.detail)
    if isinstance(error, Unavailable):
        return run_error("execution", error.code, error.detail)
    failure = failure_of(error).error
    where = f"At position {events[0].position}, {events[0].path}: " if events else ""
    return run_error(failure.type, failure.code, where + failure.message)
