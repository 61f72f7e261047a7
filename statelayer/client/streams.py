"""What flows for long: a watch, an export and an import."""

import math
from collections.abc import AsyncGenerator, AsyncIterable, AsyncIterator, Iterable
from contextlib import aclosing

import httpx

from statelayer.client.requests import with_query
from statelayer.client.transport import PASSING, Backoff, Call, Exchange
from statelayer.errors import TooMany, from_problem
from statelayer.model.events import Event
from statelayer.model.values import loads

# A server sends a comment every 15 seconds, so a watch that hears nothing for this long has lost its connection.
_QUIET_SECONDS = 20
_CHUNK_BYTES = 64 * 1024


async def watch(exchange: Exchange, namespace: str, pattern: str | None, after_seq: int) -> AsyncGenerator[Event, None]:
    """Once a watch has begun it outlasts any outage, and goes on after the last event that it gave."""
    backoff, begun = Backoff(exchange.retry_seconds), False
    while True:
        route = with_query("watch", namespace=namespace, pattern=pattern, after_seq=after_seq)
        try:
            async with exchange.opened(Call("GET", route, waits=_QUIET_SECONDS)) as reply:
                backoff, begun = backoff if begun else Backoff(math.inf), True
                async with aclosing(_events(reply)) as events:
                    async for event in events:
                        backoff, after_seq = Backoff(math.inf), event.seq
                        yield event
        except PASSING as error:
            if exchange.connections.closed or (isinstance(error, TooMany) and not begun) or not await backoff.waited():
                raise
        else:
            await backoff.waited()


async def _events(reply: httpx.Response) -> AsyncGenerator[Event, None]:
    """Server-sent events. One that the connection cut short has no blank line after it, and is dropped."""
    kind, data = "", []
    async with aclosing(_lines(reply)) as lines:
        async for line in lines:
            name, _, text = line.rstrip("\r\n").partition(":")
            if name == "event":
                kind = text.strip()
            elif name == "data":
                data.append(text.removeprefix(" "))
            elif not line.strip():
                if kind == "error":
                    raise from_problem(loads("\n".join(data)))
                if data:
                    yield Event.from_dict(loads("\n".join(data)))
                kind, data = "", []


async def _lines(reply: httpx.Response) -> AsyncGenerator[str, None]:
    """Whole lines, split at newlines alone. httpx also splits at U+2028 and its kin, which values may hold."""
    begun: list[bytes] = []
    async for chunk in reply.aiter_bytes():
        *ended, rest = chunk.split(b"\n")
        for end in ended:
            yield b"".join([*begun, end, b"\n"]).decode()
            begun.clear()
        begun.append(rest)


async def export_lines(exchange: Exchange, namespace: str | None) -> AsyncGenerator[str, None]:
    """An export is one snapshot and cannot be resumed: one that breaks off raises."""
    call = Call("GET", with_query("export", namespace=namespace), waits=None)
    async with exchange.opened(call) as reply, aclosing(_lines(reply)) as lines:
        async for line in lines:
            yield line


async def as_chunks(lines: Iterable[bytes | str] | AsyncIterable[bytes | str]) -> AsyncIterator[bytes]:
    chunk = bytearray()
    async for line in lines if isinstance(lines, AsyncIterable) else _one_by_one(lines):
        chunk += (line.encode(errors="surrogatepass") if isinstance(line, str) else line).removesuffix(b"\n") + b"\n"
        if len(chunk) >= _CHUNK_BYTES:
            yield bytes(chunk)
            chunk.clear()
    yield bytes(chunk)


async def _one_by_one(lines: Iterable[bytes | str]) -> AsyncIterator[bytes | str]:
    for line in lines:
        yield line
