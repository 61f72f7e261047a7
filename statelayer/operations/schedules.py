"""Lists what a schedule will write next."""

import asyncio
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice

from statelayer.errors import InvalidInput, NotFound, TooLarge
from statelayer.model.decisions.lookups import ReceiptOf
from statelayer.model.definitions.schedules import Schedule, period_key, schedule_actor
from statelayer.model.definitions.upcoming_ticks import first_ticks_of_periods
from statelayer.model.events import is_fact
from statelayer.model.numbers import parse_count
from statelayer.model.parameters import MAX_LIMIT
from statelayer.model.paths import quoted
from statelayer.model.replies import Tick
from statelayer.model.rules import DefinitionVersion
from statelayer.model.times import to_datetime
from statelayer.model.writes import Change
from statelayer.operations.base import OperationGroup
from statelayer.operations.definitions import existing_definition_id
from statelayer.store import log, lookups

# A schedule none of whose paths can be written would otherwise be searched without end.
_MAX_PERIODS = 10_000


class ScheduleOperations(OperationGroup):
    async def ticks(self, id: str, *, limit: int = 10) -> list[Tick]:
        limit, id = parse_count(limit, "limit", 1, MAX_LIMIT), existing_definition_id("schedules", id)
        schedule = (await self.engine.rulebook.refresh()).by_kind["schedules"].get(id)
        if schedule is None:
            raise NotFound(f"There is no schedule {quoted(id)}. Check its spelling.")
        coming = islice(first_ticks_of_periods(schedule, self.engine.clock.now()), _MAX_PERIODS)
        found: list[Tick] = []
        size = limit
        # The search runs in a thread, because for an odd schedule it is long enough to hold up other requests.
        while len(found) < limit and (batch := await asyncio.to_thread(list, islice(coming, size))):
            found += await self._that_will_write(schedule, batch)
            size = min(2 * size, MAX_LIMIT)
        return found[:limit]

    async def _that_will_write(
        self, schedule: DefinitionVersion[Schedule], ticks: Iterable[tuple[int, str]]
    ) -> list[Tick]:
        """Leaves out each tick whose write is invalid, whose period has been written, or whose own path has a fact."""
        writes: list[tuple[int, Change, ReceiptOf]] = []
        actor = schedule_actor(schedule.id)
        for tick, period in ticks:
            with suppress(InvalidInput, TooLarge):
                change = schedule.spec.change(period, self.settings)
                writes.append((tick, change, ReceiptOf(change.namespace, actor, period_key(schedule.id, period))))
        receipts = (await lookups.read(self._database, (), [it for _, _, it in writes], large_values=False)).answers
        latest = await log.latest(self._database, {change.path for _, change, _ in writes if change.if_absent})
        taken = {event.path for event in latest if is_fact(event)}
        return [
            Tick(to_datetime(tick), change.path)
            for tick, change, receipt in writes
            if receipts[receipt] is None and change.path not in taken
        ]
