"""The processes under test: two APIs, of which one has a worker, and two workers alone."""

import asyncio
import os
import subprocess
import sys
from pathlib import Path

from faults.http import Connection
from faults.rules import POISON_STATUS
from tests.rig.postgres import free_port

LEASE_SECONDS, TIMEOUT_SECONDS = 2, 2
_SETTINGS = {"LEASE_SECONDS": LEASE_SECONDS, "DATABASE_TIMEOUT_SECONDS": TIMEOUT_SECONDS, "POLL_SECONDS": 0.25}


class Member:
    """A process that is started again whenever it ends, as a supervisor would do.

    `poisonings` counts the times that a poison run killed it. `deaths` has the status of each other time that it ended
    by itself, once it had been ready.
    """

    def __init__(self, arguments: list[str], env: dict[str, str], log: Path, port: int) -> None:
        self._command = [sys.executable, "-m", "faults.process", *arguments, "--app", "faults.rules:app"]
        self._env, self._log, self.port = env, log, port
        self.is_ready = self.is_stopped = False
        self.deaths: list[int] = []
        self.poisonings = 0
        self.start()

    def start(self) -> None:
        self.is_ready = self.is_stopped = False
        with self._log.open("ab") as log:
            self.process = subprocess.Popen(self._command, env=self._env, stdout=log, stderr=log)

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    async def supervise(self) -> None:
        while True:
            await asyncio.sleep(0.1)
            if (status := self.process.poll()) is not None:
                if status == POISON_STATUS:
                    self.poisonings += 1
                elif self.is_ready:
                    self.deaths.append(status)
                self.start()
            elif not self.is_ready:
                process, connection = self.process, Connection(self.port)
                reply = await connection.call("GET", "/metrics", seconds=1)
                self.is_ready = process is self.process and reply.status == 200
                connection.close()


class Fleet:
    def __init__(self, url: str, folder: Path, without: str | None) -> None:
        env = {name: value for name, value in os.environ.items() if not name.startswith("STATELAYER_")}
        env.update({f"STATELAYER_{name}": str(value) for name, value in _SETTINGS.items()})
        env.update(STATELAYER_URL=url, STATELAYER_LOG_LEVEL="warning", FAULTS_WITHOUT=without or "")
        roles = [["serve", "--port"], ["serve", "--no-worker", "--port"], *[["worker", "--metrics-port"]] * 2]
        ports = [free_port() for _ in roles]
        self.members = [
            Member([*role, str(port)], env, folder / f"{role[0]}-{port}.log", port)
            for role, port in zip(roles, ports, strict=True)
        ]
        self.apis, self.workers = self.members[:2], self.members[2:]

    async def until_ready(self) -> None:
        async with asyncio.timeout(120):
            while not all(member.is_ready for member in self.members):
                await asyncio.sleep(0.1)

    def close(self) -> None:
        for member in self.members:
            member.kill()
