"""The clients. Each records what it asked, when, and what it was told."""

import asyncio
import itertools
import random
import time
from contextlib import closing, suppress
from typing import Any

from faults.checker.history import History, Operation
from faults.http import BROKEN, NOT_SENT, TRANSIENT, Connection
from faults.rules import AUDIT

SPACES, REGISTERS, TASKS, WATCHED = 12, 8, 40, 3
_MIX = {
    "read": 300, "blind": 250, "conditional": 200, "many": 100, "guarded": 100, "chain": 40, "escrow": 10, "define": 2,
}  # fmt: skip


class Load:
    def __init__(self, ports: list[int], seed: int) -> None:
        self._ports, self._seed, self._ids = ports, seed, itertools.count(1)
        self.history = History()
        self.is_stopping = False
        self.versions: dict[str, int] = {}

    async def client(self, number: int) -> None:
        client = self.new_client(str(number))
        while not self.is_stopping:
            await getattr(client, client.random.choices(list(_MIX), list(_MIX.values()))[0])()
        await client.pay(everything=True)

    async def write_poison(self) -> str:
        """Starts one poison run, and returns its namespace."""
        namespace = f"/poison/P{self.new_id()}"
        with closing(self.new_client(namespace)) as client:
            await client.write_surely(f"{namespace}/request")
        return namespace

    def new_client(self, name: str) -> "Client":
        return Client(self, random.Random(f"{self._seed}/{name}"), [Connection(port) for port in self._ports])

    async def watcher(self, number: int) -> None:
        namespace = f"/registers/N{number}"
        seen = self.history.watched[namespace] = []
        for port in itertools.cycle(self._ports):
            connection = Connection(port)
            with suppress(*BROKEN):
                after = seen[-1][0] if seen else 0
                async for event in connection.events(f"/v1/watch?namespace={namespace}&afterSeq={after}"):
                    seen.append((event["seq"], event["id"]))
            connection.close()
            await asyncio.sleep(0.05)

    def new_id(self) -> int:
        return next(self._ids)


class Client:
    def __init__(self, load: Load, chance: random.Random, connections: list[Connection]) -> None:
        self._load, self.random, self._connections = load, chance, connections
        self._unpaid: list[str] = []

    def close(self) -> None:
        for connection in self._connections:
            connection.close()

    def _register(self) -> str:
        return f"/registers/N{self.random.randrange(SPACES)}/r{self.random.randrange(REGISTERS)}"

    def _known(self, path: str) -> int:
        return self._load.versions.get(path, 0)

    async def read(self) -> None:
        path = self._register()
        await self._do(Operation(self._load.new_id(), "read", [path]), "GET", f"/v1/facts{path}", None)

    async def blind(self) -> None:
        await self.write([self._register()])

    async def conditional(self) -> None:
        path = self._register()
        await self.write([path], expected=self._known(path))

    async def many(self) -> None:
        await self.write(sorted({self._register() for _ in range(3)}))

    async def guarded(self) -> None:
        """Between two registers only, so that "write A unless B" often races "write B unless A"."""
        path, other = self.random.sample(["/registers/N0/r1", "/registers/N1/r1"], 2)
        await self.write([path], guard=(other, self._known(other)))

    async def chain(self) -> None:
        """The payment, for which the chain's last run waits, comes before that run or well after."""
        task, delivery = f"T{self.random.randrange(TASKS)}", f"D{self._load.new_id()}"
        await self.write([f"/tasks/{task}/deliveries/{delivery}"])
        self._unpaid.append(f"/payments/{task}/{delivery}")
        await self.pay()

    async def pay(self, everything: bool = False) -> None:
        while self._unpaid and (everything or self.random.random() < 0.6):
            if (await self.write([self._unpaid[0]])).outcome == "done":
                self._unpaid.pop(0)

    async def escrow(self) -> None:
        """Starts a run that asks two questions, which `People` answer."""
        await self.write([f"/escrows/E{self.random.randrange(TASKS)}/requests/R{self._load.new_id()}"])

    async def write_surely(self, path: str) -> None:
        """Writes once, even if the write kills the API that takes it."""
        operation = Operation(self._load.new_id(), "write", [path])
        body = {"writes": [{"path": path, "value": operation.id}], "idempotencyKey": str(operation.id)}
        await self._do(operation, "POST", "/v1/writes", body, tries=100)

    async def define(self) -> None:
        operation = Operation(self._load.new_id(), "define", ["/$system/subscriptions/audit"])
        body = {**AUDIT, "status": self.random.choice(["draft", "published"]), "description": str(operation.id)}
        await self._do(operation, "PUT", "/v1/subscriptions/audit", body)

    async def write(self, paths: list[str], **terms: Any) -> Operation:
        """Its value is its id. Half carry an idempotency key, and are sent again while their outcome is unknown."""
        operation = Operation(self._load.new_id(), "write", paths, **terms)
        writes = [{"path": path, "value": operation.id, "expectedVersion": operation.expected} for path in paths]
        body: dict[str, Any] = {"writes": writes}
        if operation.guard:
            body["guards"] = [{"path": operation.guard[0], "version": operation.guard[1]}]
        if self.random.random() < 0.5:
            body["idempotencyKey"] = str(operation.id)
        await self._do(operation, "POST", "/v1/writes", body, tries=4 if "idempotencyKey" in body else 1)
        return operation

    async def _do(self, operation: Operation, method: str, target: str, body: Any, tries: int = 1) -> None:
        operation.start, was_sent, in_doubt = time.monotonic(), False, False
        for _ in range(tries):
            reply = await self.random.choice(self._connections).call(method, target, body)
            was_sent = was_sent or reply.status != NOT_SENT
            operation.code = reply.code
            in_doubt = in_doubt or operation.code in ("no_reply", "outcome_unknown")
            if operation.code not in TRANSIENT:
                break
            await asyncio.sleep(0.1)
        operation.end, operation.reply = time.monotonic(), reply.body
        # A refusal says nothing of an earlier try that is still on its way.
        operation.outcome = "done" if operation.code == "ok" else "unknown" if in_doubt else "refused"
        if was_sent:
            self._load.history.operations.append(operation)
        if operation.code == "ok" and operation.kind != "define":
            for event in reply.body.get("events", [reply.body]):
                self._load.versions[event["path"]] = event["version"]
