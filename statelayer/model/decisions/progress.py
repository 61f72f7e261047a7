"""Decides what the holder of a run's lease commits: the run's writes and steps, together with what it does next.

They commit together and only under the current lease, which is why a run's writes happen exactly once.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from statelayer.errors import InvalidState, LeaseLost
from statelayer.model.decisions.appends import append, size_of
from statelayer.model.decisions.change_set import ChangeSet
from statelayer.model.decisions.forecasts import request_lookups, request_needs_read
from statelayer.model.decisions.hash_chain import Author
from statelayer.model.decisions.lanes import lane_lookups
from statelayer.model.decisions.leases import lease_end, release
from statelayer.model.decisions.lookups import LatestEvent, Lookup, RunOf
from statelayer.model.decisions.proposals import Proposal
from statelayer.model.decisions.run_endings import Fail, end, fail, handle_lost_worker, timeout_error
from statelayer.model.decisions.snapshot import Snapshot
from statelayer.model.decisions.triggers import author_of
from statelayer.model.events import StoredEvent
from statelayer.model.paths import namespace_of
from statelayer.model.rules import Rules
from statelayer.model.runs import AgentCall, RunRecord, StepRecord, token_hash
from statelayer.model.values import dumps
from statelayer.model.writes import Change, Request


class Work(NamedTuple):
    """Holds what a run has done since its last commit."""

    requests: Sequence[Request] = ()
    steps: Sequence[StepRecord] = ()
    reads: str | None = None
    """The JSON of all the facts that it has read, or None if it has read no more since then."""


class KeepRunning(NamedTuple):
    """The run keeps its lease, which is extended."""


class Finish(NamedTuple):
    """The run, or the agent that it has called, is done."""

    result_json: str


class Park(NamedTuple):
    """The run gives up its worker and waits for a time, for a person's answer or for a fact, whichever comes first."""

    until: int | None
    prompt: str | None = None
    """The JSON of the question, if it waits for an answer."""
    awaits: int | None = None
    """The position in the run's record at which the answer is to be stored."""
    path: str | None = None
    """The path of the fact, if it waits for one."""
    seen: int = 0
    """The version of that fact which the run has already seen."""
    is_polling: bool = False
    """True if it is polling outside work. Each poll then gets the whole timeout, so that many do not add up to it."""


class Delegate(NamedTuple):
    """A node of the run's workflow calls an agent, so the run moves to that agent's queue."""

    call: AgentCall
    input_json: str | None


class HandOff(NamedTuple):
    """The run has been sent to a remote agent, which holds the lease until it calls back or the run times out."""


class HandBack(NamedTuple):
    """The run's worker is stopping, and another worker is to continue the same attempt."""


Next = KeepRunning | Finish | Park | Delegate | Fail | HandOff | HandBack


@dataclass(slots=True)
class Progress(Proposal[RunRecord]):
    """Proposes the progress of the run that `event` triggered. It is refused unless `token` holds the lease."""

    event: StoredEvent
    run_id: str
    token: str
    next: Next
    work: Work = Work()  # noqa: RUF009 - a tuple
    source: str | None = None
    """The source of the events, given only when a remote agent calls back."""
    traceparent: str | None = None
    """The attempt's own span. The runs that its writes trigger are traced under it."""

    @property
    def is_callback(self) -> bool:
        return self.source is not None

    def decide(self, change_set: ChangeSet) -> RunRecord:
        run = change_set.run(self.event.namespace, self.run_id)
        lease = token_hash(self.token)
        if run is not None and run.was_completed_with(lease):
            # A completion whose reply was lost may be sent again, and then gets the same answer.
            if isinstance(self.next, Finish):
                return run
            # A remote agent is told why its report is refused. A worker only needs `LeaseLost`, to stop the handler.
            if self.is_callback:
                raise InvalidState("This attempt has completed, so there is nothing more to report.")
        # A worker's heartbeat may have extended the stored lease, so only a remote agent's is judged by the clock here.
        if run is None or run.lease != lease or (run.is_leased_remotely and (run.lease_until or 0) <= change_set.now):
            raise LeaseLost("This token no longer holds the run: it was handed out again, stopped, or timed out.")
        return self._move_on(change_set, self._commit_work(change_set, run))

    def namespaces(self) -> Sequence[str]:
        return [self.event.namespace, *(change.namespace for it in self.work.requests for change in it.changes)]

    def lookups(self, rules: Rules) -> Iterator[Lookup]:
        yield RunOf(self.event.namespace, self.run_id)
        if isinstance(self.next, Finish | Fail):
            yield from lane_lookups(rules, self.event.namespace, self.event.path)
        if isinstance(self.next, Park) and self.next.path is not None:
            yield LatestEvent(namespace_of(self.next.path), self.next.path)
        # The actor is not known until the run is read, so the receipts of keyed writes are left to the commit's check.
        for request in self.work.requests:
            yield from request_lookups(rules, Author("", "", self.event), request._replace(key=None))

    def needs_read(self, cached: Snapshot) -> bool:
        run = cached.answer(RunOf(self.event.namespace, self.run_id))
        if not isinstance(run, RunRecord) or (run.lane is not None and isinstance(self.next, Finish | Fail)):
            return True
        return any(request_needs_read(cached, Author("", "", self.event), it) for it in self.work.requests)

    def size(self) -> tuple[int, int]:
        rows, size = size_of(self.work.requests)
        result = self.next.result_json if isinstance(self.next, Finish) else ""
        return rows, size + len(result) + sum(len(step.value or "") for step in self.work.steps)

    def _commit_work(self, change_set: ChangeSet, run: RunRecord) -> RunRecord:
        requests, steps, reads = self.work
        if steps or reads:
            for step in steps:
                change_set.append(step)
            run = run.changed(has_steps=run.has_steps or bool(steps), reads=reads or run.reads)
        if isinstance(self.next, Finish) and run.action_kind == "agents":
            path = f"{run.namespace}/agents/{run.action_id}/results/{run.event_id}"
            requests = [*requests, Request([Change(run.namespace, path, "set", self.next.result_json)])]
        if requests:
            append(change_set, author_of(run, self.event, self.source, self.traceparent), requests)
        return run

    def _move_on(self, change_set: ChangeSet, run: RunRecord) -> RunRecord:
        match self.next:
            case Finish(result_json):
                return _finish(change_set, run, result_json)
            case KeepRunning():
                return change_set.put_run(
                    run, lease_until=max(run.lease_until or 0, lease_end(change_set, run.holder, run.deadline))
                )
            case Park() as park:
                return _park(change_set, run, park)
            case Delegate(call, input_json):
                return release(change_set, run, call=dumps(call), input=None if input_json == "null" else input_json)
            case Fail() as failure:
                return fail(change_set, run, self.event, failure, self.source)
            case HandOff():
                return change_set.put_run(run, holder=None, lease_until=run.deadline)
            case HandBack():
                return release(change_set, run)


def _finish(change_set: ChangeSet, run: RunRecord, result_json: str) -> RunRecord:
    """Completes the run. If it is a called agent that has finished, its result is recorded and the workflow goes on."""
    call, finisher = run.agent_call, f"{run.finisher} {run.lease}" if run.finisher else run.lease
    if call is None:
        result = None if result_json == "null" else result_json
        return end(change_set, run, "completed", result=result, error=None, recall_at=None, finisher=finisher)
    # The result goes in the workflow's own part of the record (no node), as a step named after the calling node.
    change_set.append(
        outcome_step(
            change_set, run, node="", position=call.position, kind="result", name=call.node, value_json=result_json
        )
    )
    return release(change_set, run, call=None, input=None, recall_at=None, finisher=finisher)


def _park(change_set: ChangeSet, run: RunRecord, park: Park) -> RunRecord:
    due_at = park.until
    if park.path is not None:
        namespace = namespace_of(park.path)
        change_set.put_head(namespace, change_set.head(namespace)._replace(awaited=True))
        # The fact may have been written since the run last looked, and that write could not wake it.
        latest = change_set.latest(namespace, park.path)
        if latest is not None and latest.version > park.seen:
            due_at = change_set.now
    status = "waiting" if park.prompt is None else "needs_input"
    timeout = {"time_left": run.timeout} if park.is_polling else {}
    return release(
        change_set,
        run,
        status=status,
        due_at=due_at,
        prompt=park.prompt,
        awaits=park.awaits,
        wait_path=park.path,
        **timeout,
    )


def outcome_step(
    change_set: ChangeSet, run: RunRecord, node: str, position: int, kind: str, name: str, value_json: str
) -> StepRecord:
    """Returns the entry of the run's record that holds a person's answer or an agent's result."""
    return StepRecord(
        run.namespace, run.id, node, position, kind, name, None, "done", run.attempt, value_json, None, change_set.now
    )


@dataclass(slots=True)
class Reclaim(Proposal[None]):
    """Proposes to take back a run whose lease was seen to have expired. It does nothing if the run has moved on."""

    waits_if_blocked = False

    event: StoredEvent
    run_id: str
    lease: str

    def decide(self, change_set: ChangeSet) -> None:
        run = change_set.run(self.event.namespace, self.run_id)
        if run is None or run.lease != self.lease or run.lease_until is None or run.lease_until > change_set.now:
            return
        if run.is_leased_remotely and run.lease_until >= run.deadline:
            fail(change_set, run, self.event, Fail(timeout_error(run)))
        else:
            handle_lost_worker(change_set, run, self.event)

    def namespaces(self) -> Sequence[str]:
        return [self.event.namespace]

    def lookups(self, rules: Rules) -> list[Lookup]:
        return [RunOf(self.event.namespace, self.run_id)]
