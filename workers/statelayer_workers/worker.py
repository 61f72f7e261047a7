"""A worker: any number of them, in any number of processes, may share one database."""

import asyncio
import os
from collections.abc import Collection, Sequence
from contextlib import AsyncExitStack, suppress
from typing import Self

from statelayer import App, State
from statelayer.engine.signals import Signal
from statelayer.errors import ConfigurationError, StateLayerError
from statelayer.model.decisions.change_set import FreeSlots
from statelayer.model.decisions.progress import HandBack
from statelayer.model.runs import Lease, RunRecord
from statelayer.operations.embedded import Embedded
from statelayer_workers.attempt import Attempt
from statelayer_workers.chore import Chore
from statelayer_workers.dispatcher import Dispatcher
from statelayer_workers.executors.registry import Executors
from statelayer_workers.heartbeat import Heartbeat
from statelayer_workers.schedules import Schedules
from statelayer_workers.slots import Slots
from statelayer_workers.upkeep import Upkeep

_PATIENCE = 2


class Worker:
    """Use it in `async with`. It applies its app's definitions as it starts.

    As it stops, its runs get `STATELAYER_DRAIN_SECONDS` to finish, and the rest are handed back for another worker.
    """

    def __init__(self, state: State, app: App | None = None) -> None:
        if not isinstance(state, Embedded):
            raise ConfigurationError("A worker needs the database itself: connect with sqlite:/// or postgresql://.")
        self.id = os.urandom(8).hex()
        self._state, self._engine, self._app = state, state.engine, app or App()
        self._slots = Slots(state.settings.worker_slots)
        self._executors = Executors(state, self._app)
        self._dispatcher = Dispatcher(self._engine, self.id, self._slots, self._executors, self.take)
        self._takes_new_runs = False
        self._chores: list[Chore] = []
        self._attempts_begun = 0
        self._parts = AsyncExitStack()

    async def __aenter__(self) -> Self:
        engine, upkeep = self._engine, Upkeep(self._engine, self._slots, self._executors)
        self._executors.load("nodes", "python")
        await self._state.apply(self._app.definitions)
        await engine.rulebook.refresh()

        self._parts.push_async_callback(self._executors.close)
        heartbeat = Heartbeat(engine, self.id, self.leases)
        heartbeat.start()
        self._parts.push_async_callback(heartbeat.stop)
        engine.workers[self.id] = self
        self._parts.callback(engine.workers.pop, self.id)
        engine.observers.append(self._drop_if_taken_away)
        self._parts.callback(engine.observers.remove, self._drop_if_taken_away)
        self._chores = [
            Chore("claim", self._dispatcher.claim, self._parts.enter_context(engine.signals.on_runs())),
            Chore("schedules", Schedules(engine).write_ticks, Signal()),
            Chore("reclaim", upkeep.reclaim, Signal()),
            Chore("recall", upkeep.recall, Signal()),
        ]
        self._takes_new_runs = True
        self._parts.push_async_callback(self._drain)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._parts.aclose()

    async def _drain(self) -> None:
        """The heartbeat goes on meanwhile, so a draining worker keeps its leases."""
        self._takes_new_runs = False
        await asyncio.gather(*(chore.stop(_PATIENCE) for chore in self._chores))
        with suppress(TimeoutError, StateLayerError):
            await asyncio.wait_for(self._engine.committer.flush(), _PATIENCE)
        with suppress(TimeoutError):
            await asyncio.wait_for(self._slots.empty.wait(), self._engine.settings.drain_seconds)
        for attempt in list(self._slots.attempts.values()):
            attempt.stop(HandBack())
        with suppress(TimeoutError):
            await asyncio.wait_for(self._slots.empty.wait(), self._engine.settings.database_timeout_seconds)

    # What the engine asks of a worker in its own process

    def offer(self, promised: int) -> FreeSlots | None:
        if not self._takes_new_runs:
            return None
        return FreeSlots(self.id, self._dispatcher.has_room_at_once, self._executors.can_run_at_once, promised)

    def take(self, lease: Lease) -> None:
        executor = self._executors.of(lease.action)
        assert executor is not None
        self._attempts_begun += 1
        self._slots.add(Attempt(self._engine, lease, executor, self._release))

    def leases(self) -> Collection[str]:
        return list(self._slots.attempts)

    async def work_until_idle(self) -> bool:
        begun, was_busy = self._attempts_begun, bool(self._slots.attempts)
        await self._slots.empty.wait()
        pauses = [await chore.do_now() for chore in self._chores]
        return was_busy or self._attempts_begun != begun or 0 in pauses

    def _release(self, attempt: Attempt) -> None:
        self._slots.remove(attempt)
        if self._dispatcher.backlogged:
            self._chores[0].signal.notify()

    def _drop_if_taken_away(self, _: object, runs: Sequence[RunRecord]) -> None:
        """A cancel in this process stops the handler at once. One elsewhere is noticed within a poll."""
        if cancelled := {run.id for run in runs if run.status == "cancelled"}:
            for attempt in list(self._slots.attempts.values()):
                if attempt.lease.run.id in cancelled:
                    attempt.stop(None)
