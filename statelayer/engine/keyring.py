"""Finds the caller that an API key stands for. Answers are cached briefly, so a revocation applies within a second."""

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
"""The seconds for which an answer is cached."""
_KEY = re.compile(r"sl_([0-9a-f]{24})_[\w-]{43}", re.ASCII)
_MAX_CACHED = 10_000


def key_hash(key: str) -> str:
    """Returns what is stored of a key. A key is 256 random bits, so a slow password hash would add nothing."""
    return sha256(key.encode()).hexdigest()


class Keyring:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._needs_keys = False
        self._answers: dict[str, tuple[float, asyncio.Future[Any]]] = {}

    async def is_open(self) -> bool:
        """Returns true if no key has ever been made, in which case callers need none. It never becomes true again."""
        if not self._needs_keys and await self._cached("", lambda: keys.any_was_made(self._database)):
            self._needs_keys = True
        return not self._needs_keys

    async def authenticate(self, key: str | None) -> Caller:
        if not self._needs_keys and await self.is_open():
            return ANYONE
        if key is None:
            raise Unauthenticated("This server needs a key. Send it as `Authorization: Bearer KEY`.")
        parts = _KEY.fullmatch(key)
        found: tuple[str, Caller] | None = parts and await self._cached(parts[1], lambda: self._look_up(parts[1]))
        if not found or not hmac.compare_digest(found[0], key_hash(key)):
            raise Unauthenticated("This key is unknown or revoked. Ask an admin for a new one.")
        return found[1]

    def forget(self) -> None:
        """Drops the cached answers, after this process has changed a key."""
        self._answers.clear()

    async def _look_up(self, id: str) -> tuple[str, Caller] | None:
        key = await keys.in_force(self._database, id)
        if key is None:
            return None
        read, write = (tuple(map(parse_pattern, loads(patterns))) for patterns in (key.readable, key.writable))
        return key.hash, Caller(key.actor, bool(key.admin), read, write)

    async def _cached(self, name: str, look: Callable[[], Awaitable[Any]]) -> Any:
        """Lets callers share one query, and its answer until `TRUSTED_FOR` seconds after the query began."""
        until, answer = self._answers.get(name, (0, None))
        if answer is None or until < time.monotonic():
            if len(self._answers) >= _MAX_CACHED:
                self._answers.clear()
            until, answer = self._answers[name] = time.monotonic() + TRUSTED_FOR, asyncio.ensure_future(look())
            # This marks a failure as seen, since every caller that awaited it may have been cancelled.
            answer.add_done_callback(lambda done: done.cancelled() or done.exception())
        return answer.result() if answer.done() else await asyncio.shield(answer)
