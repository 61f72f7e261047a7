"""Lists, resets and waits for projections. Workers run them: see `statelayer_workers/projector.py`."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from statelayer.errors import ConfigurationError, InvalidInput, NotFound, Unavailable
from statelayer.model.events import Event
from statelayer.model.feed import START, parse_cursor
from statelayer.model.ids import time_of_id
from statelayer.model.numbers import parse_seconds
from statelayer.model.paths import parse_segment, quoted
from statelayer.model.replies import Page, Projection, RunError
from statelayer.model.times import SECOND
from statelayer.model.values import loads
from statelayer.operations.base import OperationGroup
from statelayer.store import feed, projections
from statelayer.store.projections import Progress


class ProjectionOperations(OperationGroup):
    async def projections(self, *, limit: int | None = None, cursor: str | None = None) -> Page[Projection]:
        async def page(limit: int, after: str | None) -> tuple[Sequence[Projection], Any]:
            rows = await projections.after(self._database, after or "", limit + 1)
            return await self._with_lag(rows[:limit]), rows[limit - 1].id if len(rows) > limit else None

        return await self._list("projections", page, limit, cursor)

    async def reset_projection(self, projection_id: str) -> Projection:
        id = (await self._progress(projection_id)).id
        await projections.ask_for_reset(self._database, id)
        [reset] = await self._with_lag([await self._progress(id)])
        self.engine.signals.publish_news(["facts"])  # That is what projections wake for.
        return reset

    async def delete_projection(self, projection_id: str) -> Projection:
        [deleted] = await self._with_lag([await self._progress(projection_id)])
        await projections.remove(self._database, deleted.id)
        return deleted

    async def wait_for_projection(self, projection_id: str, event: Event | str, *, timeout: float | None = 30) -> bool:
        id, loop = _parse_id(projection_id), asyncio.get_running_loop()
        deadline = None if timeout is None else loop.time() + parse_seconds(timeout, "timeout")
        event_id = event.id if isinstance(event, Event) else event
        if (stored := await self.event(event_id)) is None:
            raise NotFound(
                f"There is no event with the id {quoted(str(event_id))}. If you are writing it, commit first."
            )
        position = None
        with self.engine.signals.on_news("projections") as signal:
            while True:
                self.engine.committer.check_open()
                progress = await self.engine.projection_reads.ask(id, None)
                position = position or await self.engine.feed.position_of(stored)
                reached = parse_cursor(progress.cursor) if progress else START
                if position and position <= reached.position and await self.engine.feed.has_history_of(reached):
                    return True
                if deadline is not None and loop.time() >= deadline:
                    if progress is None:
                        raise _no_such(id)
                    return False
                await signal.wait(None if deadline is None else deadline - loop.time())

    async def _progress(self, projection_id: str) -> Progress:
        if (found := await projections.progress_of(self._database, _parse_id(projection_id))) is None:
            raise _no_such(projection_id)
        return found

    async def _with_lag(self, rows: Sequence[Progress]) -> list[Projection]:
        if not rows:
            return []
        with suppress(Unavailable, ConfigurationError):  # On a read-only database, lag counts only numbered events.
            await self.engine.feed.number_some()
        size, now = await feed.size_of(self._database), self.engine.clock.now()
        found = []
        for row in rows:
            position, seconds = parse_cursor(row.cursor).position, 0.0
            if lag := max(size - position, 0):
                [next_block] = await feed.blocks_between(self._database, position + 1, position + 1)
                seconds = max(now - time_of_id(next_block.first_id), 0) / SECOND
            error = None if row.error is None else RunError.from_dict(loads(row.error))
            found.append(Projection(row.id, row.version, position, lag, error, seconds))
        return found


def _parse_id(text: str) -> str:
    try:
        return parse_segment(text, "id")
    except InvalidInput:
        raise _no_such(str(text)) from None


def _no_such(id: str) -> NotFound:
    return NotFound(f"No worker has started a projection {quoted(id)}. List the projections to find its id.")
