"""These tests check HTTP/1.1 on the wire, with a small application behind the server."""

import asyncio
from contextlib import asynccontextmanager

import pytest

from statelayer_api import create_app
from statelayer_api.connections import MAX_HEAD_BYTES, RequestFilter
from tests.api.calling import head, refused, reply_from, started

OFFER = ("Connection: Upgrade, HTTP2-Settings", "Upgrade: h2c")
CHUNKED = "Transfer-Encoding: chunked"


async def echo(scope, receive, send):
    """Replies with the request's path and body. The path can ask for another kind of reply."""
    path, body, more = scope["path"], b"", scope["path"] != "/early"
    while more:
        message = await receive()
        if message["type"] == "http.disconnect":
            return
        body, more = body + message["body"], message["more_body"]
    reply = path.encode() + body + b"".join(value for name, value in scope["headers"] if name == b"x-echo")
    headers = {
        "/stream": [],
        "/overlong": [(b"content-length", b"1")],
    }.get(path, [(b"content-length", b"%d" % len(reply))])
    await send({"type": "http.response.start", "status": 200, "headers": headers})
    await send({"type": "http.response.body", "body": reply[:1], "more_body": True})
    await send({"type": "http.response.body", "body": reply[1:]})


@pytest.fixture
def connected(sqlite_url, monkeypatch):
    @asynccontextmanager
    async def connect(sent, respond=echo):
        def responding(state):
            app = create_app(state)
            app.add_middleware(
                lambda rest: lambda scope, *io: (respond if scope["type"] == "http" else rest)(scope, *io)
            )
            return app

        monkeypatch.setattr("statelayer_api.serving.create_app", responding)
        async with started(sqlite_url) as api, api.raw(sent) as connection, asyncio.timeout(20):
            yield connection

    return connect


def put(path, body, *headers):
    return head(f"PUT {path}", f"Content-Length: {len(body)}", *headers) + body


async def test_requests_sent_without_waiting_are_answered_in_order(connected):
    big = b"x" * 300_000
    async with connected(put("/a", b"1") + put("/b", big) + head("GET /c")) as (reader, _):
        assert [(await reply_from(reader)).content for _ in range(3)] == [b"/a1", b"/b" + big, b"/c"]


async def test_a_chunked_body_is_joined_and_its_trailers_are_not_headers(connected):
    chunks = b"1\r\na\r\n2\r\nbc\r\n0\r\nX-Echo: trailer\r\n\r\n"
    async with connected(head("PUT /a", CHUNKED, "X-Empty:", "X-Echo: !") + chunks) as (reader, _):
        reply = await reply_from(reader)
    assert reply.content == b"/aabc!" and reply.headers["date"].endswith(" GMT")


async def test_any_request_of_a_connection_may_offer_an_upgrade(connected, caplog):
    chunked = head("PUT /c", CHUNKED, *OFFER) + b"1\r\n3\r\n0\r\n\r\n"
    async with connected(put("/a", b"1") + put("/b", b"2", *OFFER) + chunked + head("GET /d", *OFFER)) as (reader, _):
        assert [(await reply_from(reader)).content for _ in range(4)] == [b"/a1", b"/b2", b"/c3", b"/d"]
    assert not caplog.records


def test_requests_are_passed_on_alike_wherever_a_read_ends():
    chunked = head("PUT /c", CHUNKED, *OFFER) + b"1\r\n3\r\n0\r\nX-Echo: trailer\r\n\r\n"
    sent = put("/a?b=c", b"one", "X-Empty:") + put("/b", b"two", *OFFER) + chunked + head("GET /d")
    whole = RequestFilter().feed(sent)
    assert b"h2c" not in whole and b"\r\n\r\ntwoPUT /c" in whole
    for cut in range(len(sent)):
        requests = RequestFilter()
        assert requests.feed(sent[:cut]) + requests.feed(sent[cut:]) == whole


MALFORMED = {
    "bad chunk": head("PUT /a", CHUNKED) + b"1\r\na\r\nzz\r\n",
    "length and chunks": put("/a", b"0\r\n\r\n", CHUNKED),
    "two lengths": put("/a", b"1", "Content-Length: 2"),
    "unknown coding": head("PUT /a", "Transfer-Encoding: gzip") + b"1",
    "space in a name": put("/a", b"1", "Connection: Upgrade", "Upgrade : h2c"),
    "connect": head("CONNECT localhost:1"),
    "connect to a path": head("CONNECT /a"),
    "no path": head("GET http://localhost"),
    "unescaped path": head("GET /é"),
    "long url": head("GET /" + "a" * 70_000),
}


@pytest.mark.parametrize("sent", MALFORMED.values(), ids=MALFORMED)
async def test_a_malformed_request_gets_a_problem_and_ends_the_connection(connected, sent, caplog):
    async with connected(sent) as (reader, _):
        refused(await reply_from(reader), 400, "invalid_request")
        assert await reader.read() == b""
    assert not caplog.records


async def test_a_whole_head_is_served_up_to_the_limit_and_refused_past_it(connected):
    room = MAX_HEAD_BYTES - len(head("GET /a", "X-Long: "))
    async with connected(head("GET /a", "X-Long: " + "a" * room)) as (reader, writer):
        assert (await reply_from(reader)).content == b"/a"
        writer.write(head("GET /a", "X-Long: " + "a" * (room + 10)))
        refused(await reply_from(reader), 431, "too_large")


async def test_endless_trailers_are_cut_off(connected):
    async with connected(head("PUT /a", CHUNKED) + b"0\r\nX-Long: " + b"a" * 140_000) as (reader, _):
        refused(await reply_from(reader), 431, "too_large")


async def test_the_body_that_follows_an_early_reply_is_never_taken_for_a_request(connected):
    body = head("GET /inside").ljust(200_000)
    async with connected(head("PUT /early", f"Content-Length: {len(body)}")) as (reader, writer):
        assert (await reply_from(reader)).content == b"/early"
        writer.write(body + head("GET /next"))
        assert (await reply_from(reader)).content == b"/next"


async def test_a_reply_to_head_has_a_length_and_no_body(connected):
    async with connected(head("HEAD /a") + head("GET /b")) as (reader, _):
        assert b"content-length: 2\r\n" in await reader.readuntil(b"\r\n\r\n")
        assert (await reply_from(reader)).content == b"/b"


async def test_a_request_to_close_is_answered_and_what_follows_it_is_not(connected):
    async with connected(head("GET /stream", "Connection: close") + head("GET /a")) as (reader, _):
        assert b"connection: close\r\n" in await reader.readuntil(b"\r\n\r\n")
        assert await reader.read() == b"1\r\n/\r\n6\r\nstream\r\n0\r\n\r\n"


async def test_a_reply_that_outgrows_its_length_is_cut_off(connected):
    async with connected(head("GET /overlong") + head("GET /a")) as (reader, _):
        assert (await reply_from(reader)).content == b"/"
        assert await reader.read() == b""


async def test_a_connection_that_is_idle_after_a_request_is_closed(connected, monkeypatch):
    monkeypatch.setattr("statelayer_api.serving._KEEP_ALIVE_SECONDS", 0.2)
    async with connected(head("GET /a")) as (reader, _):
        assert (await reader.read()).endswith(b"/a")


async def test_a_body_is_read_no_faster_than_the_application_takes_it(connected):
    sizes, more = [], True

    async def slow(scope, receive, send):
        nonlocal more
        while more:
            for _ in range(20):  # Each turn of the loop would let the connection read on.
                await asyncio.sleep(0)
            message = await receive()
            sizes.append(len(message["body"]))
            more = message["more_body"]
        await echo({**scope, "path": "/early"}, receive, send)

    async with connected(put("/a", b"x" * 8_000_000), slow) as (reader, _):
        await reply_from(reader)
    assert sum(sizes) == 8_000_000 and max(sizes) < 400_000
