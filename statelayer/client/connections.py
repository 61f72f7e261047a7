"""Checks a server's URL, and pools the HTTP connections to it."""

import asyncio
import re
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext

import httpx

from statelayer.client.credentials import ApiKey, Credential
from statelayer.errors import ConfigurationError, Unavailable

_MAX_SHORT_REQUESTS = 128
# Many servers close an idle connection after five seconds. Closing it sooner keeps a request from crossing that close.
_IDLE_SECONDS = 4
_LOOPBACK = re.compile(r"localhost|::1|127(\.\d+){3}")


class Connections:
    """A connection pool with one httpx client for each connection.

    httpx's own pool is not shared, because the cost of each request in it grows with the number of connections. Short
    requests are limited in number, and the rest queue with no time limit. Long ones, such as watches, do not count
    towards that limit, so they never hold up a short one.
    """

    def __init__(self, url: str, api_key: ApiKey) -> None:
        address = _parse_address(url)
        self.url = str(address).rstrip("/").removesuffix("/v1")
        self.credential = Credential(api_key)
        # Loading the trusted certificates takes longer than a write. Plain HTTP gets a context that trusts none.
        self._tls = httpx.create_ssl_context() if address.scheme == "https" else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        self._use_proxies = not _LOOPBACK.fullmatch(address.host)
        self._short_requests = asyncio.Semaphore(_MAX_SHORT_REQUESTS)
        self._idle: list[httpx.AsyncClient] = []
        self._in_use: set[httpx.AsyncClient] = set()
        self.closed = False

    @asynccontextmanager
    async def lend(self, *, long: bool, fresh: bool) -> AsyncIterator[httpx.AsyncClient]:
        """Lends a client for one request.

        With `fresh`, its connection is new. A request that cannot be repeated needs that: if the server had just closed
        a reused connection, the request's outcome would be unknown for no good reason.
        """
        async with nullcontext() if long else self._short_requests:
            headers = await self.credential.headers()
            if self.closed:
                raise Unavailable("This connection was closed. Connect again.")
            client = self._idle.pop() if self._idle and not fresh else self._new_client()
            client.headers.pop("Authorization", None)
            client.headers.update(headers)
            self._in_use.add(client)
            try:
                yield client
            finally:
                self._in_use.discard(client)
                if fresh or self.closed or len(self._idle) >= _MAX_SHORT_REQUESTS:
                    await client.aclose()
                else:
                    self._idle.append(client)

    def _new_client(self) -> httpx.AsyncClient:
        limits = httpx.Limits(keepalive_expiry=_IDLE_SECONDS)
        try:
            return httpx.AsyncClient(verify=self._tls, trust_env=self._use_proxies, limits=limits)
        except (ImportError, ValueError, httpx.InvalidURL):
            raise ConfigurationError("The proxy in HTTP_PROXY, HTTPS_PROXY or ALL_PROXY cannot be used.") from None

    async def close(self) -> None:
        self.closed = True
        clients, self._idle = [*self._idle, *self._in_use], []
        for client in clients:
            await client.aclose()


def _parse_address(url: str) -> httpx.URL:
    """Parses a server's URL. No error repeats the URL, since it may hold a key."""
    try:
        address = httpx.URL(url.strip())
    except (httpx.InvalidURL, ValueError):
        address = httpx.URL()
    if not address.host or not 0 < (address.port or 80) <= 65535:
        raise ConfigurationError("A server's URL is http://host:port or https://host.")
    if address.userinfo or address.query or address.fragment:
        raise ConfigurationError("A server's URL has no password and no options. Give the key as api_key or --api-key.")
    return address
