from contextlib import AsyncExitStack

import pytest

import statelayer
from tests.client.conftest import Awaited
from tests.rig.server import serving


@pytest.fixture(params=["embedded", "http", "blocking"])
async def form(request, state, database_url):
    """The database of `state`, reached in one of the three ways."""
    async with AsyncExitStack() as stack:
        if request.param == "embedded":
            yield state
        elif request.param == "http":
            url = await stack.enter_async_context(serving(state))
            yield await stack.enter_async_context(statelayer.connect(url))
        else:
            yield Awaited(stack.enter_context(statelayer.connect_sync(database_url, poll_seconds=0.05)))


@pytest.fixture
def app():
    return statelayer.App()
