"""Runs the API in the caller's event loop, beside whatever else runs there."""

import asyncio
import os
import socket
from collections.abc import Callable
from contextlib import closing
from typing import Any

import uvicorn
from fastapi import FastAPI

from statelayer.errors import ConfigurationError
from statelayer.state import State
from statelayer_api.app import create_app
from statelayer_api.connections import BoundedConnection
from statelayer_api.open_mode import FIRST_KEY, is_loopback
from statelayer_api.streams import beside

# Longer than clients and load balancers keep an idle connection, so that it is they who close it.
_KEEP_ALIVE_SECONDS = 75
_FLUSH_SECONDS = 1


async def serve(
    state: State,
    *,
    host: str = "127.0.0.1",
    port: int = 8700,
    stop: asyncio.Event,
    on_ready: Callable[[str], None] | None = None,
) -> None:
    """Serves until `stop` is set, then ends open streams and gives requests in flight `drain_seconds` to finish.

    `on_ready` is given the base URL; port 0 takes any free port. No signal handler is installed.
    """
    app = create_app(state)
    family, address = await _resolve(host, port)
    if not is_loopback(address[0]) and await app.state.database.is_open():
        raise ConfigurationError(
            f"This database has no key yet, so anyone who reached {host} would be an admin. "
            f"{FIRST_KEY}, or listen on 127.0.0.1."
        )
    with closing(_listen(family, address)) as listener:
        server = _uvicorn(app)
        await server.startup([listener])
        try:
            async with beside(server.main_loop()):  # keeps the Date header current
                if on_ready:
                    on_ready(_base_url(listener))
                await stop.wait()
        finally:
            app.state.streams.stop()
            await _shut_down(server, app.state.database.settings.drain_seconds)


async def _resolve(host: str, port: int) -> tuple[socket.AddressFamily, tuple[Any, ...]]:
    if not 0 <= port <= 65535:
        raise ConfigurationError(f"There is no port {port}. Use one from 0 to 65535.")
    try:
        found = await asyncio.get_running_loop().getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise ConfigurationError(f"The host {host!r} has no address. Use one such as 127.0.0.1.") from None
    family, *_, address = min(found, key=lambda entry: entry[0] != socket.AF_INET)
    return family, address


def _listen(family: socket.AddressFamily, address: tuple[Any, ...]) -> socket.socket:
    # asyncio turns off Nagle's delay only on sockets that name their protocol.
    listener = socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    try:
        if os.name == "posix":
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(address)
        listener.listen()
    except OSError as error:
        listener.close()
        place = f"port {address[1]} of {address[0]}"
        raise ConfigurationError(f"Cannot listen on {place}: {error.strerror}. Use another --port or --host.") from None
    return listener


def _base_url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _uvicorn(app: FastAPI) -> uvicorn.Server:
    """A server that is ready for `startup`. Its own `serve` would take over the process's signals."""
    config = uvicorn.Config(
        app,
        http=BoundedConnection,
        ws="none",
        lifespan="on",
        log_config=None,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
    )
    config.load()
    server = uvicorn.Server(config)
    server.lifespan = config.lifespan_class(config)
    return server


async def _shut_down(server: uvicorn.Server, seconds: float) -> None:
    """uvicorn's own shutdown leaves open the connection of a client that has stopped reading."""
    for listening in server.servers:
        listening.close()
    connections, requests = server.server_state.connections, server.server_state.tasks
    await asyncio.sleep(0)  # a connection that has just been accepted joins the set
    for connection in list(connections):
        connection.shutdown()
    await _until_empty(requests, seconds)
    await _until_empty(connections, _FLUSH_SECONDS)
    for connection in list(connections):
        connection.transport.abort()
    for request in requests:
        request.cancel()
    await _until_empty(requests, _FLUSH_SECONDS)
    await server.lifespan.shutdown()


async def _until_empty(group: set[Any], seconds: float) -> None:
    loop = asyncio.get_running_loop()
    deadline = loop.time() + seconds
    while group and loop.time() < deadline:
        await asyncio.sleep(0.002)
