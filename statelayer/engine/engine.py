"""Everything that one connection to a database shares among its callers."""

from collections.abc import Callable, Collection, Sequence
from typing import Protocol

from statelayer.engine.cache import Cache
from statelayer.engine.committer import Committer
from statelayer.engine.cursors import Cursors
from statelayer.engine.group import Group, Writer
from statelayer.engine.keyring import Keyring
from statelayer.engine.reads import LatestReads
from statelayer.engine.rulebook import Rulebook
from statelayer.engine.signals import Signals
from statelayer.model.decisions.change_set import FreeSlots
from statelayer.model.events import StoredEvent
from statelayer.model.rules import Rules
from statelayer.model.runs import Lease, RunRecord
from statelayer.settings import Settings
from statelayer.store.database import Database

Observer = Callable[[Sequence[StoredEvent], Sequence[RunRecord]], None]
"""Told of the events and the changed runs of each commit by this process. It must not raise."""


class LocalWorker(Protocol):
    """What the engine knows of a worker in its own process."""

    id: str

    def offer(self, promised: int) -> FreeSlots | None: ...

    def take(self, lease: Lease) -> None: ...

    def leases(self) -> Collection[str]: ...

    async def work_until_idle(self) -> bool:
        """Does whatever is due, and returns whether there was anything."""


class Engine:
    def __init__(self, database: Database, settings: Settings) -> None:
        self.database, self.settings, self.clock = database, settings, database.clock
        self.rulebook = Rulebook(database)
        self.signals = Signals(database, settings)
        self.reads = LatestReads(database)
        self.keyring = Keyring(database)
        self.cursors = Cursors(database)
        self.workers: dict[str, LocalWorker] = {}
        self.observers: list[Observer] = []
        writer = Writer(database, settings, self.rulebook, Cache(settings.cache_bytes))
        self.committer = Committer(writer, self._offers, self._publish)

    async def close(self) -> None:
        await self.committer.close()
        await self.signals.close()
        await self.database.close()

    def _offers(self, promised: int) -> list[FreeSlots]:
        return [offer for worker in self.workers.values() if (offer := worker.offer(promised))]

    def _publish(self, group: Group) -> None:
        ledger, committed = group.ledger, group.committed
        events = [event for event in ledger.events if event.namespace in committed]
        runs = [run for run in ledger.runs.values() if run.namespace in committed]
        for lease in ledger.leases:
            if lease.run.namespace in committed and (worker := self.workers.get(lease.run.holder or "")):
                worker.take(lease)
        concerns_workers = group.woke or ledger.changes_definitions or any(_is_news(ledger.rules, run) for run in runs)
        self.signals.publish(events, concerns_workers)
        for observe in self.observers:
            observe(events, runs)


def _is_news(rules: Rules, run: RunRecord) -> bool:
    """Whether some worker should look: the run has a time, was stopped, or has left room under a concurrency limit."""
    if run.status == "running":
        return False
    if run.due_at is not None or run.status == "cancelled" or (run.has_ended and run.recall_at is not None):
        return True
    subscription = rules.subscription(run.subscription_id)
    return bool(subscription and subscription.spec.concurrency)
