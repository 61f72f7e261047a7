"""STATELAYER_PUBLIC_URL, in each place where statelayer gives out its own address."""

import httpx
import pytest

import statelayer
from statelayer.settings import load_settings
from statelayer_api import create_app
from tests.api.calling import PULL, Api, ok, started
from tests.rig.remote import remote
from tests.rig.working import working

PUBLIC = "https://state.example/our%20state"


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("https://Example.com:443/", "https://example.com"),
        (" http://[::1]:8700/state/\n", "http://[::1]:8700/state"),
        ("https://bücher.example/our state", "https://xn--bcher-kva.example/our%20state"),
        ("", None),
    ],
)
def test_the_address_is_put_in_its_normal_form(monkeypatch, given, expected):
    monkeypatch.setenv("STATELAYER_PUBLIC_URL", given)
    assert load_settings().public_url == expected


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ("example.com", "valid URL"),
        ("example.com:8700", "'http' or 'https'"),
        ("https://example.com:99999", "port"),
        ("https://me:hidden@example.com", "password"),
        ("https://example.com/?", "query"),
        ("https://example.com/#/runs", "fragment"),
    ],
)
def test_a_wrong_address_is_refused_with_the_cause_and_is_not_quoted(monkeypatch, given, cause):
    monkeypatch.setenv("STATELAYER_PUBLIC_URL", given)
    with pytest.raises(statelayer.ConfigurationError, match=f"STATELAYER_PUBLIC_URL is wrong: .*{cause}") as raised:
        load_settings()
    assert "example.com" not in str(raised.value)


@pytest.mark.parametrize("prefix", ["", "/our%20state"], ids=["removed by the proxy", "kept"])
async def test_a_server_gives_out_the_address_whatever_a_request_says(sqlite_url, prefix):
    async with started(sqlite_url, public_url=PUBLIC) as first:
        api = await first.with_key("ops", admin=True)
        api.headers.update({"Host": "other.example", "X-Forwarded-Proto": "http", "X-Forwarded-Host": "other.example"})
        ok(await api.put(f"{prefix}/v1/agents/far away", json={"kind": "pull", "a2a": True}))
        card = ok(await api.get(f"{prefix}/a2a/far away/.well-known/agent-card.json"))
        assert [it["url"] for it in card["supportedInterfaces"]] == [f"{PUBLIC}/a2a/far%20away"]
        assert ok(await api.get(f"{prefix}/a2a"))["items"] == [card]
        assert (await api.get("/our%20state")).headers["location"] == f"{PUBLIC}/"
        [server] = ok(await api.get(f"{prefix}/openapi.json"))["servers"]
        assert httpx.URL(PUBLIC).join(server["url"]) == PUBLIC


async def handed_off(state):
    """Returns the body that a webhook gets, which accepts its run."""
    with remote(lambda _: (202, b"")) as agent:
        await state.define("agents", "far", {"kind": "webhook", "url": agent.url})
        await state.define("subscriptions", "s", {"pattern": "/tasks/*/go", "action": PULL})
        async with working(state):
            await state.write("/tasks/T/go", 1)
        return agent.calls.get_nowait().json


@pytest.mark.parametrize(
    ("route", "field", "status"), [("complete", "result", "completed"), ("fail", "error", "failed")]
)
async def test_a_webhook_is_told_where_to_send_its_token(database_url, route, field, status):
    async with statelayer.connect(database_url, public_url=PUBLIC) as state:
        call = await handed_off(state)
        assert call["callbacks"][route] == f"{PUBLIC}/v1/runs/{call['run']['id']}/{route}"
        await state.create_key("ops", admin=True)
        async with Api(PUBLIC, transport=httpx.ASGITransport(create_app(state), root_path="/our state")) as api:
            ok(await api.post(call["callbacks"]["emit"], json={"token": call["token"], "chunks": ["half way"]}))
            run = ok(await api.post(call["callbacks"][route], json={"token": call["token"], field: "that is all"}))
    assert run["status"] == status


async def test_without_the_setting_a_webhook_gets_no_callbacks(state):
    assert set(await handed_off(state)) == {"run", "event", "params", "input", "token", "effectKey"}
