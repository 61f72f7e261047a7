"""A run as it is stored: one subscription firing on one event."""

from hashlib import sha256
from typing import Any, NamedTuple

from statelayer.model.definitions.subscriptions import ActionKind
from statelayer.model.events import StoredEvent
from statelayer.model.replies import Claim, Intervention, Run, RunError, RunStatus, RunStep
from statelayer.model.rules import Defined
from statelayer.model.times import to_datetime
from statelayer.model.values import dumps, loads

UNFINISHED = frozenset({"pending", "running", "needs_input", "waiting"})


class Queue(NamedTuple):
    """The runs of one subscription that need the same code next. `version` is None until they have started it."""

    subscription_id: str
    kind: ActionKind
    id: str
    version: int | None

    def __str__(self) -> str:
        return f"{self.subscription_id}/{self.kind}/{self.id}/{self.version or ''}"

    @staticmethod
    def parse(text: str) -> "Queue":
        subscription_id, kind, id, version = text.split("/")
        return Queue(subscription_id, "agents" if kind == "agents" else "workflows", id, int(version or 0) or None)


class RunRecord(NamedTuple):
    """A row of `state_outbox` while the run is unfinished, and of `state_runs` once it has ended.

    Times are microseconds. `params`, `error`, `prompt`, `result`, `interventions`, `reads` and `input` are JSON text.
    """

    namespace: str
    id: str
    event_id: str
    seq: int
    path: str
    params: str | None
    subscription_id: str
    subscription_version: int
    action_kind: ActionKind
    action_id: str
    action_version: int | None
    created_at: int
    timeout: int
    time_left: int
    """What remained of this attempt's timeout when it last stopped running."""
    max_attempts: int
    backoff: int
    lane: str | None
    """Runs of one namespace that share a lane go one at a time."""
    traceparent: str | None
    status: RunStatus = "pending"
    attempt: int = 1
    failures: int = 0
    losses: int = 0
    reason: str | None = None
    error: str | None = None
    prompt: str | None = None
    result: str | None = None
    interventions: str | None = None
    started_at: int | None = None
    ended_at: int | None = None
    has_steps: bool = False
    reads: str | None = None
    awaits: int | None = None
    """Where in its record the answer to its prompt goes."""
    call: str | None = None
    """The JSON of an `AgentCall`, while a node of its workflow has handed it to an agent."""
    input: str | None = None
    lease: str | None = None
    """The hash of the token of the attempt that may write."""
    finisher: str | None = None
    """The hashes of the tokens that completed, with spaces between, so that a repeat of any is recognised."""
    recall_at: int | None = None
    """Set while work that it started elsewhere would have to be stopped; once it has ended, when to stop it."""
    stamp: int = 0
    """Differs after every change, so that a commit whose reply was lost can be recognised."""
    queue: str | None = None
    due_at: int | None = None
    """When it may next be claimed. None while it runs, waits with no timeout, or stands behind another in its lane."""
    leased_at: int | None = None
    lease_until: int | None = None
    holder: str | None = None
    """The worker whose heartbeat extends the lease; None for a remote agent."""
    wait_path: str | None = None

    def changed(self, **changes: Any) -> "RunRecord":
        """`_replace`, at a cost that depends on the changes and not on the number of fields."""
        fields = list(self)
        for name, value in changes.items():
            fields[_PLACES[name]] = value
        return tuple.__new__(RunRecord, fields)

    @property
    def has_ended(self) -> bool:
        return self.status not in UNFINISHED

    @property
    def is_blocked(self) -> bool:
        return self.status == "pending" and self.due_at is None

    @property
    def deadline(self) -> int:
        return (self.leased_at or 0) + self.time_left

    @property
    def agent_call(self) -> "AgentCall | None":
        return AgentCall(*loads(self.call)) if self.call else None

    @property
    def next_action(self) -> tuple[ActionKind, str]:
        return ("agents", call.agent_id) if (call := self.agent_call) else (self.action_kind, self.action_id)

    @property
    def next_queue(self) -> Queue:
        if call := self.agent_call:
            return Queue(self.subscription_id, "agents", call.agent_id, call.version)
        version = self.action_version if self.started_at else None
        return Queue(self.subscription_id, self.action_kind, self.action_id, version)

    @property
    def retries(self) -> int:
        """How often it has been retried by hand."""
        return sum(act["kind"] == "retry" for act in from_json(self.interventions) or ())

    @property
    def param_values(self) -> dict[str, str]:
        return loads(self.params) if self.params else {}

    @property
    def effect_key(self) -> str:
        return f"{self.id}:{call.node}" if (call := self.agent_call) else self.id

    @property
    def trigger_json(self) -> str:
        return (
            f'{{"runId":"{self.id}","subscriptionId":{dumps(self.subscription_id)},'
            f'"subscriptionVersion":{self.subscription_version},"actionVersion":{self.action_version or "null"}}}'
        )

    def to_reply(self, whole: bool = True) -> Run:
        """Unless `whole`, without what only those who may resume it can see."""
        is_agent = self.action_kind == "agents"
        return Run(
            id=self.id,
            subscription_id=self.subscription_id,
            subscription_version=self.subscription_version,
            action=(
                {"type": "execute_agent", "agentId": self.action_id}
                if is_agent
                else {"type": "execute_workflow", "workflowId": self.action_id}
            ),
            action_version=self.action_version,
            event_id=self.event_id,
            namespace=self.namespace,
            status=self.status,
            attempt=self.attempt,
            reason=self.reason,
            error=RunError.from_dict(loads(self.error)) if whole and self.error else None,
            prompt=from_json(self.prompt) if whole else None,
            result=from_json(self.result) if whole else None,
            interventions=[Intervention.from_dict(act) for act in from_json(self.interventions) or () if whole],
            created_at=to_datetime(self.created_at),
            started_at=to_datetime(self.started_at) if self.started_at else None,
            ended_at=to_datetime(self.ended_at) if self.ended_at else None,
        )


_PLACES = {name: place for place, name in enumerate(RunRecord._fields)}


class AgentCall(NamedTuple):
    """`position` is where in the workflow's record the agent's result goes."""

    node: str
    position: int
    agent_id: str
    version: int | None = None


class StepRecord(NamedTuple):
    """One entry of a run's record. Entries are only ever added.

    An entry that begins something stands at an even position. If it is a wait, its outcome follows at the next.
    """

    namespace: str
    run_id: str
    node: str
    """Empty, unless the entry belongs to the agent that this node called."""
    position: int
    kind: str
    name: str
    branch: int | None
    """None if it is replayed in order; else which call of this kind and name it was, among those replayed by name."""
    status: str
    """`done`, `skipped`, `failed`, `waiting`, `timed_out` or `erased`."""
    attempt: int
    value: str | None
    writes: str | None
    """Which of the handler's writes were committed with it."""
    at: int

    def to_reply(self) -> RunStep:
        value, at = from_json(self.value), to_datetime(self.at)
        return RunStep(self.node or None, self.kind, self.name, self.status, self.attempt, value, at)


class Lease(NamedTuple):
    """The right to make one run's next commit. `action` is the workflow or agent that is to run."""

    run: RunRecord
    token: str
    event: StoredEvent
    action: Defined[Any]

    def to_reply(self) -> Claim:
        """An agent that a workflow calls is not shown what people have told that workflow."""
        run = self.run
        reply = run.to_reply(whole=run.call is None)
        return Claim(reply, self.event, run.param_values, from_json(run.input), self.token, run.effect_key)


def token_hash(token: str) -> str:
    return sha256(token.encode(errors="replace")).hexdigest()[:32]


def from_json(text: str | None) -> Any:
    return None if text is None else loads(text)


def run_error(type: Any, code: str, message: str) -> RunError:
    """An error that can always be stored, whatever its text."""

    def fit(text: str, length: int) -> str:
        return (text if len(text) <= length else text[: length - 1] + "…").encode(errors="replace").decode()

    code = "".join(character if character.isprintable() else "?" for character in fit(code, 255))
    return RunError(type, code, fit(message, 2000))
