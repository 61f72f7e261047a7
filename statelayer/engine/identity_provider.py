"""Keeps an OpenID Connect provider's discovery document and signing keys, and fetches them again as they rotate."""

import asyncio
import math
from functools import cache
from time import monotonic
from typing import Any, NamedTuple

import httpx

from statelayer.addresses import is_secure_url
from statelayer.errors import Unavailable
from statelayer.logs import logger
from statelayer.model.paths import quoted

REFRESH_SECONDS: float = 300
"""A key that the provider has withdrawn is trusted for this long at most, as long as the provider answers."""
HEAD_START_SECONDS: float = 30
"""A busy process fetches this much sooner, so that no request, and no check of an open stream, waits for the answer."""
PAUSE_SECONDS: float = 2
"""The pause after a fetch that failed, or after two within this time that brought nothing new.

So forged tokens cannot flood the provider, and yet a single stale one does not hide a new key.
"""
TIMEOUT_SECONDS: float = 5

log = logger(__name__)


class Published(NamedTuple):
    """What the provider publishes: its discovery document, and its signing keys as JWKs."""

    metadata: dict[str, Any]
    keys: list[dict[str, Any]]


class IdentityProvider:
    def __init__(self, issuer: str) -> None:
        self.issuer = issuer
        self.failure: str | None = None
        """Why the last fetch failed, if it did."""
        self._published: Published | None = None
        self._fresh_until = self._paused_until = self._in_vain_at = -math.inf
        self._fetching: asyncio.Task[None] | None = None
        # Loading the certificates blocks the process for a moment, which a stranger must not be able to repeat.
        self._tls = cache(httpx.create_ssl_context)

    async def published(self) -> Published:
        """Returns the same object until the provider publishes something else. Raises if it has never answered."""
        if (seconds_left := self._fresh_until - monotonic()) < HEAD_START_SECONDS:
            fetching = self._start_fetch()
            # While the provider is down, callers go on with the known keys instead of waiting for each new try.
            if fetching and (self._published is None or (seconds_left <= 0 and self.failure is None)):
                await asyncio.wait([fetching])
        if self._published is None:
            raise self.unavailable()
        return self._published

    async def published_again(self) -> Published:
        """Asks the provider first, because a token is signed with none of the known keys."""
        if fetching := self._start_fetch():
            await asyncio.wait([fetching])
        return await self.published()

    def client_for(self, url: str) -> httpx.AsyncClient:
        """Returns a client for one of the provider's addresses. It has no timeout of its own."""
        trust_env = _is_https(url)  # A proxy has a loopback of its own, so it is used only for HTTPS.
        try:
            return httpx.AsyncClient(verify=self._tls(trust_env=trust_env), trust_env=trust_env, timeout=None)
        except OSError:
            raise Unavailable("the server's SSL_CERT_FILE names no file of certificates") from None
        except (ImportError, ValueError, httpx.InvalidURL):
            raise Unavailable("the proxy in the server's HTTPS_PROXY or ALL_PROXY cannot be used") from None

    def unavailable(self) -> Unavailable:
        return Unavailable(f"The identity provider's keys cannot be fetched: {self.failure}. Try again shortly.")

    async def close(self) -> None:
        if self._fetching:
            self._fetching.cancel()
            await asyncio.wait([self._fetching])

    def _start_fetch(self) -> asyncio.Task[None] | None:
        """Returns the one fetch that all callers share, or None during a pause."""
        if self._fetching is None or self._fetching.done():
            self._fetching = asyncio.create_task(self._fetch()) if monotonic() >= self._paused_until else None
        return self._fetching

    async def _fetch(self) -> None:
        known_keys = self._published and self._published.keys
        try:
            async with asyncio.timeout(TIMEOUT_SECONDS), self.client_for(self.issuer) as client:
                published = await _read_published(client, self.issuer)
        except Exception as error:
            self.failure = _reason(error)
            log.warning("cannot fetch the identity provider's keys", reason=self.failure)
        else:
            self.failure, self._fresh_until = None, monotonic() + REFRESH_SECONDS
            if published != self._published:
                self._published = published
        if self._published is None or self._published.keys == known_keys:
            now = monotonic()
            if self.failure or now < self._in_vain_at + PAUSE_SECONDS:
                self._paused_until = now + PAUSE_SECONDS
            self._in_vain_at = now


def _reason(error: Exception) -> str:
    if isinstance(error, TimeoutError):
        return f"it did not answer within {TIMEOUT_SECONDS:g} seconds"
    return error.detail if isinstance(error, Unavailable) else f"reading them raised {type(error).__name__}"


async def _read_published(client: httpx.AsyncClient, issuer: str) -> Published:
    metadata = await _read_object(client, f"{issuer.rstrip('/')}/.well-known/openid-configuration")
    named, address = str(metadata.get("issuer")), str(metadata.get("jwks_uri"))
    if named.rstrip("/") != issuer.rstrip("/"):
        raise Unavailable(f"it calls itself {quoted(named)}, which differs from STATELAYER_OIDC_ISSUER")
    if not is_secure_url(address) or (_is_https(issuer) and not _is_https(address)):
        raise Unavailable(f"its jwks_uri is {quoted(address)}, which is not an HTTPS address")
    keys = (await _read_object(client, address)).get("keys")
    if not isinstance(keys, list):
        raise Unavailable(f"{quoted(address)} has no list of keys")
    return Published(metadata, [key for key in keys if isinstance(key, dict) and key.get("use", "sig") == "sig"])


async def _read_object(client: httpx.AsyncClient, url: str) -> dict[str, Any]:
    try:
        reply = await client.get(url)
        document = reply.json() if reply.status_code == 200 else None
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise Unavailable(f"{quoted(url)} cannot be reached ({str(error) or type(error).__name__})") from None
    except ValueError:
        document = None
    if not isinstance(document, dict):
        raise Unavailable(f"{quoted(url)} answers with the status {reply.status_code} and no JSON object")
    return document


def _is_https(url: str) -> bool:
    return url.lower().startswith("https:")
