"""Requests as people really send them, and what a mistake gets."""

import logging

import httpx
import pytest

import statelayer
from statelayer_api import create_app
from tests.api.calling import head, ok, refused, reply_from

URL = "/v1/facts/tasks/T/a"


async def nothing_was_written(http):
    return await http.each("path", "events") == []


async def test_a_body_is_json_whatever_its_type_or_encoding(http):
    for encoding in ("utf-8", "utf-8-sig", "utf-16"):
        for type in ("application/x-www-form-urlencoded", "text/plain", "multipart/form-data"):
            reply = await http.put(URL, content='{"value": "é"}\r\n'.encode(encoding), headers={"Content-Type": type})
            assert ok(reply)["value"] == "é"


async def test_a_bad_body_is_named_and_writes_nothing(http):
    for body, code, words in [
        (b"value=1", "invalid_request", "not JSON"),
        (b"[1]", "invalid_request", "JSON object"),
        (b'{"value": "\xff"}', "invalid_request", "UTF-8"),
        (b'{"value": 1, "value": 2}', "invalid_request", "twice"),
        (b'{"value": 1, "expectedVerison": 0}', "invalid_request", "'expectedVerison'. Did you mean expectedVersion?"),
        (b'{"value": 1, "depth": 0}', "invalid_request", "'depth'"),
        (b'{"value": 1, "expectedVersion": 0, "expected_version": 0}', "invalid_request", "both spellings"),
        (b'{"value": 1, "expectedVersion": true}', "invalid_request", "expectedVersion"),
        (b'{"value": 1, "expectedVersion": "0"}', "invalid_request", "expectedVersion"),
        (b'{"value": 1, "expectedVersion": 0.5}', "invalid_request", "expectedVersion"),
        (b'{"value": 1, "expectedVersion": -1}', "invalid_request", "expectedVersion"),
        (b'{"value": 1, "expectedVersion": 99999999999999999999}', "invalid_request", "expectedVersion"),
        (b'{"value": 1, "ifAbsent": 1}', "invalid_request", "ifAbsent"),
        (b'{"value": 1, "actor": 7}', "invalid_request", "actor"),
        (b'{"value": 1, "actor": "\\ud800"}', "invalid_request", "actor"),
        (b'{"value": 1, "\\ud800": 1}', "invalid_request", "no field"),
        (b'{"value": 1, "guards": {}}', "invalid_request", "guards"),
        (b'{"value": 1, "guards": [{"path": "/a/b", "verison": 1}]}', "invalid_request", "Did you mean version?"),
        (b'{"value": 1, "guards": [{"path": "/a/\\ud800", "version": 1}]}', "invalid_path", "character"),
        (b'{"value": 1, "causedBy": "\\ud800"}', "unknown_cause", ""),
        (b'{"value": NaN}', "invalid_value", "NaN"),
        (b'{"value": 1e999}', "invalid_value", "infinity"),
        (b'{"value": "\\ud800"}', "invalid_value", "surrogate"),
    ]:
        assert words in refused(await http.put(URL, content=body), 422, code), body
    assert await nothing_was_written(http)


async def test_a_mistake_inside_a_batch_is_placed(http):
    async def detail(write):
        reply = await http.post("/v1/writes", json={"writes": [{"path": "/tasks/T/a", "value": 1}, write]})
        return refused(reply, 422, "invalid_request")

    assert "writes[1].op" in await detail({"path": "/tasks/T/b", "value": 1, "op": "upsert"})
    assert "writes[1].path is missing" in await detail({"value": 1})
    assert "writes[1] must be a JSON object" in await detail("/tasks/T/b")
    assert "Did you mean ifAbsent?" in await detail({"path": "/tasks/T/b", "value": 1, "ifAbsnt": True})
    assert await nothing_was_written(http)


async def test_an_option_in_the_query_never_becomes_a_blind_write(http):
    reply = await http.put(URL, params={"expectedVersion": 0}, json={"value": 1})
    assert "'expectedVersion'. Put its options in the body" in refused(reply, 422, "invalid_request")
    assert await nothing_was_written(http)


async def test_a_bad_query_is_named(http):
    for url, words in [
        ("/v1/facts?patern=/tasks/**", "Did you mean pattern?"),
        ("/v1/facts?limit=1&limit=2", "twice"),
        ("/v1/facts?pattern=%FF", "UTF-8"),
        ("/v1/events?afterSeq=1&after_seq=1", "both spellings"),
        ("/v1/events?since=yesterday", "yesterday"),
        ("/v1/runs?status=done", "status"),
        ("/v1/verify", "namespace is missing"),
        (f"{URL}?version=true", "version"),
        (f"{URL}?version=1&asOfSeq=1", "only one"),
        (f"{URL}?version=1&wait=1", "only one"),
        (f"{URL}?wait=61", "60"),
        (f"{URL}?wait=nan", "wait"),
    ]:
        assert words in refused(await http.get(url), 422, "invalid_request"), url


async def test_a_url_stands_for_exactly_one_path(http):
    for url, path in [
        ("tasks/T/a/", "/tasks/T/a"),
        ("tasks/任务 一/e\u0301", "/tasks/任务 一/é"),
        ("tasks/T/100%25", "/tasks/T/100%"),
        ("tasks/T/%252F", "/tasks/T/%2F"),
        ("tasks/T/a%3Fb%23c+d", "/tasks/T/a?b#c+d"),
        ("tasks%2FT%2Fa", "/tasks/T/a"),
        ("%2Ftasks%2FT%2Fa", "/tasks/T/a"),
    ]:
        assert ok(await http.put(f"/v1/facts/{url}", json={"value": 1}))["path"] == path


async def test_a_url_that_would_have_to_be_altered_is_refused(http):
    endings = ["a%0A", "a%0Ab", "a%00", "a%C2%85", "a%FF", "a%ED%A0%80", "a%2Fb", "a%20", "/a", "%2E%2E/a", "*"]
    for url in [*(f"tasks/T/{ending}" for ending in endings), "/tasks/T/a", "tasks", ""]:
        refused(await http.put(f"/v1/facts/{url}", json={"value": 1}), 422, "invalid_path")
    refused(await http.put("/v1/agents/a%0A", json={"kind": "pull"}), 422, "invalid_path")
    refused(await http.post("/v1/runs/a%2Fcancel"), 422, "invalid_path")
    assert await nothing_was_written(http)


async def test_the_router_answers_with_problems_and_never_redirects(http):
    assert "/v1/fact" in refused(await http.get("/v1/fact"), 404, "not_found")
    refused(await http.get("/v1/runs/"), 404, "not_found")
    refused(await http.get("/redoc"), 404, "not_found")
    wrong = await http.post(URL, json={"value": 1})
    refused(wrong, 405, "method_not_allowed")
    assert wrong.headers["allow"] == "GET, PUT, PATCH, DELETE"


async def test_what_is_not_http_gets_a_problem(http):
    async with http.raw(head("GET /v1/facts/tasks/T/a b")) as (reader, _):
        refused(await reply_from(reader), 400, "invalid_request")


async def test_an_offer_to_upgrade_does_not_cost_a_request_its_body(http):
    """Java's HTTP client makes this offer with every plain request."""
    await http.write("/tasks/T/a", 1)
    body = b'{"expectedVersion": 7}'
    offer = ("Connection: Upgrade, HTTP2-Settings", "Upgrade: h2c", f"Content-Length: {len(body)}")
    async with http.raw(head(f"DELETE {URL}", *offer) + body) as (reader, writer):
        refused(await reply_from(reader), 409, "version_conflict")
        writer.write(head(f"GET {URL}", *offer[:2]))
        assert ok(await reply_from(reader))["value"] == 1


async def test_a_body_that_was_cut_short_is_not_acted_on(http):
    await http.write("/tasks/T/a", 1)
    async with http.raw(head(f"DELETE {URL}", "Content-Length: 22", "Expect: 100-continue")) as (reader, _):
        await reader.readuntil(b"100 Continue")
    assert (await http.write("/tasks/T/a", 2))["version"] == 2


@pytest.fixture
async def faulty(sqlite_url):

    async def fault(value: int):
        raise KeyError("a private " + "value")

    async with statelayer.connect(sqlite_url) as state:
        app = create_app(state)
        app.get("/fault")(fault)
        async with httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://localhost") as caller:
            yield caller


async def test_an_unexpected_error_is_a_problem_and_its_text_goes_nowhere(faulty, caplog):
    reply = await faulty.get("/fault?value=1")
    refused(reply, 500, "internal")
    assert "KeyError" in caplog.text
    assert "private value" not in reply.text + caplog.text


async def test_a_plain_fastapi_route_also_refuses_with_a_problem(faulty):
    assert "value is missing" in refused(await faulty.get("/fault"), 422, "invalid_request")


async def test_logs_hold_no_value_key_or_token(http, caplog):
    caplog.set_level(logging.WARNING, "httpx")
    caplog.set_level(logging.WARNING, "httpcore")
    caplog.set_level(logging.DEBUG)
    admin = await http.with_key("ops", admin=True)
    await admin.subscribe_pull_agent()
    await admin.write("/tasks/T/in/1", "a private value")
    await admin.attempt("/tasks/T/in/1", "a private value", expectedVersion=0)
    await admin.look("facts", where="$event.value eq 'a private value'")
    claim = await admin.claim()
    ok(await http.post(f"/v1/runs/{claim['run']['id']}/complete", json={"token": claim["token"], "result": "private"}))
    assert not any(secret in caplog.text for secret in ("private", admin.key, claim["token"], "/v1/facts"))
