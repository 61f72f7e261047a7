"""The API with the tokens of a real identity provider, which rotates its keys, goes down and comes back."""

import asyncio
import time

import jwt
import pytest

import statelayer
from statelayer.engine import identity_provider, tokens
from tests.api.calling import ok, refused, until
from tests.rig.provider import AUDIENCE, Provider, signing_key

SELLERS = {
    "condition": "$token.groups contains sellers",
    "actor": "seller:{$token.sub}",
    "read": ["/sellers/{$token.sub}/**"],
    "write": ["/sellers/{$token.sub}/offers/*"],
}


@pytest.fixture
def provider():
    with Provider(clients={"service": {"sub": "S1", "groups": ["sellers"]}}) as running:
        yield running


@pytest.fixture
async def state(sqlite_url, provider):
    async with statelayer.connect(sqlite_url, oidc_issuer=provider.issuer, oidc_audience=AUDIENCE) as connected:
        await connected.apply({"roles": {"sellers": SELLERS}})
        yield connected


async def whoami(api, token):
    return await api.holding(token).look("whoami")


async def test_a_token_has_its_roles_rights_and_no_more(api, provider):
    seller, other = api.holding(provider.token()), api.holding(provider.token(sub="S2"))
    assert (await seller.write("/sellers/S1/offers/a", 5))["actor"] == "seller:S1"
    assert (await seller.each("value", "facts"), await other.each("value", "facts")) == ([5], [])
    refused(await other.attempt("/sellers/S1/offers/a", 1), 403, "forbidden")
    refused(await seller.attempt("/sellers/S1/rating", 5), 403, "forbidden")
    assert "No role applies" in refused(await whoami(api, provider.token(groups=["resellers"])), 403, "forbidden")
    refused(await api.look("whoami"), 401, "unauthenticated")


async def test_the_provider_is_asked_once_however_many_tokens_and_requests_there_are(api, provider):
    issued = [provider.token(sub=f"S{number}") for number in range(5)]
    replies = await asyncio.gather(*(whoami(api, token) for token in issued * 10))
    assert len({ok(reply)["actor"] for reply in replies}) == 5
    assert [path for path in provider.requests() if path != "/token"] == ["/.well-known/openid-configuration", "/jwks"]


async def test_a_new_key_is_accepted_at_once_and_a_withdrawn_one_no_longer(api, provider):
    [first], second, oldest = provider.options["keys"], signing_key(), provider.token()
    ok(await whoami(api, oldest))
    provider.restart(keys=[second, first])
    older = provider.token()
    for token in (older, oldest):
        ok(await whoami(api, token))
    provider.restart(keys=[signing_key(), second])
    for token in (provider.token(), older):
        ok(await whoami(api, token))
    assert "not signed" in refused(await whoami(api, oldest), 401, "unauthenticated")


async def test_a_provider_that_was_never_reached_is_a_503_until_it_is_back(api, state, provider, no_pause):
    token, key = provider.token(), await state.create_key("platform:ops", admin=True)
    provider.stop()
    assert "identity provider" in refused(await whoami(api, token), 503, "unavailable")
    assert ok(await whoami(api, key.key))["actor"] == "platform:ops"
    ok(await api.get("/readyz"))
    provider.start()
    assert ok(await whoami(api, token))["actor"] == "seller:S1"


async def test_known_keys_serve_while_the_provider_is_down(api, provider, no_pause, monkeypatch):
    monkeypatch.setattr(identity_provider, "REFRESH_SECONDS", 0)
    seen, unseen = provider.token(), provider.token(sub="S2")
    ok(await whoami(api, seen))
    provider.restart(keys=[signing_key(), *provider.options["keys"]])
    of_a_new_key = provider.token()
    provider.stop()
    assert [ok(await whoami(api, token))["actor"] for token in (seen, unseen)] == ["seller:S1", "seller:S2"]
    refused(await whoami(api, of_a_new_key), 503, "unavailable")
    provider.start()

    async def is_accepted():
        return (await whoami(api, of_a_new_key)).is_success

    await until(is_accepted)


async def test_a_token_that_is_not_for_this_server_or_not_from_the_provider_is_refused(api, provider):
    good = provider.token()
    claims, kid = jwt.decode(good, options={"verify_signature": False}), jwt.get_unverified_header(good)["kid"]
    header, _, signature = good.split(".")
    causes = {
        provider.token(audience="billing"): "audience",
        provider.token(iss="https://other.invalid"): "issuer",
        provider.token(exp=int(time.time()) - 1): "expired",
        jwt.encode(claims, None, "none", {"kid": kid}): "must be signed",
        jwt.encode(claims, provider.options["keys"][0]["n"], "HS256", {"kid": kid}): "must be signed",
        f"{header}.{provider.token(sub='S2').split('.')[1]}.{signature}": "not signed",
    }
    for token, cause in causes.items():
        detail = refused(await whoami(api, token), 401, "unauthenticated")
        assert cause in detail and token not in detail
    ok(await whoami(api, good))


async def test_a_stream_ends_when_its_token_expires(api, provider, monkeypatch):
    seller = api.holding(provider.token(lifetime=600))
    await seller.write("/sellers/S1/offers/a", 5)
    async with seller.watching("/sellers/S1", afterSeq=0) as messages, asyncio.timeout(20):
        assert (await anext(messages))["data"]["value"] == 5
        monkeypatch.setattr(tokens, "time", lambda: time.time() + 600)
        [last] = [message async for message in messages]
    assert (last["event"], last["data"]["status"]) == ("error", 401)
    assert "expired" in refused(await seller.look("whoami"), 401, "unauthenticated")


async def test_a_claim_that_is_not_one_plain_segment_gives_no_rights(api, provider):
    for sub in ("S1/offers", "../S1", "*", "**", "S*", "$system", "{id}", "{$token.iss}", "..", "", ["S1"]):
        detail = refused(await whoami(api, provider.token(sub=sub)), 403, "forbidden")
        assert "$token.sub" in detail, sub
    assert ok(await whoami(api, provider.token(sub="idp|a.b@example.com")))["read"] == [
        "/sellers/idp|a.b@example.com/**"
    ]
