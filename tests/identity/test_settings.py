import pytest

from statelayer.addresses import is_secure_url
from statelayer.errors import ConfigurationError
from statelayer.settings import load_settings
from tests.api.calling import refused, started


@pytest.mark.parametrize(
    "url", ["https://id.example.com/realms/a", "http://localhost:8080", "http://127.0.0.2/", "http://[::1]:1"]
)
def test_https_and_loopback_are_secure(url):
    assert is_secure_url(url)


@pytest.mark.parametrize(
    "url",
    [
        *("http://id.example.com", "http://localhost.example.com", "http://127.0.0.1.example.com", "http://0.0.0.0"),
        *("http://127.0.0.1@example.com", "http://127.0.0.1\\@example.com", "https://a:b@example.com", "https://"),
        *("id.example.com", "https:id.example.com", "file:///keys", "http://10.0.0.1", "None"),
    ],
)
def test_any_other_address_is_not(url):
    assert not is_secure_url(url)


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"oidc_issuer": "http://id.example.com", "oidc_audience": "a"}, "oidc_issuer is wrong.*https://"),
        ({"oidc_issuer": "https://id.example.com?a=b", "oidc_audience": "a"}, "no query"),
        ({"oidc_issuer": "https://id.example.com"}, "needs both"),
        ({"oidc_audience": "a"}, "needs both"),
        ({"oidc_client_id": "a"}, "needs both"),
        *[({"cors_origins": it}, "List whole origins") for it in ("*", "a.example", "https://a.example/page")],
        ({"cors_origins": "https://*.example.com"}, "List whole origins"),
    ],
)
def test_a_wrong_setting_is_named(given, words):
    with pytest.raises(ConfigurationError, match=words):
        load_settings(**given)


async def test_only_a_listed_origin_may_call_from_a_browser_and_it_can_read_a_refusal(sqlite_url):
    async with started(sqlite_url, cors_origins="https://App.example.com:443/, http://localhost:3000") as api:
        listed, other = {"Origin": "https://app.example.com"}, {"Origin": "https://other.example.com"}
        refused(await api.get("/v1/facts", headers=listed), 403, "forbidden")  # The server is still open.
        await api.with_key("platform:ops", admin=True)
        asks = {"Access-Control-Request-Method": "PUT", "Access-Control-Request-Headers": "authorization"}
        for origin, allowed in ((listed, listed["Origin"]), (other, None)):
            preflight = await api.options("/v1/facts/a/b", headers={**origin, **asks})
            for reply in (preflight, await api.get("/v1/facts", headers=origin)):
                assert reply.headers.get("access-control-allow-origin") == allowed
                assert "access-control-allow-credentials" not in reply.headers
