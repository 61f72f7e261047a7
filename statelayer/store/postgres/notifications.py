"""Passes news between processes by NOTIFY. Inside a commit that would serialise all commits, so it comes after."""

import asyncio
import os
from collections.abc import Callable, Collection
from contextlib import suppress
from typing import Any

from statelayer.errors import StateLayerError
from statelayer.settings import Settings
from statelayer.store.database import ALL_NEWS, News
from statelayer.store.postgres.connections import FAILURES, connect
from statelayer.store.urls import PostgresUrl

CHANNEL = "statelayer"
# News need not survive a crash, so its commit does not wait for the disk.
ANNOUNCE = f"SELECT set_config('synchronous_commit', 'off', true), pg_notify('{CHANNEL}', $1)"
_PROBE_SECONDS = 10


class Notifications:
    def __init__(self, url: PostgresUrl, settings: Settings) -> None:
        self._url, self._settings = url, settings
        self._sender = os.urandom(8).hex()

    def payload(self, news: Collection[News]) -> str:
        return " ".join([self._sender, *news])

    async def listen(self, hear: Callable[[Collection[News]], None]) -> None:
        """Listens until it is cancelled, and reconnects after any break. Behind a pooler it returns at once."""
        while not self._url.pooled:
            with suppress(StateLayerError, *FAILURES):
                await self._listen_until_lost(hear)
            await asyncio.sleep(self._settings.poll_seconds)

    async def _listen_until_lost(self, hear: Callable[[Collection[News]], None]) -> None:
        def pass_on(_connection: Any, _pid: int, _channel: str, payload: object) -> None:
            sender, *words = str(payload).split(" ")
            if sender != self._sender:
                hear([news for news in ALL_NEWS if news in words])

        connection, lost = await connect(self._url, self._settings), asyncio.Event()
        try:
            connection.add_termination_listener(lambda _: lost.set())
            await connection.add_listener(CHANNEL, pass_on)
            # Listen first and look second, so that nothing falls between the two.
            hear(ALL_NEWS)
            while not lost.is_set():
                with suppress(TimeoutError):
                    async with asyncio.timeout(_PROBE_SECONDS):
                        await lost.wait()
                # A dead socket looks alive until something is sent on it.
                await connection.execute("SELECT 1")
                # Writers are on another server by now, or soon will be, and their news goes there.
                if connection.is_read_only():
                    return
        finally:
            connection.terminate()
