"""The HTTP API on a free port of loopback, in the test's own event loop."""

import asyncio
import socket
from contextlib import asynccontextmanager

import uvicorn

from statelayer_api import serve


@asynccontextmanager
async def serving(state, port=0):
    """Gives the base URL. No worker runs."""
    stop, ready = asyncio.Event(), asyncio.get_running_loop().create_future()
    server = asyncio.create_task(serve(state, port=port, stop=stop, on_ready=ready.set_result))
    try:
        await asyncio.wait([server, ready], return_when=asyncio.FIRST_COMPLETED)
        if server.done():
            server.result()
        yield ready.result()
    finally:
        stop.set()
        await server


@asynccontextmanager
async def serving_app(app):
    """Serves any ASGI application, as a host would, and gives the base URL."""
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        running = asyncio.create_task(server.serve([listener]))
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            await running
