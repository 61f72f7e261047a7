"""What the holder of a lease may commit: its writes and its record, together with where the run goes next."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from statelayer.errors import InvalidState, LeaseLost
from statelayer.model.decisions.appends import append, size_of
from statelayer.model.decisions.change_set import ChangeSet
from statelayer.model.decisions.leases import lease_end, release
from statelayer.model.decisions.proposals import Proposal
from statelayer.model.decisions.run_endings import Fail, end, fail, lose, timeout_error
from statelayer.model.decisions.triggers import author_of
from statelayer.model.events import StoredEvent
from statelayer.model.paths import namespace_of
from statelayer.model.runs import AgentCall, RunRecord, StepRecord, token_hash
from statelayer.model.values import dumps
from statelayer.model.writes import Change, Request


class Work(NamedTuple):
    """What a run has done since its last commit. `reads` is all that it has read, if that has grown."""

    requests: Sequence[Request] = ()
    steps: Sequence[StepRecord] = ()
    reads: str | None = None


class KeepRunning(NamedTuple):
    """It keeps running; a remote agent's lease is extended."""


class Finish(NamedTuple):
    result_json: str


class Park(NamedTuple):
    """It lets go of its worker until `until`, an answer (if it has a `prompt`), or a write to `path` after `seen`."""

    until: int | None
    prompt: str | None = None
    awaits: int | None = None
    path: str | None = None
    seen: int = 0
    is_polling: bool = False
    """Then each look has the whole timeout, so that a long wait does not add up to one."""


class Delegate(NamedTuple):
    call: AgentCall
    input_json: str | None


class HandOff(NamedTuple):
    """A remote agent has until the timeout to call back."""


class HandBack(NamedTuple):
    """Its worker is stopping; another goes on with the same attempt."""


Next = KeepRunning | Finish | Park | Delegate | Fail | HandOff | HandBack


@dataclass(slots=True)
class Progress(Proposal[RunRecord]):
    event: StoredEvent
    run_id: str
    token: str
    next: Next
    work: Work = Work()  # noqa: RUF009 - a tuple
    source: str | None = None
    """Set for a remote agent's callback."""
    traceparent: str | None = None
    """The attempt's own span, below which go the runs that its writes fire."""

    def decide(self, ledger: ChangeSet) -> RunRecord:
        run = ledger.run(self.event.namespace, self.run_id)
        lease = token_hash(self.token)
        if run is not None and lease in (run.finisher or "").split():
            if isinstance(self.next, Finish):
                return run
            if self.source is not None:
                raise InvalidState("This attempt has completed, so there is nothing more to report.")
        if run is None or run.lease != lease or (run.holder is None and (run.lease_until or 0) <= ledger.now):
            raise LeaseLost("This token no longer holds the run: it was handed out again, stopped, or timed out.")
        return self._move_on(ledger, self._commit_work(ledger, run))

    def size(self) -> tuple[int, int]:
        rows, size = size_of(self.work.requests)
        result = self.next.result_json if isinstance(self.next, Finish) else ""
        return rows, size + len(result) + sum(len(step.value or "") for step in self.work.steps)

    def _commit_work(self, ledger: ChangeSet, run: RunRecord) -> RunRecord:
        requests, steps, reads = self.work
        if steps or reads:
            ledger.steps += steps
            run = run.changed(has_steps=run.has_steps or bool(steps), reads=reads or run.reads)
        if isinstance(self.next, Finish) and run.action_kind == "agents":
            path = f"{run.namespace}/agents/{run.action_id}/results/{run.event_id}"
            requests = [*requests, Request([Change(run.namespace, path, "set", self.next.result_json)])]
        if requests:
            append(ledger, author_of(run, self.event, self.source, self.traceparent), requests)
        return run

    def _move_on(self, ledger: ChangeSet, run: RunRecord) -> RunRecord:
        match self.next:
            case Finish(result_json):
                return _finish(ledger, run, result_json)
            case KeepRunning():
                return ledger.put_run(
                    run, lease_until=max(run.lease_until or 0, lease_end(ledger, run.holder, run.deadline))
                )
            case Park() as park:
                return _park(ledger, run, park)
            case Delegate(call, input_json):
                return release(ledger, run, call=dumps(call), input=None if input_json == "null" else input_json)
            case Fail() as failure:
                return fail(ledger, run, self.event, failure, self.source)
            case HandOff():
                return ledger.put_run(run, holder=None, lease_until=run.deadline)
            case HandBack():
                return release(ledger, run)


def _finish(ledger: ChangeSet, run: RunRecord, result_json: str) -> RunRecord:
    call, finisher = run.agent_call, f"{run.finisher} {run.lease}" if run.finisher else run.lease
    if call is None:
        result = None if result_json == "null" else result_json
        return end(ledger, run, "completed", result=result, error=None, recall_at=None, finisher=finisher)
    ledger.steps.append(outcome_step(ledger, run, "", call.position, "result", call.node, result_json))
    return release(ledger, run, call=None, input=None, recall_at=None, finisher=finisher)


def _park(ledger: ChangeSet, run: RunRecord, park: Park) -> RunRecord:
    due_at = park.until
    if park.path is not None:
        namespace = namespace_of(park.path)
        ledger.put(ledger.heads, namespace, ledger.head(namespace)._replace(awaited=True))
        latest = ledger.latest(namespace, park.path)
        if latest is not None and latest.version > park.seen:
            due_at = ledger.now
    status = "waiting" if park.prompt is None else "needs_input"
    terms = {"prompt": park.prompt, "awaits": park.awaits, "wait_path": park.path}
    return release(
        ledger, run, status=status, due_at=due_at, **terms, **{"time_left": run.timeout} if park.is_polling else {}
    )


def outcome_step(
    ledger: ChangeSet, run: RunRecord, node: str, position: int, kind: str, name: str, value_json: str
) -> StepRecord:
    return StepRecord(
        run.namespace, run.id, node, position, kind, name, None, "done", run.attempt, value_json, None, ledger.now
    )


@dataclass(slots=True)
class Reclaim(Proposal[None]):
    """Takes back a run whose lease was seen to have run out, unless it has moved on since."""

    event: StoredEvent
    run_id: str
    lease: str

    def decide(self, ledger: ChangeSet) -> None:
        run = ledger.run(self.event.namespace, self.run_id)
        if run is None or run.lease != self.lease or run.lease_until is None or run.lease_until > ledger.now:
            return
        if run.holder is None and run.lease_until >= run.deadline:
            fail(ledger, run, self.event, Fail(timeout_error(run)))
        else:
            lose(ledger, run, self.event)
