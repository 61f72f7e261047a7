"""What a webhook agent makes of replies, of `Retry-After` and of secrets."""

import base64
import gzip
import zlib
from email.utils import formatdate

import httpx
import pytest
from standardwebhooks import Webhook

import statelayer
from statelayer.model.times import SECOND
from statelayer_workers.executors.retry_after import pause_asked_by
from tests.rig.remote import remote
from tests.rig.working import nodes, only_run, working

OLD, NEW = ("whsec_" + base64.b64encode(letter * 32).decode() for letter in (b"o", b"n"))
NOON = "Sun, 06 Nov 1994 12:00:00 GMT"


def calling(app, url, secret=None, **subscription):
    app.define("agents", "a", {"kind": "webhook", "url": url, "secret": secret})
    app.subscribe("s", "/tasks/*/go", agent="a", **subscription)
    return app


async def next_run(scratch, value=1):
    event = await scratch.state.write("/tasks/T/go", value)
    await scratch.run_until_idle()
    return await only_run(scratch.state, event_id=event.id)


def charset(name):
    return {"content-type": f"application/json; charset={name}"}


async def test_a_2xx_completes_the_run_whatever_its_body_holds(state, app):
    only_text = ["{broken", "NaN", "[1e999]", '"\\ud800"', '{"a":1,"a":2}', "9" * 5000, "a\0b c"]
    only_text += ["[" * depth + "]" * depth for depth in (300, 50_000)]
    cases = [
        *((text.encode(), charset("utf-8"), text) for text in only_text),
        *((body, {}, None) for body in (b"", b" \r\n", b"\xef\xbb\xbf")),
        *(('["é"]'.encode(it), {}, ["é"]) for it in ("utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32")),
        *(('["é"]'.encode(it), charset(it), ["é"]) for it in ("iso-8859-1", "utf-16", "utf-16-le")),
        ('["é"]'.encode("utf-16-le"), charset("utf-16"), ["é"]),
        ('["é"]'.encode(), charset("unheard-of"), ["é"]),
        ('["é"]'.encode(), charset("é"), ["é"]),
        ("了解".encode("shift_jis"), {"content-type": "text/plain; charset=Shift_JIS"}, "了解"),
        (b"\xef\xbb\xbfok", charset("utf-8"), "ok"),
        (b"caf\xe9", {}, "caf\ufffd"),
        (b"\x89PNG\xff", {"content-type": "image/png"}, "\ufffdPNG\ufffd"),
        (gzip.compress(b"[1]"), {"content-encoding": "GZIP"}, [1]),
        (zlib.compress(b"[1]"), {"content-encoding": "deflate"}, [1]),
        (gzip.compress(b"[1") + gzip.compress(b"]"), {"content-encoding": "gzip"}, [1]),
        *((b"[1]", {"content-encoding": it}, [1]) for it in ("gzip", "deflate")),
        *((b"", {"content-encoding": it}, None) for it in ("gzip", "deflate")),
        *((b"ok", {"content-type": f"a/b; {it}"}, None) for it in ("charset*=utf-8''%00", "charset*=a; charset*0=b")),
        *((b"ok", charset(it), None) for it in ("hex", "rot13", "idna", "undefined")),
        (b"+2AA-", charset("utf-7"), None),
        (b"\x80" * 600_000, {}, None),
    ]
    with remote(lambda call: (200, *cases[call.json["event"]["value"]][:2])) as server:
        async with working(state, calling(app, server.url)) as scratch:
            for number, (body, headers, result) in enumerate(cases):
                run = await next_run(scratch, number)
                assert (run.status, run.result) == ("completed", result), (body[:20], headers, run.error)


@pytest.mark.parametrize(("compression", "pack"), [("gzip", gzip.compress), ("deflate", zlib.compress)])
async def test_a_compressed_body_that_is_cut_short_is_not_taken_for_the_result(state, app, compression, pack):
    with remote(lambda _: (200, pack(b"[1, 2, 3]")[:-4], {"content-encoding": compression})) as server:
        async with working(state, calling(app, server.url)) as scratch:
            error = (await next_run(scratch)).error
            assert error.code == "network" and "broke off" in error.message


async def test_a_refusal_is_quoted_in_its_own_charset(state, app):
    reply = (422, gzip.compress("refusé".encode("latin-1")), {**charset("latin-1"), "content-encoding": "gzip"})
    with remote(lambda _: reply) as server:
        async with working(state, calling(app, server.url)) as scratch:
            assert (await next_run(scratch)).error.message == "The webhook replied 422: refusé"


@pytest.mark.parametrize(
    ("header", "seconds"),
    [
        ("120", 120),
        ("1.5", 1.5),
        ("Sun, 06 Nov 1994 12:02:00 GMT", 120),
        ("Sunday, 06-Nov-94 12:02:00 GMT", 120),
        ("Sun Nov  6 12:02:00 1994", 120),
        pytest.param("9" * 5000, 86_400, id="huge"),
        ("Fri, 31 Dec 9999 23:59:59 GMT", 86_400),
        ("Sun, 06 Nov 1994 11:00:00 GMT", 0),
        *((it, 0) for it in ("", "0", "-5", "soon", "nan", "inf", "1e9", "²", "5, 6", "Sun, 31 Feb 2040 12:00:00 GMT")),
        ("Sun, 06 Nov 99999999999999999999 12:00:00 GMT", 0),
    ],
)
def test_retry_after_is_seconds_or_a_date_and_never_more_than_a_day(header, seconds):
    reply = httpx.Response(429, headers={"retry-after": header.encode(), "date": NOON})
    assert pause_asked_by(reply) == seconds * SECOND


def test_a_date_in_retry_after_is_measured_from_now_if_the_reply_has_no_date_of_its_own():
    dates = (NOON, formatdate(2**33, usegmt=True))
    assert [pause_asked_by(httpx.Response(503, headers={"retry-after": it})) for it in dates] == [0, 86_400 * SECOND]


@pytest.mark.parametrize(
    ("status", "headers", "backoff"),
    [
        (429, {"retry-after": 5000}, 0),
        (502, {"retry-after": 5000, "content-length": 99}, 0),
        (503, {"retry-after": 1}, 4500),
    ],
)
async def test_a_retry_waits_for_the_longer_of_retry_after_and_its_backoff(state, app, status, headers, backoff):
    with remote(lambda call: (status, b"", headers) if call.json["run"]["attempt"] == 1 else (200, 1)) as server:
        retry = {"maxAttempts": 2, "backoffSeconds": backoff}
        async with working(state, calling(app, server.url, retry=retry)) as scratch:
            await next_run(scratch)
            await scratch.advance(4000)
            assert server.calls.qsize() == 1
            await scratch.advance(2000)
    assert (await only_run(state)).status == "completed"


@pytest.mark.parametrize(("is_from_release", "dotted"), [(False, "n%2E2"), (True, "n.2")])
async def test_webhook_ids_are_distinct_and_have_no_full_stop_unless_the_release_began_the_run(
    database_url, app, sql, monkeypatch, is_from_release, dotted
):
    monkeypatch.setenv("STATELAYER_SECRET_HOOK", NEW)
    with remote(lambda _: (200, 1)) as server:
        app.define("agents", "a", {"kind": "webhook", "url": server.url, "secret": "HOOK"})
        nodes(app, "w", "/tasks/*/go", *({"id": id, "agent": {"agentId": "a"}} for id in ("n.2", "n_2", "n%2E2")))
        async with statelayer.connect(database_url) as state:
            await state.apply(app.definitions)
            await state.write("/tasks/T/go", 1)
        if is_from_release:
            sql("UPDATE state_outbox SET escapes_webhook_id = NULL")
        async with statelayer.connect(database_url) as state, working(state):
            run = await only_run(state)
    for node in (dotted, "n_2", "n%252E2"):
        call = server.calls.get_nowait()
        assert Webhook(NEW).verify(call.body, dict(call.headers)) and call.headers["webhook-id"] == f"{run.id}:{node}"


async def test_a_secret_that_holds_no_key_is_named_with_its_format_and_nothing_is_sent(state, app, monkeypatch):
    with remote(lambda _: (200, 1)) as server:
        async with working(state, calling(app, server.url, "HOOK")) as scratch:
            for secret in ("", " \n", "whsec_", "whsec_!!!", "whsec_QWERT", "QWERé", f"{NEW} whsec_QWERT"):
                monkeypatch.setenv("STATELAYER_SECRET_HOOK", secret)
                error = (await next_run(scratch)).error
                assert error.code == ("invalid_secret" if secret else "missing_secret")
                assert "HOOK" in error.message and "whsec_" in error.message and "QWER" not in error.message
    assert server.calls.empty()


async def test_a_loosely_written_secret_signs_and_is_pointed_out_only_if_the_receiver_refuses(state, app, monkeypatch):
    loose = [NEW.removeprefix("whsec_"), NEW.rstrip("="), f"{NEW[:30]}\n{NEW[30:]}", "open sesame!"]
    with remote(lambda call: (call.json["event"]["value"], b"")) as server:
        async with working(state, calling(app, server.url, "HOOK")) as scratch:
            for secret in (NEW, f" {NEW}\r\n", *loose):
                monkeypatch.setenv("STATELAYER_SECRET_HOOK", secret)
                accepted, refused = [await next_run(scratch, status) for status in (200, 401)]
                for call in (server.calls.get_nowait(), server.calls.get_nowait()):
                    Webhook(secret.strip()).verify(call.body, dict(call.headers))
                message = refused.error.message
                assert (accepted.status, refused.error.code) == ("completed", "http_401")
                assert ("HOOK" in message and "whsec_" in message) == (secret in loose) and secret[-9:] not in message


@pytest.mark.parametrize("names", ["BOTH", ["NEW", "OLD"]])
async def test_during_a_rotation_either_secret_verifies_the_request(state, app, monkeypatch, names):
    for name, secret in {"BOTH": f"{NEW} {OLD}", "NEW": NEW, "OLD": OLD}.items():
        monkeypatch.setenv(f"STATELAYER_SECRET_{name}", secret)
    with remote(lambda _: (200, 1)) as server:
        async with working(state, calling(app, server.url, names)) as scratch:
            await next_run(scratch)
    call = server.calls.get_nowait()
    assert len(call.headers["webhook-signature"].split(" ")) == 2
    assert all(Webhook(secret).verify(call.body, dict(call.headers)) for secret in (OLD, NEW))


async def test_a_wrong_name_or_list_of_secrets_is_refused_with_its_cause(state):
    for secret, cause in [([], "1 to 8 names"), (["A", "b c"], "1 to 8 names"), ("b c", "secret: String should match")]:
        with pytest.raises(statelayer.InvalidDefinition, match=cause):
            await state.define("agents", "a", {"kind": "webhook", "url": "http://127.0.0.1:1/", "secret": secret})
