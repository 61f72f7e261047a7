"""Calls from a worker to addresses that definitions name."""

import asyncio
import ipaddress
import os
import socket
from collections.abc import AsyncIterator, Iterable
from http.cookiejar import CookieJar, DefaultCookiePolicy
from typing import Any

import httpcore
import httpx

from statelayer.errors import limit_passed
from statelayer.runtime.failures import RunFailure

_NAT64 = ipaddress.ip_network("64:ff9b::/96")
# Where clouds serve a machine's credentials, other than on a link-local address.
_METADATA = {ipaddress.ip_address(text) for text in ("fd00:ec2::254", "100.100.100.200")}


def is_forbidden(text: str) -> bool:
    """Whether an address is link-local or a metadata service's, however it is spelt."""
    address = ipaddress.ip_address(text.partition("%")[0])
    if isinstance(address, ipaddress.IPv6Address):
        within = ipaddress.IPv4Address(int(address) & 0xFFFF_FFFF) if address in _NAT64 else None
        address = address.ipv4_mapped or address.sixtofour or within or address
    return address.is_link_local or address in _METADATA


async def allowed_addresses(host: str) -> list[str]:
    try:
        found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError) as error:
        raise httpcore.ConnectError(f"{host} cannot be resolved: {error}") from None
    addresses = list(dict.fromkeys(str(entry[4][0]) for entry in found))
    for address in filter(is_forbidden, addresses):
        raise RunFailure("business", "forbidden_address", f"{host} is at {address}, which workers never call.")
    return addresses


class _GuardedNetwork(httpcore.AnyIOBackend):
    """Resolves a name once and connects to the very address that it checked, so DNS cannot change in between."""

    async def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,
        local_address: str | None = None,
        socket_options: Iterable[Any] | None = None,
    ) -> httpcore.AsyncNetworkStream:
        addresses = await allowed_addresses(host)
        for address in addresses[:-1]:
            try:
                return await super().connect_tcp(address, port, timeout, local_address, socket_options)
            except (httpcore.ConnectError, httpcore.ConnectTimeout):
                continue
        return await super().connect_tcp(addresses[-1], port, timeout, local_address, socket_options)


class _GuardedTransport(httpx.AsyncHTTPTransport):
    def __init__(self) -> None:
        # httpx takes no network backend, so the pool that it would make is made here.
        self._pool = httpcore.AsyncConnectionPool(
            ssl_context=httpx.create_ssl_context(),
            max_connections=None,
            max_keepalive_connections=64,
            keepalive_expiry=2,
            network_backend=_GuardedNetwork(),
        )


def guarded_client() -> httpx.AsyncClient:
    """Follows no redirect, uses no proxy and keeps no cookie. The run's own timeout bounds the reply."""
    no_cookies = CookieJar(DefaultCookiePolicy(allowed_domains=[]))
    timeout = httpx.Timeout(None, connect=10)
    return httpx.AsyncClient(transport=_GuardedTransport(), timeout=timeout, trust_env=False, cookies=no_cookies)


def bounded_client(limit: int, headers: dict[str, str], origin: httpx.URL | None) -> httpx.AsyncClient:
    """For a library that reads replies whole. With `origin`, it calls no other, so that a secret goes nowhere else."""

    async def check_origin(request: httpx.Request) -> None:
        if origin and (request.url.scheme, request.url.netloc) != (origin.scheme, origin.netloc):
            raise RunFailure("business", "forbidden_address", f"The secret is not sent to {request.url.host}.")

    async def bound(reply: httpx.Response) -> None:
        if reply.headers.get("content-encoding", "identity") != "identity":
            raise httpx.DecodingError("The reply is compressed, which was not asked for.")
        reply.stream = _Bounded(reply.stream, limit)

    client = guarded_client()
    client.headers.update({**headers, "accept-encoding": "identity"})
    client.event_hooks = {"request": [check_origin], "response": [bound]}
    return client


class _Bounded(httpx.AsyncByteStream):
    def __init__(self, stream: Any, limit: int) -> None:
        self._stream, self._limit = stream, limit

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._stream:
            if (size := size + len(chunk)) > self._limit:
                raise limit_passed("The size of the agent's reply", "max_request_bytes", self._limit)
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()


def secret_named(name: str) -> str:
    variable = f"STATELAYER_SECRET_{name.upper().replace('-', '_')}"
    secret = os.environ.get(f"STATELAYER_SECRET_{name}") or os.environ.get(variable)
    if not secret:
        raise RunFailure("validation", "missing_secret", f"This worker has no {variable}. Set it, and retry the run.")
    return secret.strip()
