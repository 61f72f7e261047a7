"""The `statelayer` command, with the bank's route, a clock that SIGUSR1 moves, and perhaps safeguards taken out."""

import asyncio
import itertools
import os
import signal
import time
from typing import Any

from faults import bank
from faults.bank_route import create_app_with_the_bank
from statelayer import RunContext, State, Unavailable
from statelayer.engine.engine import Engine
from statelayer.model import archive_format
from statelayer.model.decisions import appends, backfills, bursts, interventions, limits, progress, triggers
from statelayer.model.events import StoredEvent
from statelayer.model.numbering import Marker
from statelayer.operations import archive_moves
from statelayer.runtime.record import Record
from statelayer.store import feed, lookups, numbering
from statelayer.store.postgres.pool import Pool
from statelayer_api import app
from statelayer_cli import main
from statelayer_workers.projector import Projector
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
    """A delivery's run is made by a second commit, as a hand-made outbox might do it.

    Every third of those commits is lost, since an injected fault would fall between the two only by chance.
    """
    create_runs, on_commit, calls = appends.create_runs, Engine.on_commit, itertools.count()

    def is_a_delivery(event: Any) -> bool:
        return event.depth == 0 and "/deliveries/" in event.path

    def create_runs_later(engine: Any, plan: Any, committed: Any) -> None:
        on_commit(engine, plan, committed)
        events = [
            it for it in plan.rows.appended(StoredEvent) if is_a_delivery(it) and it.namespace in committed.namespaces
        ]
        if events and next(calls) % 3:
            late = backfills.BackfillRuns(plan.rules.subscription("accept"), events)
            asyncio.get_running_loop().call_later(0.5, engine.committer.commit, late)

    appends.create_runs = lambda change_set, event, *rest: is_a_delivery(event) or create_runs(change_set, event, *rest)
    Engine.on_commit = create_runs_later


def without_the_question_check() -> None:
    interventions._is_parked_on = lambda run, _: run.status == "needs_input"


def without_the_keys_of_answers() -> None:
    interventions.Intervene.is_repeat = lambda *_: False
    interventions.store_receipts = lambda *_: None


def without_the_recorded_order() -> None:
    Record.ordinal_of = lambda *_: None


def without_keeping_suspects_apart() -> None:
    Slots.admits_losses = lambda *_: True


def without_joining_the_users_transaction() -> None:
    """`within` returns the ordinary state, whose writes commit by themselves."""
    State.within = lambda state, _: state


def without_one_commit_for_sql_and_progress() -> None:
    """`run.transaction` is an ordinary step that commits its own SQL, and the run's progress follows a while later."""
    engine = bank.engine_for(os.environ["STATELAYER_URL"])

    async def commit_alone(function: Any, *args: Any) -> Any:
        async with engine.begin() as connection:
            result = await function(connection, *args)
        await asyncio.sleep(0.5)
        return result

    RunContext.transaction = lambda run, name, *call: run.step(name, commit_alone, *call)


def without_numbering_by_ticket() -> None:
    """The commits that one step finds get their positions in reverse."""
    append = numbering._append
    numbering._append = lambda transaction, last, summaries: append(transaction, last, reversed(list(summaries)))


def without_numbering_late_commits() -> None:
    """A marker counts only if its ticket is above the highest so far, as if tickets committed in their order."""
    highest = 0

    async def step(transaction: Any) -> bool:
        nonlocal highest
        await transaction.lock_feed()
        markers = [Marker(*row) for row in await transaction.fetch(numbering._BY_TICKET, limit=10**6)]
        summaries = [it.summary() for it in markers if it.ticket > highest]
        await numbering._append(transaction, await feed.last_block(transaction), summaries)
        await numbering._delete(transaction, markers)
        highest = max([highest, *(it.ticket for it in markers)])
        return False

    numbering._step = step


def without_one_commit_for_rows_and_cursor() -> None:
    """The projection commits its own SQL, and every third time its cursor does not follow.

    The failure is made here because an injected fault would fall between the two commits only by chance.
    """
    engine, handle, calls = bank.engine_for(os.environ["STATELAYER_URL"]), Projector._handle, itertools.count()

    async def commit_alone(projector: Any, _: Any, events: Any) -> None:
        async with engine.begin() as connection:
            await handle(projector, connection, events)
        if events and next(calls) % 3 == 0:
            raise Unavailable("The connection was lost before the cursor was committed.")

    Projector._handle = commit_alone


def without_flow_control() -> None:
    """Each limit always has room, a burst keeps its first run instead of its last, and no fact cancels a run.

    Each of these acts on a subscription of its own, so one trial shows that the checker catches all four.
    """
    join_burst = triggers.join_burst

    def keep_the_first(change_set: Any, run: Any, burst: Any, debounce: Any) -> Any:
        if bursts.run_of_burst(change_set, burst) is None:
            return join_burst(change_set, run, burst, debounce)
        return bursts._replace(change_set, run.never_queued)

    limits.Places.room = limits.Starts.room = lambda *_: 100
    triggers.join_burst = keep_the_first
    triggers.cancel_runs = lambda *_: None


def without_archiving_keys() -> None:
    archive_format.ROW_TYPES = tuple(type for type in archive_format.ROW_TYPES if type != "receipt")


def without_the_last_look_at_an_archive() -> None:
    """A namespace is cleared although it has been written since its file was made. A pause makes that likely.

    The archive also claims the later events, since a trigger refuses to delete any that no archive has.
    """
    record, fetch = archive_moves._record, archive_moves.ArchiveMoves._fetch

    async def read_back_slowly(*call: Any) -> None:
        await fetch(*call)
        await asyncio.sleep(0.5)

    async def record_anyway(archive: Any, _: Any, transaction: Any) -> Any:
        names = [archive.namespace]
        now = lookups.namespace_states(names, await transaction.lock_heads(names))[archive.namespace]
        return None if now.head.archived else await record(archive._replace(seq=now.head.seq), now, transaction)

    archive_moves._record, archive_moves.ArchiveMoves._fetch = record_anyway, read_back_slowly


def without_recovering_from_read_only() -> None:
    """Once a pool has opened a read-only session, all its later sessions are read-only too."""
    open, spoilt = Pool._open, set()

    async def open_as_before(pool: Pool) -> Any:
        connection = await open(pool)
        if connection.is_read_only():
            spoilt.add(pool)
        elif pool in spoilt:
            await connection.execute("SET default_transaction_read_only = on")
        return connection

    Pool._open = open_as_before


REMOVALS = {
    "lease": without_the_lease_check,
    "version": without_the_version_check,
    "outbox": without_an_atomic_outbox,
    "question": without_the_question_check,
    "key": without_the_keys_of_answers,
    "order": without_the_recorded_order,
    "isolation": without_keeping_suspects_apart,
    "within": without_joining_the_users_transaction,
    "transaction": without_one_commit_for_sql_and_progress,
    "ticket": without_numbering_by_ticket,
    "late": without_numbering_late_commits,
    "cursor": without_one_commit_for_rows_and_cursor,
    "flow": without_flow_control,
    "receipts": without_archiving_keys,
    "revision": without_the_last_look_at_an_archive,
    "reconnect": without_recovering_from_read_only,
}


def take_out_safeguards() -> None:
    for name in os.environ.get("FAULTS_WITHOUT", "").split():
        REMOVALS[name]()


if __name__ == "__main__":
    skew_on_a_signal()
    app.create_app = create_app_with_the_bank
    take_out_safeguards()
    main()
