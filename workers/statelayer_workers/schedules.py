"""Writes a fact for each period of each schedule.

Every worker does this, with no leader. The period is in the write's idempotency key, so its fact is written once.
"""

import asyncio
from typing import NamedTuple

from statelayer.engine.engine import Engine
from statelayer.errors import GuardFailed, IdempotencyMismatch, OutcomeUnknown, StateLayerError, Unavailable
from statelayer.logs import logger
from statelayer.model.decisions.appends import Append
from statelayer.model.decisions.hash_chain import Author
from statelayer.model.definitions.schedules import Schedule, period_key, schedule_actor
from statelayer.model.rules import DefinitionVersion, definition_path
from statelayer.model.times import SECOND
from statelayer.model.writes import FactGuard, Request

log = logger(__name__)


class _Progress(NamedTuple):
    """How far this worker has got with one version of a schedule: every tick up to `until` has been written."""

    until: int
    next_tick: int | None


class Schedules:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._progress: dict[tuple[str, int], _Progress] = {}

    async def write_ticks(self) -> float:
        """Writes the ticks that are due. Returns the seconds to wait before the next call, or 0 if it wrote any."""
        now, schedules = self._engine.clock.now(), self._engine.rulebook.rules.by_kind["schedules"].values()
        self._progress = {
            (it.id, it.version): self._progress.get((it.id, it.version)) or _Progress(it.at, it.spec.next_tick(it.at))
            for it in schedules
        }
        pause = self._engine.settings.poll_seconds
        for schedule in schedules:
            until, next_tick = self._progress[schedule.id, schedule.version]
            if next_tick is not None and next_tick <= now:
                await self._write(schedule, schedule.spec.ticks_between(until, now))
                self._progress[schedule.id, schedule.version] = _Progress(now, schedule.spec.next_tick(now))
            if next_tick is not None:
                pause = max(0, min(pause, (next_tick - now) / SECOND))
        return pause

    async def _write(self, schedule: DefinitionVersion[Schedule], ticks: list[int]) -> None:
        periods = dict.fromkeys(map(schedule.spec.period_of, ticks))
        for outcome in await asyncio.gather(*(self._write_one(schedule, it) for it in periods), return_exceptions=True):
            if isinstance(outcome, BaseException):
                raise outcome

    async def _write_one(self, schedule: DefinitionVersion[Schedule], period: str) -> None:
        # This guard stops the write if the schedule has been changed or removed since this worker read it.
        guard = FactGuard(definition_path("schedules", schedule.id), version=schedule.version)
        key, actor = period_key(schedule.id, period), schedule_actor(schedule.id)
        try:
            change = schedule.spec.change(period, self._engine.settings)
            await self._engine.committer.commit(Append(Author(actor, "schedule"), Request([change], [guard], key)))
        except (GuardFailed, IdempotencyMismatch):
            return
        except (Unavailable, OutcomeUnknown):
            raise
        except StateLayerError as refusal:
            log.error("a schedule's write was refused", schedule_id=schedule.id, period=period, code=refusal.code)
