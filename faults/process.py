"""The `statelayer` command, with a clock that SIGUSR1 moves, and perhaps with one safeguard taken out."""

import asyncio
import itertools
import os
import signal
import time
from typing import Any

from statelayer.engine.engine import Engine
from statelayer.model.decisions import appends, interventions, progress, triggers
from statelayer.model.events import StoredEvent
from statelayer.runtime.record import Record
from statelayer_cli import main
from statelayer_workers.slots import Slots

SKEWS = (3600, -7200, 0)


def skew_on_a_signal() -> None:
    true_ns, skews = time.time_ns, itertools.cycle(SKEWS)

    def skew(*_: object) -> None:
        seconds = next(skews)
        time.time_ns = lambda: true_ns() + seconds * 10**9
        time.time = lambda: time.time_ns() / 10**9

    signal.signal(signal.SIGUSR1, skew)


def without_the_lease_check() -> None:
    """The table of statuses would also refuse a late commit, so the run is taken to be still running."""

    def decide(self: Any, change_set: Any) -> Any:
        run = change_set.run(self.event.namespace, self.run_id)
        return run and self._move_on(change_set, self._commit_work(change_set, run.changed(status="running")))

    progress.Progress.decide = decide


def without_the_version_check() -> None:
    apply = appends._apply
    appends._apply = lambda change_set, author, change, *rest: apply(
        change_set, author, change._replace(expected_version=None), *rest
    )


def without_an_atomic_outbox() -> None:
    """A delivery's run is made by a second commit, as a hand-made outbox might do it."""
    create_runs, on_commit = appends.create_runs, Engine.on_commit

    def is_a_delivery(event: Any) -> bool:
        return event.depth == 0 and "/deliveries/" in event.path

    def create_runs_later(engine: Any, plan: Any, committed: Any) -> None:
        on_commit(engine, plan, committed)
        events = [
            it for it in plan.rows.appended(StoredEvent) if is_a_delivery(it) and it.namespace in committed.namespaces
        ]
        if events:
            late = triggers.BackfillRuns(plan.rules.subscription("accept"), events)
            asyncio.get_running_loop().call_later(0.5, engine.committer.commit, late)

    appends.create_runs = lambda change_set, event, *rest: is_a_delivery(event) or create_runs(change_set, event, *rest)
    Engine.on_commit = create_runs_later


def without_the_question_check() -> None:
    interventions._is_parked_on = lambda run, _: run.status == "needs_input"


def without_the_keys_of_answers() -> None:
    interventions.Intervene._is_repeat = lambda *_: False
    interventions.store_receipts = lambda *_: None


def without_the_recorded_order() -> None:
    Record.turn_of = lambda *_: None


def without_keeping_suspects_apart() -> None:
    Slots.admits_losses = lambda *_: True


REMOVALS = {
    "lease": without_the_lease_check,
    "version": without_the_version_check,
    "outbox": without_an_atomic_outbox,
    "question": without_the_question_check,
    "key": without_the_keys_of_answers,
    "order": without_the_recorded_order,
    "isolation": without_keeping_suspects_apart,
}

if __name__ == "__main__":
    skew_on_a_signal()
    if removed := os.environ.get("FAULTS_WITHOUT"):
        REMOVALS[removed]()
    main()
