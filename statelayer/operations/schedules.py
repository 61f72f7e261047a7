"""Lists what a schedule will write next."""

from statelayer.errors import NotFound
from statelayer.model.numbers import parse_count
from statelayer.model.parameters import MAX_LIMIT
from statelayer.model.paths import quoted
from statelayer.model.replies import Tick
from statelayer.model.times import to_datetime
from statelayer.operations.base import OperationGroup
from statelayer.operations.definitions import existing_definition_id


class ScheduleOperations(OperationGroup):
    async def ticks(self, id: str, *, limit: int = 10) -> list[Tick]:
        limit, id = parse_count(limit, "limit", 1, MAX_LIMIT), existing_definition_id("schedules", id)
        schedule = (await self.engine.rulebook.refresh()).by_kind["schedules"].get(id)
        if schedule is None:
            raise NotFound(f"There is no schedule {quoted(id)}. Check its spelling.")
        found: list[Tick] = []
        tick = self.engine.clock.now()
        while len(found) < limit and (tick := schedule.spec.next_tick(tick)) is not None:
            found.append(Tick(to_datetime(tick), schedule.spec.fact(schedule.spec.period_of(tick))[0]))
        return found
