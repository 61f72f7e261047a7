"""`run.transaction`: a step whose function changes the user's tables, in the transaction that commits its entry.

The entry commits only under the lease, and a replay that finds it does not call the function. So the function may be
called several times, and its SQL commits exactly once.
"""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import ExitStack, nullcontext
from functools import partial
from typing import TYPE_CHECKING, Any

from statelayer.engine.shared import commit_loan
from statelayer.errors import LeaseLost, OutcomeUnknown, StateLayerError, Unavailable
from statelayer.model.times import SECOND
from statelayer.runtime import steps
from statelayer.runtime.failures import Stopped, failure_of_refusal
from statelayer.runtime.tracking import keep_out_of_the_log
from statelayer.runtime.turns import Call, Ending, perform

if TYPE_CHECKING:
    from sqlalchemy.ext.asyncio import AsyncConnection

    from statelayer.store.sharing.lending import Loan

Execute = Callable[["AsyncConnection"], Awaitable[Ending]]


class _Refused(Exception):
    """Carries the refusal of the run's commit past the rollback, apart from any error of the function's own."""

    def __init__(self, refusal: StateLayerError) -> None:
        self.refusal = refusal


async def transaction(
    call: Call, effect_key: str, function: Callable[..., Any], invoke: Callable[["AsyncConnection"], Awaitable[Any]]
) -> Any:
    """Executes or replays the step. After a deadlock or an outage, it starts over in a new transaction."""
    journal = call.journal

    def call_function(connection: "AsyncConnection") -> Awaitable[Ending]:
        return steps.call_function(call, effect_key, function, partial(invoke, connection))

    async def execute() -> Ending:
        try:
            return await journal.with_retries(partial(_try_once, call, call_function))
        except _Refused as refused:
            refusal = refused.refusal
        except Exception as error:
            return steps.failed(error)
        if call.raises_refusal and not isinstance(refusal, LeaseLost):
            raise refusal
        await journal.stop(None if isinstance(refusal, LeaseLost) else failure_of_refusal(refusal))
        raise Stopped

    return await perform(call, execute, partial(steps.replay, function))


async def _try_once(call: Call, call_function: Execute) -> Ending:
    journal, scheduler, database = call.journal, call.journal.scheduler, call.journal.engine.database
    # On SQLite, another task's commit would wait for this transaction while it held the lock that this one needs.
    locks = (journal.commit_lock, nullcontext())
    first_lock, last_lock = locks if database.has_one_writer else reversed(locks)
    with ExitStack() as turn:
        async with first_lock, database.lender.lend(journal.run.time_left / SECOND) as loan:
            journal.check_not_over()
            ending = await call_function(loan.connection)
            async with last_lock:
                ticket = turn.enter_context(scheduler.turn()) if call.task else None
                await _despite_cancellation(_commit(call, loan, ending, ticket.number if ticket else None))
        if ticket:
            await scheduler.wait_for(ticket)
    return ending._replace(is_recorded=True)


async def _commit(call: Call, loan: "Loan", ending: Ending, turn: int | None) -> None:
    journal = call.journal
    entry = journal.entry_for(call.point, ending.status, ending.value_json, turn)
    try:
        await journal.commit_through(partial(commit_loan, journal.engine, loan), entry, ending.writes)
    except (Unavailable, OutcomeUnknown):
        raise
    except StateLayerError as refusal:
        raise _Refused(refusal) from None


async def _despite_cancellation(work: Coroutine[Any, Any, None]) -> None:
    """Raises a cancellation only once the work has ended, so that the record says whether it committed."""
    task, cancellation = asyncio.Task(work), None
    task.add_done_callback(keep_out_of_the_log)
    while not task.done():
        try:
            await asyncio.wait([task])
        except asyncio.CancelledError as error:
            cancellation = error
    if cancellation is None or (not task.cancelled() and isinstance(task.exception(), OutcomeUnknown)):
        return task.result()
    raise cancellation
