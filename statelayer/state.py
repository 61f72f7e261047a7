"""The operations of statelayer. A database and a server offer the same ones, with the same errors."""

from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, AsyncIterable, Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, Unpack

from statelayer.errors import StateLayerError
from statelayer.model.events import Event
from statelayer.model.replies import (
    Backfill,
    Claim,
    ErrorType,
    Explanation,
    Hit,
    Imported,
    Key,
    Link,
    Namespace,
    NewKey,
    Page,
    Rebuild,
    Redaction,
    Run,
    RunStatus,
    RunStep,
    Status,
    Trace,
    Trajectory,
    Verification,
)
from statelayer.model.times import Time
from statelayer.model.writes import RequestOptions, Write, WriteOptions

Kind = Literal["subscriptions", "workflows", "agents", "policies", "schedules"]
Definition = dict[str, Any]


class State(ABC):
    """What `connect` gives.

    A method that returns a `Page` returns the whole list, unless it is given `limit` or `cursor`: then it returns
    one page, which may be short or empty, and only a `next` of None ends the list.
    """

    # Writing

    @abstractmethod
    async def write(self, path: str, value: Any, **options: Unpack[WriteOptions]) -> Event:
        """Sets the fact. Once this returns, the event is durable."""

    @abstractmethod
    async def merge(self, path: str, value: Any, **options: Unpack[WriteOptions]) -> Event:
        """Applies an RFC 7386 merge patch, creating the fact if it is missing."""

    @abstractmethod
    async def delete(self, path: str, **options: Unpack[WriteOptions]) -> Event:
        """Raises `NotFound` if there is no fact."""

    @abstractmethod
    async def write_many(self, writes: Iterable[Write], **options: Unpack[RequestOptions]) -> list[Event]:
        """All or nothing, also across namespaces. The events are in the order of the writes."""

    async def try_write(self, path: str, value: Any, **options: Unpack[WriteOptions]) -> Event | None:
        """For progress notes, which must never break their caller: logs a warning where `write` would raise."""
        try:
            return await self.write(path, value, **options)
        except StateLayerError as error:
            from statelayer.logs import logger  # here, because a command that only writes should start fast

            logger("statelayer").warning("write failed", path=path, code=error.code)
            return None

    # Reading

    @abstractmethod
    async def read(self, path: str, *, as_of: Time | None = None, as_of_seq: int | None = None) -> Event | None:
        """The fact's latest event, now or as it stood then; None if there is no fact."""

    @abstractmethod
    async def read_version(self, path: str, version: int) -> Event | None:
        """That event, a delete included; None if there is none."""

    @abstractmethod
    async def wait_for(self, path: str, *, timeout: float | None = None, after_version: int = 0) -> Event | None:
        """The fact, once it exists at a version above `after_version`; None after `timeout` seconds."""

    @abstractmethod
    async def facts(
        self,
        pattern: str = "/**",
        *,
        where: Any = None,
        as_of: Time | None = None,
        as_of_seq: int | None = None,
        limit: int | None = None,
        cursor: str | None = None,
    ) -> Page[Event]:
        """Current facts by namespace, then path. `where` is a condition."""

    @abstractmethod
    async def history(self, path: str, *, limit: int | None = None, cursor: str | None = None) -> Page[Event]:
        """The path's events, oldest first."""

    @abstractmethod
    async def events(
        self,
        namespace: str | None = None,
        *,
        after_seq: int | None = None,
        pattern: str | None = None,
        actor: str | None = None,
        since: Time | None = None,
        until: Time | None = None,
        limit: int | None = None,
        cursor: str | None = None,
    ) -> Page[Event]:
        """One namespace's log in `seq` order, or, for looking and not for consuming, all events newest first."""

    @abstractmethod
    async def event(self, event_id: str) -> Event | None: ...

    @abstractmethod
    async def namespaces(
        self, pattern: str | None = None, *, limit: int | None = None, cursor: str | None = None
    ) -> Page[Namespace]:
        """The head of each namespace. With no pattern, an admin sees those under `/$system` too."""

    @abstractmethod
    def watch(self, namespace: str, *, pattern: str | None = None, after_seq: int = 0) -> AsyncGenerator[Event, None]:
        """The namespace's events after `after_seq`, for ever: in order, complete, and with no repeats."""

    # Searching by meaning

    @abstractmethod
    async def index(self, path: str, version: int, vectors: Sequence[Sequence[float]]) -> bool:
        """Lets `nearest` find the fact for as long as it is at that version. False if it no longer is."""

    @abstractmethod
    async def nearest(self, pattern: str, vector: Sequence[float], *, limit: int = 10, offset: int = 0) -> list[Hit]:
        """The current facts that match and were indexed with vectors of this length, by cosine, the best first."""

    # Definitions

    @abstractmethod
    async def define(self, kind: Kind, id: str, definition: Mapping[str, Any]) -> Definition:
        """Returns the definition with its `id`, `version` and `warnings`. Every later write is subject to it."""

    @abstractmethod
    async def undefine(self, kind: Kind, id: str) -> Definition:
        """Returns the definition that was removed. Raises `NotFound` if there is none."""

    @abstractmethod
    async def definition(self, kind: Kind, id: str) -> Definition | None: ...

    @abstractmethod
    async def definitions(
        self, kind: Kind, *, limit: int | None = None, cursor: str | None = None
    ) -> Page[Definition]: ...

    @abstractmethod
    async def apply(self, document: Mapping[str, Any], *, dry_run: bool = False) -> list[dict[str, Any]]:
        """Defines `{kind: {id: definition}}`, all or nothing.

        Returns `{kind, id, version, change, warnings}` for each; `change` is `created`, `updated` or `unchanged`.
        """

    @abstractmethod
    async def backfill(
        self, subscription_id: str, *, since: Time | None = None, dry_run: bool = False, cursor: str | None = None
    ) -> Backfill:
        """Runs the subscription over one page of past events, never twice for one. Go on while `next` is set."""

    # Runs

    @abstractmethod
    async def runs(
        self,
        *,
        namespace: str | None = None,
        event_id: str | None = None,
        subscription_id: str | None = None,
        status: RunStatus | None = None,
        order: Literal["asc", "desc"] = "asc",
        limit: int | None = None,
        cursor: str | None = None,
    ) -> Page[Run]:
        """Runs in the order of their events."""

    @abstractmethod
    async def run(self, run_id: str) -> Run | None: ...

    @abstractmethod
    async def run_steps(self, run_id: str, *, limit: int | None = None, cursor: str | None = None) -> Page[RunStep]:
        """The run's record, for those who may resume it."""

    @abstractmethod
    async def resume(self, run_id: str, value: Any = None) -> Run:
        """Answers the prompt of a run in `needs_input`."""

    @abstractmethod
    async def cancel(self, run_id: str) -> Run:
        """Stops the run: it writes nothing more."""

    @abstractmethod
    async def retry(self, run_id: str) -> Run:
        """Runs an ended, uncompleted run again from its last finished step."""

    @abstractmethod
    async def claim(self, agent_id: str, *, limit: int = 1, wait: float = 0) -> list[Claim]:
        """Leases runs of a `pull` agent, waiting up to `wait` seconds (60 at most) for the first."""

    @abstractmethod
    async def heartbeat(self, run_id: str, token: str) -> Run: ...

    @abstractmethod
    async def complete(self, run_id: str, token: str, result: Any = None, *, writes: Iterable[Write] = ()) -> Run:
        """Commits the result and the writes together. Repeating one that succeeded writes nothing."""

    @abstractmethod
    async def fail(self, run_id: str, token: str, code: str, message: str = "", *, type: ErrorType = "business") -> Run:
        """Only an error of type `execution` is retried, and only if the subscription asks."""

    # Forensics

    @abstractmethod
    async def trace_causation(
        self,
        task_id: str | None = None,
        *,
        namespace: str | None = None,
        event_id: str | None = None,
        limit: int | None = None,
        cursor: str | None = None,
    ) -> Trace:
        """Ancestors, selves and descendants, causes first. Give one of the three; it pages as a list does."""

    @abstractmethod
    async def explain(self, event_id: str) -> list[Explanation]:
        """Why each subscription whose pattern matched the event did or did not fire."""

    @abstractmethod
    async def verify(
        self,
        namespace: str,
        *,
        seq: int | None = None,
        hash: str | None = None,
        on_progress: Callable[[int], None] | None = None,
    ) -> Verification:
        """Checks the chain, the view, and the anchor if one is given. `on_progress` is told each `seq` reached."""

    @abstractmethod
    async def rebuild(self, namespace: str) -> Rebuild:
        """Restores the current view from the log."""

    @abstractmethod
    async def redact(self, path: str, *, reason: str, version: int | None = None) -> Redaction:
        """Erases the value of one version, or of all."""

    @abstractmethod
    async def erase(self, paths: Sequence[str], *, reason: str) -> int:
        """Redacts every version of these paths and deletes their facts, in one commit. Returns how many had any."""

    @abstractmethod
    def export_lines(self, namespace: str | None = None) -> AsyncGenerator[str, None]:
        """JSON Lines, each ending in a newline: everything, or one namespace's events as evidence."""

    @abstractmethod
    async def import_lines(self, lines: Iterable[bytes | str] | AsyncIterable[bytes | str]) -> Imported:
        """Fills an empty database from a whole export, or leaves it empty."""

    # Tasks

    @abstractmethod
    async def trajectory(self, task_id: str) -> Trajectory: ...

    async def completed_step_ids(self, task_id: str) -> list[str]:
        return (await self.trajectory(task_id)).completed_step_ids

    @abstractmethod
    async def reconcile_interrupted(self, task_id: str) -> list[str]:
        """Marks each step that is still `running` as failed and interrupted, and returns their ids."""

    # Monitoring

    @abstractmethod
    async def status(self) -> Status:
        """Recent writes, each subscription's backlog and failures, and the workers that are alive."""

    @abstractmethod
    async def links(self) -> list[Link]:
        """Which subscription can trigger which: as definitions tell, and as recent runs show."""

    # Keys

    @abstractmethod
    async def create_key(
        self, actor: str, *, admin: bool = False, read: list[str] | None = None, write: list[str] | None = None
    ) -> NewKey:
        """The first key must be an admin's, and closes the server for good."""

    @abstractmethod
    async def keys(self, *, limit: int | None = None, cursor: str | None = None) -> Page[Key]: ...

    @abstractmethod
    async def update_key(
        self,
        key_id: str,
        *,
        actor: str | None = None,
        admin: bool | None = None,
        read: list[str] | None = None,
        write: list[str] | None = None,
    ) -> Key:
        """Changes the fields that are given."""

    @abstractmethod
    async def revoke_key(self, key_id: str) -> Key:
        """Takes effect everywhere within a second, open streams included."""

    @abstractmethod
    async def close(self) -> None:
        """Finishes the writes that are under way, then lets go of every connection."""
