"""The faults. Each method of `Injector` that a list names is one, and returns once it has been lifted."""

import asyncio
import itertools
import random
import resource
import signal
from contextlib import suppress
from urllib.parse import urlsplit

from faults.fleet import LEASE_SECONDS, TIMEOUT_SECONDS, Fleet, Member
from faults.replicas import Replicas
from tests.rig.postgres import run_sql
from tests.rig.proxy import Proxy

OF_PROCESSES = ["kill_api", "kill_worker", "kill_follower", "stop_api", "stop_worker", "stop_follower"]
# On SQLite the machine's clock is the database's, so there is none to be skewed against.
ON_SQLITE = [*OF_PROCESSES, "fill_disk"]
ON_ANY_POSTGRES = [*OF_PROCESSES, "skew_clock", "cut", "stall", "drop_replies", "terminate_connections"]
ON_OWN_POSTGRES = [*ON_ANY_POSTGRES, "crash", "promote"]
_TERMINATE = """SELECT pg_terminate_backend(pid) FROM pg_stat_activity
    WHERE application_name IN ('statelayer', 'bank') AND datname = current_database()"""


class Injector:
    def __init__(self, seed: int, fleet: Fleet, proxy: Proxy | None, replicas: Replicas | None) -> None:
        self._random, self._fleet, self._proxy, self._replicas = random.Random(seed), fleet, proxy, replicas
        self._one_on_the_database = asyncio.Lock()
        # The followers take turns, so that a few faults reach every kind.
        self._to_kill, self._to_stop = itertools.cycle(fleet.followers), itertools.cycle(fleet.followers[::-1])

    async def _one_of(self, members: list[Member]) -> Member:
        while not (able := [member for member in members if member.is_ready and not member.is_stopped]):
            await asyncio.sleep(0.1)
        return self._random.choice(able)

    async def _kill(self, members: list[Member]) -> None:
        member = await self._one_of(members)
        member.kill()
        member.start()

    async def _stop(self, members: list[Member]) -> None:
        member = await self._one_of(members)
        process, member.is_stopped = member.process, True
        process.send_signal(signal.SIGSTOP)
        await asyncio.sleep(LEASE_SECONDS * self._random.uniform(1.3, 2))
        process.send_signal(signal.SIGCONT)
        member.is_stopped = False

    async def kill_api(self) -> None:
        await self._kill(self._fleet.apis)

    async def kill_worker(self) -> None:
        await self._kill(self._fleet.workers)

    async def kill_follower(self) -> None:
        await self._kill([next(self._to_kill)])

    async def stop_api(self) -> None:
        await self._stop(self._fleet.apis)

    async def stop_worker(self) -> None:
        await self._stop(self._fleet.workers)

    async def stop_follower(self) -> None:
        await self._stop([next(self._to_stop)])

    async def skew_clock(self) -> None:
        (await self._one_of(self._fleet.servers)).process.send_signal(signal.SIGUSR1)

    async def fill_disk(self) -> None:
        """A limit of no bytes on the size of files fails every write, as a full disk does, and needs no mount."""
        processes = [member.process for member in self._fleet.members if member.is_ready]
        for limit in (0, resource.RLIM_INFINITY):
            for process in processes:
                with suppress(ProcessLookupError):
                    if process.poll() is None:
                        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (limit, resource.RLIM_INFINITY))
            await asyncio.sleep(0 if limit else 1)

    async def cut(self) -> None:
        self._proxy.cut()

    async def stall(self) -> None:
        await self._proxy.stall(TIMEOUT_SECONDS * self._random.uniform(0.5, 1.5))

    async def drop_replies(self) -> None:
        self._proxy.replies_to_drop += 5
        while self._proxy.replies_to_drop:
            await asyncio.sleep(0.05)

    async def terminate_connections(self) -> None:
        async with self._one_on_the_database:
            await asyncio.to_thread(run_sql, self._proxy.target.geturl(), _TERMINATE)

    async def crash(self) -> None:
        async with self._one_on_the_database:
            await asyncio.to_thread(self._replicas.crash_and_recover)

    async def promote(self) -> None:
        async with self._one_on_the_database:
            await asyncio.to_thread(self._replicas.promote)
            self._proxy.target = urlsplit(self._replicas.primary.url)
            await asyncio.to_thread(self._replicas.make_standby)
