"""The compiled set of the definitions in force, of every kind.

Each definition is stored as a fact at `/$system/{kind}/{id}`. The epoch counts all changes to definitions so far, so
comparing two epochs tells whether a compiled set is out of date.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Generic, TypeVar

from statelayer.model.calls import CALL_SUBSCRIPTION
from statelayer.model.definitions.indexes import Index
from statelayer.model.definitions.kinds import SPECS, parse_spec
from statelayer.model.definitions.policies import Policy
from statelayer.model.definitions.subscriptions import RunAgent, Subscription
from statelayer.model.events import Event
from statelayer.model.matcher import Matcher
from statelayer.model.paths import SYSTEM
from statelayer.model.patterns import Pattern
from statelayer.model.values import loads

S = TypeVar("S")
KINDS = tuple(SPECS)
_WITH_PATTERNS = ("subscriptions", "policies", "indexes")


@dataclass(frozen=True, slots=True)
class DefinitionVersion(Generic[S]):
    """One version of one definition. `at` is when it was stored, in microseconds, and `spec` is its parsed content."""

    id: str
    version: int
    at: int
    spec: S

    @property
    def has_thread(self) -> bool:
        """Only some kinds of workflow and agent have the field."""
        return getattr(self.spec, "thread", None) is not None


def definition_path(kind: str, id: str) -> str:
    return f"{SYSTEM}/{kind}/{id}"


def parse_definition_event(event: Event) -> DefinitionVersion[Any]:
    """Parses the definition that an event under `/$system` stores."""
    _, _, kind, id = event.path.split("/")
    return DefinitionVersion(
        id, event.version, event.at_micros, parse_spec(kind, id, loads(event.value_json or "null"))
    )


@dataclass(frozen=True, slots=True)
class Rules:
    """All the definitions at one epoch, with those that have a pattern arranged for matching.

    It is immutable, so a write that overlaps a change is decided wholly by the old definitions or wholly by the new.
    """

    epoch: int = 0
    by_kind: Mapping[str, Mapping[str, DefinitionVersion[Any]]] = field(
        default_factory=lambda: {kind: {} for kind in KINDS}
    )
    subscriptions: Matcher[DefinitionVersion[Subscription]] = field(default_factory=Matcher)
    policies: Matcher[DefinitionVersion[Policy]] = field(default_factory=Matcher)
    seqs: Mapping[str, int] = field(default_factory=dict)
    """For each namespace under `/$system`, the `seq` of the last event that these rules include."""
    paused: frozenset[str] = frozenset()
    """The ids of the subscriptions whose runs may not start.

    Only publishing a subscription removes it from this set. Deleting it or making it a draft does not release its runs.
    """
    looks_at_runs: bool = False
    """True if any definition has `orderBy`, `debounce`, `cancelOn` or `thread`. Otherwise no write looks at runs."""
    indexes: Matcher[DefinitionVersion[Index]] = field(default_factory=Matcher)
    cancellations: Matcher[DefinitionVersion[Subscription]] = field(default_factory=Matcher)
    """The subscriptions that have `cancelOn`, under its pattern."""
    policies_of: Callable[[str], Sequence[DefinitionVersion[Policy]]] = field(init=False, compare=False, repr=False)
    """Returns the policies that match a path. It remembers recent paths, since each write asks several times."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "policies_of", lru_cache(maxsize=1024)(self.policies.matching))

    def subscription(self, id: str) -> DefinitionVersion[Subscription] | None:
        """Looks up a subscription by id. An id such as `$call:reviewer` names one that is built into an agent."""
        if id[0] != "$":
            return self.by_kind["subscriptions"].get(id)
        agent = self.by_kind["agents"].get(id.partition(":")[2])
        return next((it for it in _built_in_subscriptions(agent) if it.id == id), None)

    def after(self, events: Iterable[Event], epoch: int) -> "Rules":
        """Returns the rules that result from applying these events under `/$system`, which must be oldest first."""
        latest, seqs, paused = {}, dict(self.seqs), set(self.paused)
        for event in events:
            latest[event.path], seqs[event.namespace] = event, event.seq
            if event.namespace == f"{SYSTEM}/subscriptions" and event.op != "delete":
                status, id = loads(event.value_json or "null")["status"], event.path.rpartition("/")[2]
                if status != "draft":
                    (paused.add if status == "paused" else paused.discard)(id)
        copies: dict[str, dict[str, DefinitionVersion[Any]]] = {}
        matchers: dict[str, Matcher[Any]] = {name: getattr(self, name) for name in (*_WITH_PATTERNS, "cancellations")}
        for path, event in latest.items():
            _, _, kind, id = path.split("/")
            if kind not in copies:
                copies[kind] = dict(self.by_kind[kind])
            for matcher, pattern, old in _matcher_entries(kind, copies[kind].pop(id, None)):
                matchers[matcher] = matchers[matcher].with_item(pattern, old.id, None)
            if event.op != "delete":
                copies[kind][id] = parse_definition_event(event)
            for matcher, pattern, new in _matcher_entries(kind, copies[kind].get(id)):
                matchers[matcher] = matchers[matcher].with_item(pattern, new.id, new)
        by_kind = {**self.by_kind, **copies}
        specs = (it.spec for it in by_kind["subscriptions"].values())
        looks_at_runs = any(spec.order_by or spec.debounce or spec.cancel_on for spec in specs)
        looks_at_runs |= any(it.has_thread for kind in ("workflows", "agents") for it in by_kind[kind].values())
        return Rules(epoch, by_kind, seqs=seqs, paused=frozenset(paused), looks_at_runs=looks_at_runs, **matchers)


def _matcher_entries(
    kind: str, defined: DefinitionVersion[Any] | None
) -> Iterator[tuple[str, Pattern, DefinitionVersion[Any]]]:
    """Yields what a definition adds to the matchers: a matcher's name, a pattern and an item."""
    if kind == "agents":
        yield from (("subscriptions", it.spec.compiled_pattern, it) for it in _built_in_subscriptions(defined))
    if defined and kind in _WITH_PATTERNS:
        yield kind, defined.spec.compiled_pattern, defined
    if defined and kind == "subscriptions" and defined.spec.cancel_on:
        yield "cancellations", defined.spec.cancel_on.compiled_pattern, defined


def _built_in_subscriptions(agent: DefinitionVersion[Any] | None) -> list[DefinitionVersion[Subscription]]:
    """Returns the subscriptions that every agent has without anyone defining them.

    `$call:{agent}` runs the agent when another agent calls it. If the agent is served over A2A, `$a2a:{agent}` runs it
    for each incoming message.
    """
    if agent is None:
        return []
    patterns = {CALL_SUBSCRIPTION: f"/*/*/agents/{agent.id}/calls/*"}
    if agent.spec.a2a:
        patterns["$a2a:"] = f"/a2a/*/messages/{agent.id}/*"
    action = RunAgent.model_construct(type="execute_agent", agent_id=agent.id)
    return [
        DefinitionVersion(
            prefix + agent.id,
            agent.version,
            agent.at,
            Subscription.model_construct(pattern=pattern, action=action, condition="$event.op eq set"),
        )
        for prefix, pattern in patterns.items()
    ]
