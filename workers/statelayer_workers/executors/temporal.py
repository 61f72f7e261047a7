"""A workflow that lives in Temporal. Its id there is the run's id, so a redelivery starts nothing twice."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from typing import Any

from temporalio import exceptions
from temporalio.client import Client, WorkflowExecutionStatus, WorkflowFailureError
from temporalio.common import WorkflowIDReusePolicy
from temporalio.envconfig import ClientConfig
from temporalio.service import RPCError, RPCStatusCode

from statelayer import App, State
from statelayer.logs import logger
from statelayer.model.definitions.workflows import TemporalWorkflow
from statelayer.model.rules import Defined
from statelayer.model.runs import RunRecord, StepRecord
from statelayer.model.values import encode_value
from statelayer.model.writes import Change, Request
from statelayer.runtime.failures import RunFailure
from statelayer.runtime.journal import Journal
from statelayer_workers.executors.executor import Executor
from statelayer_workers.executors.polling import look_again_later

log = logger(__name__)
_PATIENCE = timedelta(seconds=10)
_MEMO = "statelayerRetries"
_GOING = ("RUNNING", "CONTINUED_AS_NEW", "PAUSED")
_REFUSALS = (RPCStatusCode.NOT_FOUND, RPCStatusCode.INVALID_ARGUMENT)
_ENDINGS = {
    exceptions.CancelledError: "temporal_cancelled",
    exceptions.TerminatedError: "temporal_terminated",
    exceptions.TimeoutError: "temporal_timed_out",
}


class _Unreachable(Exception):
    """Not the run's error: its workflow may be going on there."""


class Temporal(Executor):
    def __init__(self, state: State, app: App) -> None:
        super().__init__(state, app)
        self._clients: dict[tuple[str | None, str | None], Client] = {}

    async def execute(self, journal: Journal) -> Any:
        spec: TemporalWorkflow = journal.lease.action.spec
        run, start = journal.run, journal.place("start", f"{spec.workflow_type} {journal.run.retries}")
        since = start.begun.at if start.begun else run.started_at or run.created_at
        try:
            client = await self._client(spec)
            if start.begun is None:
                await _start(client, spec, journal)
                since = journal.hold_entry(start, "done", None).at
            status = (await client.get_workflow_handle(run.id).describe(rpc_timeout=_PATIENCE)).status
            if status is not None and status.name not in _GOING:
                return await _outcome(client, journal)
        except (RPCError, _Unreachable) as error:
            if isinstance(error, RPCError) and error.status in _REFUSALS:
                raise RunFailure("business", "temporal_refused", f"Temporal says: {error.message}") from None
            log.warning("Temporal cannot be reached, so the run waits", run_id=run.id, fault=str(error)[:300])
        return await look_again_later(journal, since, spec.poll_seconds)

    async def recall(self, run: RunRecord, action: Defined[Any], record: Sequence[StepRecord]) -> None:
        try:
            await (await self._client(action.spec)).get_workflow_handle(run.id).cancel(rpc_timeout=_PATIENCE)
        except RPCError as error:
            if error.status != RPCStatusCode.NOT_FOUND:
                raise

    async def _client(self, spec: TemporalWorkflow) -> Client:
        """The worker's credentials go only to the worker's own server, never to an address that a definition names."""
        key = (spec.address, spec.namespace)
        if key not in self._clients:
            options: dict[str, Any] = {"target_host": "localhost:7233", **ClientConfig.load_client_connect_config()}
            if spec.address not in (None, options["target_host"]):
                options = {"target_host": spec.address}
            if spec.namespace:
                options["namespace"] = spec.namespace
            try:
                self._clients[key] = await Client.connect(**options)
            except RuntimeError as error:
                raise _Unreachable(str(error)) from None
        return self._clients[key]


async def _start(client: Client, spec: TemporalWorkflow, journal: Journal) -> None:
    """Only a retry by hand starts it again, and only if it went wrong. The memo tells which retry started it."""
    run, policy = journal.run, WorkflowIDReusePolicy.REJECT_DUPLICATE
    if run.retries:
        try:
            before = await client.get_workflow_handle(run.id).describe(rpc_timeout=_PATIENCE)
        except RPCError as error:
            if error.status != RPCStatusCode.NOT_FOUND:
                raise
        else:
            if before.status == WorkflowExecutionStatus.COMPLETED or await before.memo_value(_MEMO, 0) == run.retries:
                return
            policy = WorkflowIDReusePolicy.ALLOW_DUPLICATE_FAILED_ONLY
    given = {"runId": run.id, "event": journal.lease.event.to_dict(), "params": run.param_values}
    with suppress(exceptions.WorkflowAlreadyStartedError):
        await client.start_workflow(
            spec.workflow_type,
            given,
            id=run.id,
            task_queue=spec.task_queue,
            id_reuse_policy=policy,
            memo={_MEMO: run.retries},
            rpc_timeout=_PATIENCE,
        )


async def _outcome(client: Client, journal: Journal) -> Any:
    """Temporal has retries of its own, so a failure there is a `business` error here."""
    run = journal.run
    try:
        result = await client.get_workflow_handle(run.id).result(rpc_timeout=_PATIENCE)
    except WorkflowFailureError as failure:
        cause: BaseException = failure.cause
        while isinstance(cause, exceptions.ActivityError | exceptions.ChildWorkflowError) and cause.__cause__:
            cause = cause.__cause__
        code = cause.type if isinstance(cause, exceptions.ApplicationError) else _ENDINGS.get(type(cause))
        raise RunFailure("business", code or "temporal_failed", getattr(cause, "message", str(cause))) from None
    path = f"{run.namespace}/workflows/{run.action_id}/results/{run.event_id}"
    journal.hold_write(Request([Change(run.namespace, path, "set", encode_value(result, journal.engine.settings))]))
    return result
