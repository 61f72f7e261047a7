"""`State` over HTTP: one route for each method, and whether its request may be sent twice."""

import math
import time
from collections.abc import AsyncGenerator, AsyncIterable, Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, TypeVar, Unpack

from statelayer.client import streams
from statelayer.client.connections import Connections
from statelayer.client.requests import (
    at_definition,
    at_key,
    at_path,
    at_run,
    at_task,
    body,
    definition_body,
    of_kind,
    time_text,
    with_query,
    write_call,
    write_list,
)
from statelayer.client.transport import Call, Exchange
from statelayer.errors import ConfigurationError, NotFound
from statelayer.model import replies
from statelayer.model.events import Event
from statelayer.model.ids import parse_id
from statelayer.model.numbers import parse_count, parse_seconds
from statelayer.model.paths import parse_namespace, parse_path
from statelayer.model.replies import Hit, Key, Page, Run, Trace, paged
from statelayer.model.times import Time
from statelayer.model.writes import RequestOptions, Write, WriteOptions
from statelayer.state import Definition, Kind, State

T = TypeVar("T")
_LONGEST_WAIT = 60


def open_remote(url: str, api_key: str | None, timeout: float = 30, retry_seconds: float = 10, **others: Any) -> State:
    """Connects with the first request, so that a script which makes one pays for one."""
    for name in others:
        raise ConfigurationError(f"A server's URL takes api_key, timeout and retry_seconds, not {name}.")
    timeout, retry_seconds = parse_seconds(timeout, "timeout"), parse_seconds(retry_seconds, "retry_seconds")
    return Remote(Exchange(Connections(url, api_key), timeout, retry_seconds))


class Remote(State):
    def __init__(self, exchange: Exchange) -> None:
        self._exchange, self._send = exchange, exchange.send

    async def close(self) -> None:
        await self._exchange.close()

    async def _find(self, make: Callable[[Any], T], target: str, waits: float = 0) -> T | None:
        try:
            return make(await self._send(Call("GET", target, waits=waits)))
        except NotFound:
            return None

    async def _list(
        self, make: Callable[[Any], T], route: str, limit: int | None, cursor: str | None, **query: Any
    ) -> Page[T]:
        async def fetch(limit: int, cursor: str | None) -> Page[T]:
            page = await self._send(Call("GET", with_query(route, limit=limit, cursor=cursor, **query)))
            return Page(map(make, page["items"]), page["next"])

        return await paged(fetch, limit, cursor)

    async def write(self, path: str, value: Any, **options: Unpack[WriteOptions]) -> Event:
        return Event.from_dict(await self._send(write_call("PUT", at_path("facts", path), options, value=value)))

    async def merge(self, path: str, value: Any, **options: Unpack[WriteOptions]) -> Event:
        return Event.from_dict(await self._send(write_call("PATCH", at_path("facts", path), options, value=value)))

    async def delete(self, path: str, **options: Unpack[WriteOptions]) -> Event:
        return Event.from_dict(await self._send(write_call("DELETE", at_path("facts", path), options)))

    async def write_many(self, writes: Iterable[Write], **options: Unpack[RequestOptions]) -> list[Event]:
        reply = await self._send(write_call("POST", "writes", options, writes=write_list(writes)))
        return [Event.from_dict(event) for event in reply["events"]]

    async def read(self, path: str, *, as_of: Time | None = None, as_of_seq: int | None = None) -> Event | None:
        return await self._find(Event.from_dict, with_query(at_path("facts", path), as_of=as_of, as_of_seq=as_of_seq))

    async def read_version(self, path: str, version: int) -> Event | None:
        target = with_query(at_path("facts", path), version=parse_count(version, "version"))
        return await self._find(Event.from_dict, target)

    async def wait_for(self, path: str, *, timeout: float | None = None, after_version: int = 0) -> Event | None:
        deadline = time.monotonic() + (math.inf if timeout is None else parse_seconds(timeout, "timeout"))
        while True:
            wait = round(min(max(deadline - time.monotonic(), 0), _LONGEST_WAIT), 3)
            target = with_query(at_path("facts", path), wait=wait, after_version=after_version)
            if (event := await self._find(Event.from_dict, target, wait)) or time.monotonic() >= deadline:
                return event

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
        only = {"pattern": pattern, "where": where, "as_of": as_of, "as_of_seq": as_of_seq}
        return await self._list(Event.from_dict, "facts", limit, cursor, **only)

    async def history(self, path: str, *, limit: int | None = None, cursor: str | None = None) -> Page[Event]:
        return await self._list(Event.from_dict, at_path("history", path), limit, cursor)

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
        only = {"after_seq": after_seq, "pattern": pattern, "actor": actor, "since": since, "until": until}
        return await self._list(Event.from_dict, "events", limit, cursor, namespace=namespace, **only)

    async def event(self, event_id: str) -> Event | None:
        return await self._find(Event.from_dict, f"events/{id}") if (id := parse_id(event_id)) else None

    async def namespaces(
        self, pattern: str | None = None, *, limit: int | None = None, cursor: str | None = None
    ) -> Page[replies.Namespace]:
        return await self._list(replies.Namespace.from_dict, "namespaces", limit, cursor, pattern=pattern)

    def watch(self, namespace: str, *, pattern: str | None = None, after_seq: int = 0) -> AsyncGenerator[Event, None]:
        return streams.watch(self._exchange, namespace, pattern, after_seq)

    async def define(self, kind: Kind, id: str, definition: Mapping[str, Any]) -> Definition:
        call = Call("PUT", at_definition(kind, id), definition_body(definition), "repeatable")
        return dict(await self._send(call))

    async def undefine(self, kind: Kind, id: str) -> Definition:
        return dict(await self._send(Call("DELETE", at_definition(kind, id), effect="once")))

    async def definition(self, kind: Kind, id: str) -> Definition | None:
        return await self._find(dict, at_definition(kind, id))

    async def definitions(self, kind: Kind, *, limit: int | None = None, cursor: str | None = None) -> Page[Definition]:
        return await self._list(dict, of_kind(kind), limit, cursor)

    async def apply(self, document: Mapping[str, Any], *, dry_run: bool = False) -> list[dict[str, Any]]:
        content = definition_body({"definitions": document, "dryRun": dry_run})
        return list((await self._send(Call("POST", "apply", content, "repeatable")))["items"])

    async def backfill(
        self, subscription_id: str, *, since: Time | None = None, dry_run: bool = False, cursor: str | None = None
    ) -> replies.Backfill:
        content = body(since=None if since is None else time_text(since, "since"), dry_run=dry_run, cursor=cursor)
        route = at_definition("subscriptions", subscription_id) + "/backfill"
        return replies.Backfill.from_dict(await self._send(Call("POST", route, content, "repeatable")))

    async def runs(
        self,
        *,
        namespace: str | None = None,
        event_id: str | None = None,
        subscription_id: str | None = None,
        status: replies.RunStatus | None = None,
        order: Literal["asc", "desc"] = "asc",
        limit: int | None = None,
        cursor: str | None = None,
    ) -> Page[Run]:
        only = {"namespace": namespace, "event_id": event_id, "subscription_id": subscription_id, "status": status}
        return await self._list(Run.from_dict, "runs", limit, cursor, order=order, **only)

    async def run(self, run_id: str) -> Run | None:
        return await self._find(Run.from_dict, at_run(run_id)) if parse_id(run_id) else None

    async def run_steps(
        self, run_id: str, *, limit: int | None = None, cursor: str | None = None
    ) -> Page[replies.RunStep]:
        return await self._list(replies.RunStep.from_dict, f"{at_run(run_id)}/steps", limit, cursor)

    async def _act(self, run_id: str, action: str, **fields: Any) -> Run:
        """Sent twice, a resume could answer the run's next prompt, and a retry could start yet another attempt."""
        effect: Literal["repeatable", "once"] = "repeatable" if action in ("heartbeat", "complete") else "once"
        return Run.from_dict(await self._send(Call("POST", f"{at_run(run_id)}/{action}", body(**fields), effect)))

    async def resume(self, run_id: str, value: Any = None) -> Run:
        return await self._act(run_id, "resume", value=value)

    async def cancel(self, run_id: str) -> Run:
        return await self._act(run_id, "cancel")

    async def retry(self, run_id: str) -> Run:
        return await self._act(run_id, "retry")

    async def claim(self, agent_id: str, *, limit: int = 1, wait: float = 0) -> list[replies.Claim]:
        # Runs whose claim was lost on the way are handed out again when their leases end, whether or not we ask anew.
        content = body(agent_id=agent_id, limit=limit, wait=parse_seconds(wait, "wait", _LONGEST_WAIT))
        reply = await self._send(Call("POST", "runs/claim", content, "repeatable", waits=wait))
        return [replies.Claim.from_dict(claim) for claim in reply["items"]]

    async def heartbeat(self, run_id: str, token: str) -> Run:
        return await self._act(run_id, "heartbeat", token=token)

    async def complete(self, run_id: str, token: str, result: Any = None, *, writes: Iterable[Write] = ()) -> Run:
        return await self._act(run_id, "complete", token=token, result=result, writes=write_list(writes) or None)

    async def fail(
        self, run_id: str, token: str, code: str, message: str = "", *, type: replies.ErrorType = "business"
    ) -> Run:
        return await self._act(run_id, "fail", token=token, error={"type": type, "code": code, "message": message})

    async def trace_causation(
        self,
        task_id: str | None = None,
        *,
        namespace: str | None = None,
        event_id: str | None = None,
        limit: int | None = None,
        cursor: str | None = None,
    ) -> Trace:
        runs: list[Run] = []

        async def fetch(limit: int, cursor: str | None) -> Page[Event]:
            subject = {"task_id": task_id, "namespace": namespace, "event_id": event_id}
            target = with_query("trace", limit=limit, cursor=cursor, **subject)
            page = Trace.from_dict(await self._send(Call("GET", target)))
            runs.extend(page.runs)
            return Page(page.events, page.next)

        events = await paged(fetch, limit, cursor)
        return Trace(list(events), runs, events.next)

    async def explain(self, event_id: str) -> list[replies.Explanation]:
        reply = await self._send(Call("GET", with_query("explain", event_id=event_id)))
        return [replies.Explanation.from_dict(item) for item in reply["items"]]

    async def verify(
        self,
        namespace: str,
        *,
        seq: int | None = None,
        hash: str | None = None,
        on_progress: Callable[[int], None] | None = None,
    ) -> replies.Verification:
        target = with_query("verify", namespace=parse_namespace(namespace), seq=seq, hash=hash)
        result = replies.Verification.from_dict(await self._send(Call("GET", target, waits=None)))
        if on_progress:
            on_progress(result.seq)
        return result

    async def rebuild(self, namespace: str) -> replies.Rebuild:
        call = Call("POST", "rebuild", body(namespace=parse_namespace(namespace)), "repeatable", waits=None)
        return replies.Rebuild.from_dict(await self._send(call))

    async def redact(self, path: str, *, reason: str, version: int | None = None) -> replies.Redaction:
        call = Call("POST", "redact", body(path=parse_path(path), reason=reason, version=version), "once", waits=None)
        return replies.Redaction.from_dict(await self._send(call))

    async def erase(self, paths: Sequence[str], *, reason: str) -> int:
        return int((await self._send(Call("POST", "erase", body(paths=paths, reason=reason), "once", None)))["erased"])

    async def index(self, path: str, version: int, vectors: Sequence[Sequence[float]]) -> bool:
        call = Call("POST", "index", body(path=path, version=version, vectors=vectors), "repeatable")
        return bool((await self._send(call))["indexed"])

    async def nearest(self, pattern: str, vector: Sequence[float], *, limit: int = 10, offset: int = 0) -> list[Hit]:
        call = Call("POST", "nearest", body(pattern=pattern, vector=vector, limit=limit, offset=offset))
        return [Hit.from_dict(item) for item in (await self._send(call))["items"]]

    def export_lines(self, namespace: str | None = None) -> AsyncGenerator[str, None]:
        return streams.export_lines(self._exchange, namespace)

    async def import_lines(self, lines: Iterable[bytes | str] | AsyncIterable[bytes | str]) -> replies.Imported:
        call = Call("POST", "import", streams.as_chunks(lines), "once", waits=None)
        return replies.Imported.from_dict(await self._send(call))

    async def trajectory(self, task_id: str) -> replies.Trajectory:
        return replies.Trajectory.from_dict(await self._send(Call("GET", f"{at_task(task_id)}/trajectory")))

    async def reconcile_interrupted(self, task_id: str) -> list[str]:
        # A second one would reply with no ids, and could interrupt a step that has started since.
        return list((await self._send(Call("POST", f"{at_task(task_id)}/reconcile", effect="once")))["stepIds"])

    async def status(self) -> replies.Status:
        return replies.Status.from_dict(await self._send(Call("GET", "status")))

    async def links(self) -> list[replies.Link]:
        return [replies.Link.from_dict(item) for item in (await self._send(Call("GET", "links")))["items"]]

    async def create_key(
        self, actor: str, *, admin: bool = False, read: list[str] | None = None, write: list[str] | None = None
    ) -> replies.NewKey:
        call = Call("POST", "keys", body(actor=actor, admin=admin, read=read, write=write), "once")
        return replies.NewKey.from_dict(await self._send(call))

    async def keys(self, *, limit: int | None = None, cursor: str | None = None) -> Page[Key]:
        return await self._list(Key.from_dict, "keys", limit, cursor)

    async def update_key(
        self,
        key_id: str,
        *,
        actor: str | None = None,
        admin: bool | None = None,
        read: list[str] | None = None,
        write: list[str] | None = None,
    ) -> Key:
        call = Call("PATCH", at_key(key_id), body(actor=actor, admin=admin, read=read, write=write), "repeatable")
        return Key.from_dict(await self._send(call))

    async def revoke_key(self, key_id: str) -> Key:
        return Key.from_dict(await self._send(Call("DELETE", at_key(key_id), effect="once")))
