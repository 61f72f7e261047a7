"""The HTTP API on a free port of loopback, in the test's own event loop."""

import asyncio
from contextlib import asynccontextmanager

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
