"""Executes one attempt at one run, from its lease to its last commit."""

import asyncio
import contextvars
import logging
import time
from collections.abc import Callable
from contextlib import suppress

from statelayer import tracing
from statelayer.engine.engine import Engine
from statelayer.errors import OutcomeUnknown, Unavailable
from statelayer.logs import logger, traceback_fields
from statelayer.model.decisions.progress import Finish, Next
from statelayer.model.decisions.run_endings import Fail, timeout_error
from statelayer.model.runs import Lease, from_json
from statelayer.model.times import SECOND
from statelayer.model.values import encode_value
from statelayer.runtime.failures import failure_of
from statelayer.runtime.journal import Journal, Stopped
from statelayer.store import runs
from statelayer_workers.executors.executor import Executor

log = logger(__name__)


class Attempt:
    """Starts executing a leased run as soon as it is created, and stops it when the run's time is up.

    It calls `on_finished` once its last commit has been answered, even if a handler that ignores cancellation is still
    running. Such a handler therefore cannot keep a slot.
    """

    def __init__(
        self, engine: Engine, lease: Lease, executor: Executor, on_finished: Callable[["Attempt"], None]
    ) -> None:
        self.lease, self.began = lease, time.monotonic()
        self._engine, self._executor, self._on_finished = engine, executor, on_finished
        self._journal = Journal(engine, lease)
        self._stopping: asyncio.Task[None] | None = None
        loop = asyncio.get_running_loop()
        self._timeout = loop.call_later(lease.run.time_left / SECOND, lambda: self.stop(Fail(timeout_error(lease.run))))
        self._task = loop.create_task(self._run(), context=contextvars.Context())
        self._task.add_done_callback(self._log_if_raised)

    def stop(self, next: Next | None) -> None:
        """Cancels the handler, discards its uncommitted work, and commits `next`. Pass None if the lease is lost."""
        if not self._journal.is_over:
            self._journal.is_over = True
            self._task.cancel()
            self._stopping = asyncio.create_task(self._stop(next))
            self._stopping.add_done_callback(self._log_if_raised)

    def _log_if_raised(self, task: asyncio.Task[None]) -> None:
        """Logs a bug in ending the attempt. Nothing awaits these tasks, and a handler's own errors never get here."""
        if not task.cancelled() and (error := task.exception()):
            log.error("ending an attempt raised", run_id=self.lease.run.id, **traceback_fields(error))

    async def _stop(self, next: Next | None) -> None:
        try:
            with suppress(Stopped):
                if next is not None:
                    await self._journal.stop(next)
        finally:
            self._finish()

    async def _run(self) -> None:
        run = self.lease.run
        ids = {"run_id": run.id, "event_id": run.event_id, "namespace": run.namespace}
        with tracing.below(run.traceparent), tracing.span(f"run {run.subscription_id}", **ids, attempt=run.attempt):
            await self._execute_or_fail()
            if (error := self._journal.run.error) and self._journal.run.status != "running":
                tracing.mark_failed(from_json(error)["code"])

    async def _execute_or_fail(self) -> None:
        try:
            await self._execute()
        except BaseException as error:
            # Anything that a handler raises, even SystemExit or a cancellation, ends its run and not its worker.
            if isinstance(error, GeneratorExit):
                raise
            if not self._journal.is_over:
                await self._fail(error)
        finally:
            if self._stopping is None:
                self._finish()

    async def _execute(self) -> None:
        journal = self._journal
        if self.lease.run.has_steps:
            journal.load(await journal.with_retries(lambda: runs.whole_record(self._engine.database, self.lease.run)))
        result = await self._executor.execute(journal)
        await journal.commit(Finish("null" if result is None else encode_value(result, self._engine.settings)))

    async def _fail(self, error: BaseException) -> None:
        """Records an exception as the attempt's failure, unless the worker or the database caused it."""
        is_shut_down = isinstance(error, KeyboardInterrupt) or (
            isinstance(error, asyncio.CancelledError) and self._task.cancelling()
        )
        if is_shut_down or isinstance(error, Unavailable | OutcomeUnknown):
            # The run did nothing wrong, so nothing is committed. Its lease expires, and it is delivered again.
            self._journal.is_over = True
            return
        failure = failure_of(error)
        if failure.error.code == "exception":
            log.error("handler raised", run_id=self.lease.run.id, **traceback_fields(error))
        with suppress(Stopped):
            await self._journal.stop(failure)

    def _finish(self) -> None:
        self._timeout.cancel()
        self._on_finished(self)
        run = self._journal.run
        is_lost = run.status == "running" and run.holder is not None
        level = logging.WARNING if run.error or is_lost else logging.INFO
        if not log.isEnabledFor(level):
            return
        log.log(
            level,
            "attempt ended",
            run_id=run.id,
            event_id=run.event_id,
            namespace=run.namespace,
            subscription_id=run.subscription_id,
            attempt=self.lease.run.attempt,
            status="lease_lost" if is_lost else run.status,
            code=run.error and from_json(run.error)["code"],
        )
