"""Keeps a worker's leases, from a thread and a connection of its own: a handler that blocks the loop cannot stop it."""

import asyncio
import os
import socket
import threading
from collections.abc import Callable, Collection
from contextlib import suppress

from statelayer.engine.engine import Engine
from statelayer.errors import StateLayerError
from statelayer.logs import logger
from statelayer.model.times import SECOND
from statelayer.model.values import dumps
from statelayer.store import workers
from statelayer.store.database import Database

log = logger(__name__)


class Heartbeat:
    def __init__(self, engine: Engine, worker_id: str, leases: Callable[[], Collection[str]]) -> None:
        self._engine, self._id, self._leases = engine, worker_id, leases
        self._loop = asyncio.new_event_loop()
        self._stop = asyncio.Event()
        self._thread = threading.Thread(target=self._run, name="statelayer-heartbeat", daemon=True)

    def start(self) -> None:
        self._thread.start()

    async def stop(self) -> None:
        with suppress(RuntimeError):
            self._loop.call_soon_threadsafe(self._stop.set)
        await asyncio.to_thread(self._thread.join)

    def _run(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._beat_until_stopped(self._engine.database.twin()))

    async def _beat_until_stopped(self, database: Database) -> None:
        lease, clock = self._engine.settings.lease_seconds, self._engine.clock
        who = (self._id, socket.gethostname(), os.getpid(), clock.now())
        while not self._stop.is_set():
            pause = lease / 4
            try:
                # Bounded, so that one stalled connection does not cost every lease.
                async with asyncio.timeout(lease / 2):
                    until, leases = clock.now() + int(lease * SECOND), dumps(list(self._leases()))
                    await workers.beat(database, workers.Heartbeat(*who, until, leases))
            except Exception as error:
                log.warning("heartbeat failed", worker_id=self._id, fault=type(error).__name__)
                pause = min(pause, 1)
            with suppress(TimeoutError):
                await asyncio.wait_for(self._stop.wait(), pause)
        with suppress(StateLayerError, TimeoutError):
            await asyncio.wait_for(workers.leave(database, self._id, clock.now()), 2)
        await database.close()
