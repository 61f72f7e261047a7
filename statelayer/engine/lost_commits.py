"""Finds out what became of a commit whose reply was lost, so that it is neither repeated nor wrongly called failed."""

import asyncio
import time

from statelayer.backoff import pauses
from statelayer.engine.group import CommitContext
from statelayer.errors import OutcomeUnknown, StateLayerError, Unavailable
from statelayer.logs import logger, traceback_fields
from statelayer.model.decisions.change_set import CommitSeed
from statelayer.model.decisions.plan import Plan
from statelayer.model.events import StoredEvent
from statelayer.model.runs import RunRecord
from statelayer.store import log, runs, view
from statelayer.store.database import CommitInDoubt, Committed, Database, Reader, Transaction

_log = logger(__name__)


async def find_lost_commit(context: CommitContext, plan: Plan, doubt: CommitInDoubt) -> Committed:
    """Returns what was committed. Raises `Unavailable` if nothing was, and `OutcomeUnknown` if it cannot find out."""
    deadline, backoff = time.monotonic() + context.settings.database_timeout_seconds, pauses(0.05, 0.5)
    while True:
        try:
            units = await _committed_units(context.database, plan)
            break
        except (StateLayerError, CommitInDoubt):
            pause = next(backoff)
        except Exception as bug:
            _log.error("could not look for a lost commit", **traceback_fields(bug))
            raise _outcome_unknown() from bug
        if time.monotonic() + pause > deadline:
            _log.error("lost the database during a commit", namespaces=sorted(plan.units)[:20])
            raise _outcome_unknown()
        await asyncio.sleep(pause)
    if not units:
        raise Unavailable(str(doubt))
    # Whether it woke a run is not known, and telling the workers to look does no harm.
    return Committed(plan.namespaces_except(set(plan.units.values()) - units), woke_runs=True)


async def _committed_units(database: Database, plan: Plan) -> set[str]:
    # If any row is there, the commit is over and no lock is needed. On Citus the rest might not be visible yet.
    if not database.is_distributed and (found := await _stored_units(database, plan)):
        # It may have ended halfway through that look, so only a second one is sure to find all of it.
        return found | await _stored_units(database, plan)

    async def stop_it_and_look(transaction: Transaction) -> set[str]:
        # Locking the heads waits for the lost commit if it is still running. Giving them new revisions makes it fail
        # its checks if it has not even arrived yet. Only after both can its absence be trusted.
        await transaction.lock_heads(plan.units.keys())
        await view.revise(transaction, plan.units.keys(), CommitSeed.random(now=0).stamp)
        return await _stored_units(transaction, plan)

    return await database.transact(stop_it_and_look)


async def _stored_units(reader: Reader, plan: Plan) -> set[str]:
    """Returns the units of which an event or a changed run is stored.

    A unit that has neither is tried again. That is harmless, since it only stores a receipt, which the second try will
    find, or runs `ExtraStatements`, which must be safe to repeat.
    """
    one_event_each = {event.namespace: event.id for event in plan.rows.appended(StoredEvent)}
    found = {key.namespace for key in await log.keys_by_id(reader, one_event_each.values())}
    planned = plan.rows.upserted(RunRecord)
    stored = await runs.by_keys(reader, [(run.namespace, run.id) for run in planned])
    found.update(run.namespace for run in planned if run.id in stored and stored[run.id].stamp == run.stamp)
    return {plan.units[namespace] for namespace in found}


def _outcome_unknown() -> OutcomeUnknown:
    return OutcomeUnknown(
        "The database was lost during the commit, and has not come back. "
        "Repeat the request with the same idempotency key, or read the fact, to find out."
    )
