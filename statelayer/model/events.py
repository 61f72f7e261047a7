"""The one shape of the log: every write appends an event, and reading a fact returns its latest."""

from dataclasses import dataclass, field, fields
from datetime import datetime
from json.encoder import encode_basestring as quote
from operator import attrgetter
from typing import Any, Literal, NamedTuple

from statelayer.model.times import format_time, parse_time, to_datetime
from statelayer.model.values import dumps, loads

Op = Literal["set", "merge", "delete"]
_UNREAD: Any = object()


class Trigger(NamedTuple):
    """The run that wrote an event."""

    run_id: str
    subscription_id: str
    subscription_version: int
    action_version: int | None


class EventDocument(dict[str, Any]):
    """An event as JSON. Templates trust its `path` and `namespace`, and those of no other object."""

    __slots__ = ()


@dataclass(slots=True, eq=False, repr=False)
class Event:
    id: str
    namespace: str
    seq: int
    path: str
    version: int
    op: Op
    value_json: str | None
    """The value's text exactly as it was hashed; None once redacted."""
    actor: str
    source: str
    caused_by: str | None
    root_id: str
    depth: int
    trigger_json: str | None
    reads_json: str | None
    at_micros: int
    hash: str
    _value: Any = field(default=_UNREAD, init=False)

    @property
    def value(self) -> Any:
        """The whole value after the op; None for a delete or after a redaction."""
        if self._value is _UNREAD:
            self._value = loads(self.value_json or "null")
        return self._value

    @property
    def redacted(self) -> bool:
        return self.value_json is None

    @property
    def at(self) -> datetime:
        return to_datetime(self.at_micros)

    @property
    def trigger(self) -> Trigger | None:
        if self.trigger_json is None:
            return None
        run = loads(self.trigger_json)
        return Trigger(run["runId"], run["subscriptionId"], run["subscriptionVersion"], run["actionVersion"])

    @property
    def reads(self) -> list[dict[str, Any]]:
        """The `{path, version}` of each fact that its run had read. Each can serve as a guard."""
        return list(loads(self.reads_json or "[]"))

    def to_dict(self) -> dict[str, Any]:
        """The event as the HTTP API sends it. Each call gives a fresh copy."""
        return EventDocument(
            id=self.id,
            namespace=self.namespace,
            seq=self.seq,
            path=self.path,
            version=self.version,
            op=self.op,
            value=loads(self.value_json or "null"),
            actor=self.actor,
            source=self.source,
            causedBy=self.caused_by,
            rootId=self.root_id,
            depth=self.depth,
            trigger=loads(self.trigger_json) if self.trigger_json else None,
            reads=loads(self.reads_json) if self.reads_json else [],
            at=format_time(self.at_micros),
            hash=self.hash,
            redacted=self.value_json is None,
        )

    def to_json(self) -> str:
        """The text of `to_dict()`, made without parsing the value."""
        cause = f'"{self.caused_by}"' if self.caused_by else "null"
        return (
            f'{{"id":"{self.id}","namespace":{quote(self.namespace)},"seq":{self.seq},"path":{quote(self.path)},'
            f'"version":{self.version},"op":"{self.op}","value":{self.value_json or "null"},'
            f'"actor":{quote(self.actor)},"source":{quote(self.source)},"causedBy":{cause},'
            f'"rootId":"{self.root_id}","depth":{self.depth},"trigger":{self.trigger_json or "null"},'
            f'"reads":{self.reads_json or "[]"},"at":"{format_time(self.at_micros)}","hash":"{self.hash}",'
            f'"redacted":{"true" if self.value_json is None else "false"}}}'
        )

    def copy(self) -> "Event":
        """One whose `value` can be changed without changing this one's."""
        return Event(*_public(self))

    @staticmethod
    def from_dict(event: dict[str, Any]) -> "Event":
        return Event(*public_fields(event))

    def __eq__(self, other: object) -> bool:
        return self.to_json() == other.to_json() if isinstance(other, Event) else NotImplemented

    def __hash__(self) -> int:
        return hash(self.id)

    def __reduce__(self) -> tuple[Any, ...]:
        return Event.from_dict, (self.to_dict(),)

    def __repr__(self) -> str:
        return f"Event({self.op} {self.path!r}, version={self.version}, seq={self.seq}, actor={self.actor!r})"


_public = attrgetter(*(it.name for it in fields(Event) if it.init))


@dataclass(slots=True, eq=False, repr=False)
class StoredEvent(Event):
    """An event with the columns that only statelayer reads."""

    salt: str | None
    digest: str | None
    """Kept only once the value and the salt are erased; until then it is computed from them."""
    epoch: int
    """Which definitions were in force."""
    root_namespace: str | None
    """Where its root event is, if not in its own namespace."""
    errors: int
    """0, or 1 for the first error fact of a chain, or 2 below one."""


def public_fields(event: dict[str, Any]) -> tuple[Any, ...]:
    """The arguments of `Event`, from its JSON."""
    return (
        event["id"],
        event["namespace"],
        event["seq"],
        event["path"],
        event["version"],
        event["op"],
        None if event["redacted"] else dumps(event["value"]),
        event["actor"],
        event["source"],
        event["causedBy"],
        event["rootId"],
        event["depth"],
        None if event["trigger"] is None else dumps(event["trigger"]),
        None if event["reads"] == [] else dumps(event["reads"]),
        parse_time(event["at"]),
        event["hash"],
    )


def is_fact(event: Event | None) -> bool:
    """Whether a path whose latest event is this one holds a fact."""
    return event is not None and event.op != "delete"
