import asyncio
import inspect
import socket
from contextlib import AsyncExitStack

import pytest

import statelayer
from tests.rig.server import serving


class Awaited:
    """The blocking form behind the async interface, so that one test serves every form."""

    def __init__(self, blocking):
        self._blocking = blocking

    def __getattr__(self, name):
        method = getattr(self._blocking, name)
        if inspect.iscoroutinefunction(getattr(statelayer.State, name)):
            return lambda *args, **kwargs: asyncio.to_thread(method, *args, **kwargs)

        async def stream(*args, **kwargs):
            items = method(*args, **kwargs)
            while (item := await asyncio.to_thread(next, items, None)) is not None:
                yield item

        return stream


@pytest.fixture
def deaf_port():
    """Ours, and refusing every connection."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


@pytest.fixture
async def embedded(sqlite_url):
    async with statelayer.connect(sqlite_url) as state:
        yield state


@pytest.fixture
async def server_url(embedded):
    async with serving(embedded) as url:
        yield url


@pytest.fixture(params=["embedded", "http", "blocking"])
async def form(request, embedded, sqlite_url):
    """The database of `embedded`, reached in one of the three ways."""
    async with AsyncExitStack() as stack:
        if request.param == "embedded":
            yield embedded
        elif request.param == "http":
            url = await stack.enter_async_context(serving(embedded))
            yield await stack.enter_async_context(statelayer.connect(url))
        else:
            yield Awaited(stack.enter_context(statelayer.connect_sync(sqlite_url, poll_seconds=0.05)))
