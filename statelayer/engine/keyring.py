"""From a key to its caller. Answers are kept for a moment, so a revocation takes effect everywhere within a second."""

import asyncio
import hmac
import re
import time
from collections.abc import Awaitable, Callable
from hashlib import sha256
from typing import Any

from statelayer.errors import Unauthenticated
from statelayer.model.access import ANYONE, Caller
from statelayer.model.patterns import parse_pattern
from statelayer.model.values import loads
from statelayer.store import keys
from statelayer.store.database import Database

TRUSTED_FOR = 0.25
_KEY = re.compile(r"sl_([0-9a-f]{24})_[\w-]{43}", re.ASCII)
_KEPT = 10_000


def key_hash(key: str) -> str:
    """A key is 256 random bits, so a slow hash would add nothing."""
    return sha256(key.encode()).hexdigest()


class Keyring:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._is_closed = False
        self._recent: dict[str, tuple[float, asyncio.Future[Any]]] = {}

    async def is_open(self) -> bool:
        if not self._is_closed and await self._recently("", lambda: keys.any_was_made(self._database)):
            self._is_closed = True
        return not self._is_closed

    async def authenticate(self, key: str | None) -> Caller:
        if not self._is_closed and await self.is_open():
            return ANYONE
        if key is None:
            raise Unauthenticated("This server needs a key. Send it as `Authorization: Bearer KEY`.")
        parts = _KEY.fullmatch(key)
        found: tuple[str, Caller] | None = parts and await self._recently(parts[1], lambda: self._look_up(parts[1]))
        if not found or not hmac.compare_digest(found[0], key_hash(key)):
            raise Unauthenticated("This key is unknown or revoked. Ask an admin for a new one.")
        return found[1]

    def forget(self) -> None:
        self._recent.clear()

    async def _look_up(self, id: str) -> tuple[str, Caller] | None:
        key = await keys.in_force(self._database, id)
        if key is None:
            return None
        read, write = (tuple(map(parse_pattern, loads(patterns))) for patterns in (key.readable, key.writable))
        return key.hash, Caller(key.actor, bool(key.admin), read, write)

    async def _recently(self, name: str, look: Callable[[], Awaitable[Any]]) -> Any:
        """Callers share one look-up, and its answer until `TRUSTED_FOR` seconds after it began."""
        until, answer = self._recent.get(name, (0, None))
        if answer is None or until < time.monotonic():
            if len(self._recent) >= _KEPT:
                self._recent.clear()
            until, answer = self._recent[name] = time.monotonic() + TRUSTED_FOR, asyncio.ensure_future(look())
            answer.add_done_callback(lambda done: done.cancelled() or done.exception())
        return answer.result() if answer.done() else await asyncio.shield(answer)
