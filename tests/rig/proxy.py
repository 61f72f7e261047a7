"""A TCP proxy on loopback, between statelayer and PostgreSQL, that can cut, stall, and drop a commit's reply."""

import asyncio
import re
from contextlib import suppress
from urllib.parse import urlsplit

# A hash in a JSON row. The grouped read before a commit sends JSON rows too, but only of keys.
_PACKED_EVENT = re.compile(rb',"[0-9a-f]{64}",')
# asyncpg's own transactions, which SQLAlchemy uses, end the word with a semicolon.
_COMMIT = re.compile(rb"COMMIT;?\0")


def is_a_commit(data):
    """The word, or the one statement that commits a group: its packed rows, or the many parameters of a lone one."""
    return _COMMIT.search(data) or _PACKED_EVENT.search(data) or re.search(rb"_stmt_\w+\0\0[\x14-\xff]", data)


class Link:
    def __init__(self, *writers):
        self.writers, self.drops_reply, self.is_aimed_at = writers, False, False
        self.flowing = asyncio.Event()
        self.flowing.set()

    def cut(self):
        for writer in self.writers:
            writer.transport.abort()


class Proxy:
    """`url` leads through it. `target` may be changed.

    With `aimed_at`, a commit is held or loses its reply only on a connection that has sent those bytes. A worker's
    periodic tasks commit at moments of their own, and would otherwise take a fault that is meant for a run.
    """

    def __init__(self, url, aimed_at=b""):
        self.target, self.links, self._aimed_at = urlsplit(url), set(), aimed_at
        self.replies_to_drop = self.commits_to_hold = 0
        self.held = asyncio.Queue()
        self.cuts_all_with_a_reply = False

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._serve, "127.0.0.1", 0)
        login, port = self.target.netloc.rpartition("@")[0], self._server.sockets[0].getsockname()[1]
        query = "&".join(filter(None, [self.target.query, "sslmode=disable"]))
        self.url = self.target._replace(netloc=f"{login}@127.0.0.1:{port}", query=query).geturl()
        return self

    async def __aexit__(self, *_):
        self._server.close()
        self.cut()

    def cut(self):
        for link in self.links:
            link.cut()
            link.flowing.set()

    async def stall(self, seconds):
        """Only the connections that are open. What was sent meanwhile arrives late, after its sender has given up."""
        stalled = list(self.links)
        for link in stalled:
            link.flowing.clear()
        await asyncio.sleep(seconds)
        for link in stalled:
            link.flowing.set()

    async def _serve(self, from_client, to_client):
        try:
            from_server, to_server = await asyncio.open_connection(self.target.hostname, self.target.port)
        except OSError:
            to_client.transport.abort()
            return
        self.links.add(link := Link(to_client, to_server))
        with suppress(asyncio.CancelledError):
            await asyncio.gather(self._ask(link, from_client, to_server), self._answer(link, from_server, to_client))
        self.links.discard(link)

    async def _ask(self, link, reader, writer):
        with suppress(OSError):
            while data := await reader.read(1 << 20):
                link.is_aimed_at |= self._aimed_at in data
                if self.replies_to_drop and link.is_aimed_at and is_a_commit(data):
                    self.replies_to_drop, link.drops_reply = self.replies_to_drop - 1, True
                elif self.commits_to_hold and link.is_aimed_at and is_a_commit(data):
                    self.commits_to_hold -= 1
                    link.flowing.clear()
                    self.held.put_nowait(link)
                await link.flowing.wait()
                if not writer.is_closing():
                    writer.write(data)
        writer.close()

    async def _answer(self, link, reader, writer):
        with suppress(OSError):
            while (data := await reader.read(1 << 20)) and not link.drops_reply:
                await link.flowing.wait()
                if not writer.is_closing():
                    writer.write(data)
        (self if link.drops_reply and self.cuts_all_with_a_reply else link).cut()
