"""`create_app(state, authenticate=…)` in a host application that knows its users by a cookie."""

from contextlib import asynccontextmanager

import pytest
from fastapi import FastAPI, HTTPException

import statelayer
from statelayer_api import create_app
from tests.api.calling import Api, ok, refused
from tests.rig.server import serving_app

SELLER = {"actor": "seller:S1", "read": ["/sellers/S1/**"], "write": ["/sellers/S1/**"]}


@pytest.fixture
def hosted(sqlite_url):
    @asynccontextmanager
    async def hosted(authenticate):
        async with statelayer.connect(sqlite_url) as state:
            host = FastAPI()
            host.mount("/state", create_app(state, authenticate=authenticate))
            async with serving_app(host) as url, Api(f"{url}/state") as api:
                api.state = state
                yield api

    return hosted


async def test_a_plain_function_names_the_caller_and_the_server_is_never_open(hosted):
    async with hosted(lambda request: SELLER if request.cookies.get("session") == "s1" else None) as api:
        assert "Sign in" in refused(await api.look("whoami"), 401, "unauthenticated")
        api.cookies["session"], api.headers["X-Forwarded-For"] = "s1", "192.0.2.1"
        assert ok(await api.look("whoami")) == {**SELLER, "admin": False, "open": False}
        assert (await api.write("/sellers/S1/offer", 1))["actor"] == "seller:S1"
        refused(await api.attempt("/sellers/S2/offer", 1), 403, "forbidden")


async def test_a_caller_that_the_host_does_not_know_may_use_a_key_that_its_admin_made(hosted):
    async with hosted(lambda request: {"actor": "ops", "admin": True} if request.cookies else None) as api:
        api.cookies["session"] = "ops"
        cron = await api.with_key("cron")
        assert ok(await cron.look("whoami"))["actor"] == "cron"


async def test_a_stream_ends_when_the_session_does(hosted):
    sessions = [SELLER]
    async with hosted(lambda _: sessions[-1]) as api, api.watching("/sellers/S1") as messages:
        sessions.append(None)
        assert [message["data"]["status"] async for message in messages] == [401]


async def test_another_site_cannot_write_with_the_hosts_cookie(hosted):
    body = '{"writes": [{"path": "/sellers/S1/offer", "value": 1}]}'
    async with hosted(lambda _: SELLER) as api:
        for sign in ({"Sec-Fetch-Site": "same-site"}, {"Origin": "https://other.invalid"}, {"Origin": "null"}):
            for kind in ({}, {"Content-Type": "text/plain; application/json"}):
                refused(await api.post("/v1/writes", content=body, headers=sign | kind), 403, "forbidden")
        assert await api.state.read("/sellers/S1/offer") is None
        ok(await api.post("/v1/writes", content=body, headers={"Sec-Fetch-Site": "same-origin"}))


@pytest.mark.parametrize(
    "answer", ["S1", True, {}, {"actor": ""}, {**SELLER, "admin": "no"}, {**SELLER, "read": "/**"}, {**SELLER, "x": 1}]
)
async def test_a_wrong_answer_admits_nobody(hosted, answer):
    async with hosted(lambda _: answer) as api:
        assert "`authenticate` gave a wrong answer" in refused(await api.look("whoami"), 500, "configuration")


@pytest.mark.parametrize(
    ("error", "status"), [(HTTPException(401), 401), (statelayer.Forbidden("No."), 403), (KeyError("secret"), 500)]
)
async def test_an_error_admits_nobody(hosted, error, status):
    async def authenticate(request):
        raise error

    async with hosted(authenticate) as api:
        reply = await api.look("whoami")
        assert (reply.status_code, "secret" in reply.text) == (status, False)
