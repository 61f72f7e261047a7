"""A server's address and key, and the connections to it."""

import asyncio
import re
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext

import httpx

from statelayer.errors import ConfigurationError, Unavailable

_AT_ONCE = 128
# Below the five seconds after which a server closes an idle connection, so that the two rarely cross.
_IDLE_SECONDS = 4
_LOOPBACK = re.compile(r"localhost|::1|127(\.\d+){3}")


class Connections:
    """One httpx client for each connection, since the cost of a request in a shared httpx pool grows with the pool.

    Brief requests take turns, with no time limit on the queue. Long ones never hold them up.
    """

    def __init__(self, url: str, api_key: str | None) -> None:
        address = _parse_address(url)
        self.url = str(address).rstrip("/").removesuffix("/v1")
        self._headers = _authorization(api_key)
        # Loading the trusted certificates takes longer than a write. Plain HTTP gets a context that trusts none.
        self._tls = httpx.create_ssl_context() if address.scheme == "https" else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        self._use_proxies = not _LOOPBACK.fullmatch(address.host)
        self._turns = asyncio.Semaphore(_AT_ONCE)
        self._idle: list[httpx.AsyncClient] = []
        self._lent: set[httpx.AsyncClient] = set()
        self.closed = False

    @asynccontextmanager
    async def lend(self, *, long: bool, fresh: bool) -> AsyncIterator[httpx.AsyncClient]:
        """A `fresh` connection cannot have gone stale, which would leave its request in doubt for no reason."""
        async with nullcontext() if long else self._turns:
            if self.closed:
                raise Unavailable("This connection was closed. Connect again.")
            client = self._idle.pop() if self._idle and not fresh else self._new()
            self._lent.add(client)
            try:
                yield client
            finally:
                self._lent.discard(client)
                if fresh or self.closed or len(self._idle) >= _AT_ONCE:
                    await client.aclose()
                else:
                    self._idle.append(client)

    def _new(self) -> httpx.AsyncClient:
        limits = httpx.Limits(keepalive_expiry=_IDLE_SECONDS)
        try:
            return httpx.AsyncClient(
                headers=self._headers, verify=self._tls, trust_env=self._use_proxies, limits=limits
            )
        except (ImportError, ValueError, httpx.InvalidURL):
            raise ConfigurationError("The proxy in HTTP_PROXY, HTTPS_PROXY or ALL_PROXY cannot be used.") from None

    async def close(self) -> None:
        self.closed = True
        clients, self._idle = [*self._idle, *self._lent], []
        for client in clients:
            await client.aclose()


def _parse_address(url: str) -> httpx.URL:
    """No message repeats the URL, which may hold a key."""
    try:
        address = httpx.URL(url.strip())
    except (httpx.InvalidURL, ValueError):
        address = httpx.URL()
    if not address.host or not 0 < (address.port or 80) <= 65535:
        raise ConfigurationError("A server's URL is http://host:port or https://host.")
    if address.userinfo or address.query or address.fragment:
        raise ConfigurationError("A server's URL has no password and no options. Give the key as api_key or --api-key.")
    return address


def _authorization(api_key: str | None) -> dict[str, str]:
    """Checked here, because the HTTP library would quote a bad header in its own error."""
    if not (key := str(api_key or "").strip()):
        return {}
    if not re.fullmatch(r"[!-~]+", key):
        raise ConfigurationError("The API key has a space or a character that no key has. Copy it again.")
    return {"Authorization": f"Bearer {key}"}
