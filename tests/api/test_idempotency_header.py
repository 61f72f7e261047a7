"""`Idempotency-Key` may be a quoted string. Release 0.1 stored it with its quotes, as the body's field still does."""

from hashlib import sha256

import pytest

from tests.api.calling import ok, refused

URL = "/v1/facts/tasks/T/a"


async def put(api, header, value=1, **fields):
    return await api.put(URL, json={"value": value, **fields}, headers={"Idempotency-Key": header.encode()})


async def test_a_quoted_header_is_the_key_between_its_quotes(api):
    for header, key in [('"abc"', "abc"), (r'"a\"b\\c"', r'a"b\c'), ('"a b"', "a b"), (f'"{"k" * 255}"', "k" * 255)]:
        first = ok(await put(api, header))
        assert ok(await put(api, key)) == ok(await put(api, header)) == first
        assert ok(await put(api, header, idempotencyKey=key)) == first
        assert await api.write("/tasks/T/a", 1, idempotencyKey=key) == first
        refused(await put(api, header, value=2), 422, "idempotency_mismatch")
    assert first["version"] == 4


async def test_what_is_not_a_whole_quoted_string_is_a_key_as_it_stands(http):
    headers = ["abc", '"abc', 'abc"', '"a"bc"', r'"a\bc"', r'"abc\"', '""', '"']
    for version, header in enumerate(headers, 1):
        first = ok(await put(http, header))
        assert first["version"] == version
        assert await http.write("/tasks/T/a", 1, idempotencyKey=header) == first


@pytest.mark.parametrize(
    ("method", "url", "body"),
    [
        ("PUT", URL, {"value": 2, "expectedVersion": 1}),
        ("PATCH", URL, {"value": {"n": 2}}),
        ("DELETE", URL, {}),
        ("POST", "/v1/writes", {"writes": [{"path": "/tasks/T/a", "value": 2}, {"path": "/tasks/U/a", "value": 2}]}),
    ],
)
async def test_a_key_that_was_stored_with_its_quotes_still_makes_a_repeat(api, method, url, body):
    await api.write("/tasks/T/a", 1)
    key = r'"a\"b"'
    stored = ok(await api.request(method, url, json={**body, "idempotencyKey": key}))

    for fields in ({}, {"idempotencyKey": key}):
        assert ok(await api.request(method, url, json=body | fields, headers={"Idempotency-Key": key})) == stored
    refused(await put(api, key, value=3), 422, "idempotency_mismatch")
    assert await api.each("version", "history/tasks/T/a") == [1, 2]


async def test_two_requests_that_were_stored_under_the_two_spellings_both_stay_repeats(api):
    bare = await api.write("/tasks/T/a", 1, idempotencyKey="abc")
    with_quotes = await api.write("/tasks/T/a", 2, idempotencyKey='"abc"')

    assert [ok(await put(api, '"abc"', value)) for value in (1, 2)] == [bare, with_quotes]
    assert ok(await put(api, "abc")) == bare


async def test_a_request_with_quotes_in_both_places_is_repeated_by_either_alone(api):
    first = ok(await put(api, '"abc"', idempotencyKey='"abc"'))
    assert ok(await put(api, '"abc"')) == await api.write("/tasks/T/a", 1, idempotencyKey='"abc"') == first


async def send_message(api, header, **fields):
    message = {"messageId": "m", "role": "ROLE_USER", "parts": [{"text": "hello"}], **fields}
    params = {"message": message, "configuration": {"returnImmediately": True}}
    call = {"jsonrpc": "2.0", "id": 1, "method": "SendMessage", "params": params}
    reply = await api.post("/a2a/far", json=call, headers={"A2A-Version": "1.0", "Idempotency-Key": header})
    return ok(reply)["result"]["task"]["id"]


async def test_a2a_gives_one_task_for_both_spellings_and_for_a_retry_across_the_upgrade(http):
    await http.subscribe_pull_agent()
    new = await send_message(http, '"abc"')
    assert await send_message(http, "abc") == new

    context_of_release = sha256(b'anonymous\n"old"').hexdigest()[:32]
    old = await send_message(http, "unused", contextId=context_of_release)
    assert await send_message(http, '"old"') == old != new
