"""The definitions in force at one epoch, compiled. The epoch counts all changes to definitions so far."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from statelayer.model.definitions.kinds import SPECS, parse_spec
from statelayer.model.definitions.policies import Policy
from statelayer.model.definitions.subscriptions import Subscription
from statelayer.model.events import Event
from statelayer.model.matcher import Matcher
from statelayer.model.paths import SYSTEM
from statelayer.model.values import loads

S = TypeVar("S")
KINDS = tuple(SPECS)


@dataclass(frozen=True, slots=True)
class Defined(Generic[S]):
    """One version of one definition."""

    id: str
    version: int
    at: int
    spec: S


def definition_path(kind: str, id: str) -> str:
    return f"{SYSTEM}/{kind}/{id}"


def defined_by(event: Event) -> Defined[Any]:
    _, _, kind, id = event.path.split("/")
    return Defined(id, event.version, event.at_micros, parse_spec(kind, id, loads(event.value_json or "null")))


@dataclass(frozen=True, slots=True)
class Rules:
    """It never changes, so a decision sees wholly the old definitions or wholly the new."""

    epoch: int = 0
    by_kind: Mapping[str, Mapping[str, Defined[Any]]] = field(default_factory=lambda: {kind: {} for kind in KINDS})
    subscriptions: Matcher[Defined[Subscription]] = field(default_factory=Matcher)
    policies: Matcher[Defined[Policy]] = field(default_factory=Matcher)
    seqs: Mapping[str, int] = field(default_factory=dict)
    """How far each namespace of `/$system` has been read."""

    def subscription(self, id: str) -> Defined[Subscription] | None:
        return self.by_kind["subscriptions"].get(id)

    def after(self, events: Iterable[Event], epoch: int) -> "Rules":
        """The rules once these events of `/$system`, oldest first, have happened."""
        latest, seqs = {}, dict(self.seqs)
        for event in events:
            latest[event.path], seqs[event.namespace] = event, event.seq
        copies: dict[str, dict[str, Defined[Any]]] = {}
        matchers: dict[str, Matcher[Any]] = {"subscriptions": self.subscriptions, "policies": self.policies}
        for path, event in latest.items():
            _, _, kind, id = path.split("/")
            if kind not in copies:
                copies[kind] = dict(self.by_kind[kind])
            if (old := copies[kind].pop(id, None)) and kind in matchers:
                matchers[kind] = matchers[kind].with_item(old.spec.compiled_pattern, id, None)
            if event.op != "delete":
                new = copies[kind][id] = defined_by(event)
                if kind in matchers:
                    matchers[kind] = matchers[kind].with_item(new.spec.compiled_pattern, id, new)
        return Rules(epoch, {**self.by_kind, **copies}, matchers["subscriptions"], matchers["policies"], seqs)
