"""A Python client whose `api_key` is a function outlives its tokens."""

import asyncio
import time
from contextlib import aclosing

import pytest

import statelayer
from tests.identity import test_tokens
from tests.rig.server import serving

OFFER = "/sellers/S1/offers/1"
issuer, state = test_tokens.issuer, test_tokens.state


@pytest.fixture
async def url(state):
    async with serving(state) as url:
        yield url


async def test_a_watch_goes_on_with_a_new_token(url, state, issuer, monkeypatch):
    now = time.time()
    monkeypatch.setattr("statelayer.engine.tokens.time", lambda: now)
    renewed = asyncio.Event()

    async def current_token():
        renewed.set()
        return issuer.token(exp=int(now) + 3600)

    async with (
        statelayer.connect(url, api_key=current_token) as client,
        aclosing(client.watch("/sellers/S1")) as events,
    ):
        await client.write(OFFER, 1)
        assert (await anext(events)).value == 1
        for value in (2, 3):
            renewed.clear()
            coming = asyncio.ensure_future(anext(events))
            now += 3601
            await asyncio.wait_for(renewed.wait(), 30)
            await state.write(OFFER, value)
            assert (await coming).value == value


async def test_a_blocking_client_sends_a_refused_write_once_more(url, state, issuer):
    tokens = iter([issuer.token(exp=1), issuer.token()])

    def write():
        with statelayer.connect_sync(url, api_key=lambda: next(tokens)) as client:
            return client.write(OFFER, 1)

    assert (await asyncio.to_thread(write)).actor == "seller:S1"
    assert len(await state.history(OFFER)) == 1


async def test_a_new_token_that_is_refused_too_raises(url, issuer):
    calls = []
    async with statelayer.connect(url, api_key=lambda: calls.append(1) or issuer.token(aud="another")) as client:
        for asking in (client.read(OFFER), anext(client.watch("/sellers/S1"))):
            with pytest.raises(statelayer.Unauthenticated, match="audience"):
                await asking
    assert len(calls) == 4


@pytest.mark.parametrize(("function", "words"), [(lambda: 1 / 0, "ZeroDivisionError"), (dict, "text, not dict")])
async def test_a_function_that_fails_is_named(url, function, words):
    async with statelayer.connect(url, api_key=function, retry_seconds=0) as client:
        with pytest.raises(statelayer.Unavailable, match=f"function api_key.*{words}"):
            await client.write(OFFER, 1)
