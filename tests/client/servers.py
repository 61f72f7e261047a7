"""For callers that block: a server in a thread of its own. And a proxy that loses replies."""

import asyncio
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import asynccontextmanager, contextmanager, suppress
from urllib.parse import urlsplit

import statelayer
from statelayer_workers import Worker
from tests.rig.server import serving


@contextmanager
def served(database_url, app=None):
    """Gives the base URL of an API with a worker beside it."""
    ready = Future()

    async def serve():
        async with statelayer.connect(database_url) as state, Worker(state, app), serving(state) as url:
            stop = asyncio.Event()
            ready.set_result((url, asyncio.get_running_loop(), stop))
            await stop.wait()

    with ThreadPoolExecutor(1) as thread:
        server = thread.submit(asyncio.run, serve())
        server.add_done_callback(lambda _: ready.done() or ready.set_exception(server.exception()))
        url, loop, stop = ready.result()
        try:
            yield url
        finally:
            loop.call_soon_threadsafe(stop.set)
            server.result()


class Proxy:
    """Passes bytes on, but hangs up in place of the next `replies_to_lose` replies."""

    def __init__(self, target):
        self.target, self.replies_to_lose, self.requests, self._open = urlsplit(target), 0, 0, set()
        self.rewrite = lambda piece: piece

    def hang_up(self):
        for writer in self._open:
            writer.transport.abort()

    async def relay(self, from_client, to_client):
        from_server, to_server = await asyncio.open_connection(self.target.hostname, self.target.port)
        self._open |= {to_client, to_server}
        await asyncio.gather(self._copy(from_client, to_server), self._copy(from_server, to_client))

    async def _copy(self, reader, writer):
        with suppress(ConnectionError):
            while piece := await reader.read(65536):
                self.requests += b" HTTP/1.1\r\n" in piece
                if piece.startswith(b"HTTP/1.1") and self.replies_to_lose:
                    self.replies_to_lose -= 1
                    break
                writer.write(self.rewrite(piece))
        writer.close()


@asynccontextmanager
async def listening(on_connection):
    async with await asyncio.start_server(on_connection, "127.0.0.1", 0) as server:
        yield f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"


@asynccontextmanager
async def proxying(target):
    proxy = Proxy(target)
    async with listening(proxy.relay) as proxy.url:
        try:
            yield proxy
        finally:
            proxy.hang_up()
