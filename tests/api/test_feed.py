"""The feed as pages and as a stream."""

import asyncio
import itertools

import pytest

from statelayer.model.feed import Cursor
from tests.api.calling import ok, refused, started, until

ROUTES = ["feed", "feed/stream"]


def positions(page):
    return [event["position"] for event in page["items"]]


async def test_next_is_never_null_and_at_the_end_is_the_cursor_given(api):
    empty = ok(await api.look("feed"))
    assert empty["items"] == [] and ok(await api.look("feed", cursor=empty["next"])) == empty
    written = [await api.write(f"/tasks/{task}/a", 10**40) for task in "BAB"]
    first = ok(await api.look("feed", cursor=empty["next"], limit=2))
    second = ok(await api.look("feed", cursor=first["next"]))
    assert (positions(first), positions(second)) == ([1, 2], [3])
    assert second["items"] == [{**written[2], "position": 3, "cursor": second["next"]}]
    assert ok(await api.look("feed", cursor=second["next"])) == {"items": [], "next": second["next"]}
    assert ok(await api.look("feed", pattern="/tasks/A/*")) == {"items": first["items"][1:], "next": second["next"]}


async def test_now_starts_at_the_end(api):
    await api.write("/tasks/T/a", 1)
    now = ok(await api.look("feed", cursor="now"))
    await api.write("/tasks/T/a", 2)
    assert (positions(now), positions(ok(await api.look("feed", cursor=now["next"])))) == ([], [2])


async def test_a_wait_ends_with_the_first_event_that_matches_or_with_an_empty_page(api):
    start = ok(await api.look("feed"))["next"]
    polling = asyncio.create_task(api.look("feed", cursor=start, pattern="/tasks/*/b", wait=15))
    assert ok(await api.look("feed", cursor=start, wait=0.05)) == {"items": [], "next": start}
    await api.write("/tasks/T/a", 1)
    assert not polling.done()
    await api.write("/tasks/T/b", 1)
    assert positions(ok(await polling)) == [2]


async def test_a_waiting_page_holds_one_of_the_streams(sqlite_url):
    async with started(sqlite_url, max_streams=1) as api:
        async with api.following():
            refused(await api.look("feed", wait=1), 429, "too_many")
            refused(await api.look("feed/stream"), 429, "too_many")
            ok(await api.look("feed"))

        async def is_free():
            return (await api.look("feed", wait=0.001)).status_code == 200

        await until(is_free)


@pytest.mark.parametrize("route", ROUTES)
async def test_a_bad_request_is_refused_before_anything_is_sent(http, route):
    await http.write("/tasks/T/a", 1)
    good = ok(await http.look("feed"))["next"]
    for cursor in ("1", "NOW", "验收", good[:-1], good + "0", "1" + good[1:]):
        refused(await http.look(route, cursor=cursor), 422, "invalid_request")
    for query in ({"limit": 0}, {"limit": 1001}, {"wait": 61}, {"redactions": "maybe"}, {"afterSeq": 1}):
        refused(await http.look(route, **query), 422, "invalid_request")
    refused(await http.look(route, pattern="/tasks/T*"), 422, "invalid_pattern")


async def test_a_cursor_that_a_restore_has_lost_is_refused_even_once_the_log_has_grown(api, tmp_path):
    async with started(f"sqlite:///{tmp_path}/original.db") as original:
        await original.write("/tasks/T/kept", 1)
        backup = (await original.look("export")).content
        await original.write("/tasks/T/lost", 1)
        kept, lost = (event["cursor"] for event in ok(await original.look("feed"))["items"])
    ok(await api.post("/v1/import", content=backup))
    for _ in range(3):
        for route in ROUTES:
            assert "position 2" in refused(await api.look(route, cursor=lost), 409, "feed_rewound")
        refused(await api.look("feed", cursor=lost, wait=15), 409, "feed_rewound")
        await api.write("/tasks/T/new", 1)
    assert positions(ok(await api.look("feed", cursor=kept))) == [2, 3, 4]


async def test_a_key_gets_what_it_may_read_and_only_the_path_and_versions_of_a_redaction(admin):
    holder = await admin.with_key("seller:1", read=["/tasks/T/passport"])
    for task in "TU":
        await admin.write(f"/tasks/{task}/passport", "number")
        ok(await admin.post("/v1/redact", json={"path": f"/tasks/{task}/passport", "reason": "asked to"}))
    page = ok(await holder.look("feed", redactions=True))
    erased, redaction = page["items"]
    assert redaction["value"] == {"path": "/tasks/T/passport", "fromVersion": 1, "toVersion": 1}
    assert ok(await holder.look("feed")) == {"items": [erased], "next": page["next"]}
    async with holder.following(redactions=True) as messages:
        assert [(await anext(messages))["data"] for _ in range(2)] == page["items"]


async def test_a_stream_gives_the_past_and_then_what_is_new_with_cursors_as_ids(api):
    await api.write("/tasks/T/a", "two\nlines\u2028and\x85more")
    async with api.following() as messages:
        seen = [await anext(messages)]
        await asyncio.gather(*(api.write(f"/tasks/{number}/a", number) for number in range(10)))
        seen += [await anext(messages) for _ in range(10)]
    assert seen == [{"id": event["cursor"], "data": event} for event in ok(await api.look("feed"))["items"]]


async def test_a_stream_resumes_and_the_header_wins(api):
    for name in "abab":
        await api.write(f"/tasks/T/{name}", 1)
    first, _, third, _ = (event["cursor"] for event in ok(await api.look("feed"))["items"])
    for options, position in [
        ({"cursor": first}, 2),
        ({"cursor": first, "headers": {"Last-Event-ID": third}}, 4),
        ({"cursor": "now", "headers": {"Last-Event-ID": first}}, 2),
        ({"cursor": first, "pattern": "/tasks/*/a"}, 3),
    ]:
        async with api.following(**options) as messages:
            assert (await anext(messages))["data"]["position"] == position


async def test_a_bad_or_lost_last_event_id_is_refused_before_the_stream_begins(http):
    refused(await http.get("/v1/feed/stream", headers={"Last-Event-ID": "7"}), 422, "invalid_request")
    lost = {"Last-Event-ID": str(Cursor(7, "a" * 16))}
    refused(await http.get("/v1/feed/stream", headers=lost), 409, "feed_rewound")


async def test_a_stream_from_now_first_says_where_that_is(api):
    await api.write("/tasks/T/a", 1)
    async with api.following(cursor="now") as messages:
        assert await anext(messages) == {"id": ok(await api.look("feed"))["next"]}
        await api.write("/tasks/T/a", 2)
        assert (await anext(messages))["data"]["position"] == 2


async def test_a_revoked_key_ends_its_stream_and_its_wait(admin):
    holder = await admin.with_key("reader", read=["/tasks/**"])
    polling = asyncio.create_task(holder.look("feed", wait=60))
    async with holder.following() as messages:
        ok(await admin.delete(holder.key_url))
        assert [(it["event"], it["data"]["status"]) async for it in messages] == [("error", 401)]
    refused(await polling, 401, "unauthenticated")


async def test_a_narrowed_key_narrows_its_stream_with_no_repeat(admin):
    holder = await admin.with_key("reader", read=["/tasks/**"])
    await admin.write("/tasks/T/open", 0)
    async with holder.following() as messages, asyncio.timeout(10):
        assert (await anext(messages))["data"]["value"] == 0
        ok(await admin.patch(holder.key_url, json={"read": ["/tasks/T/open"]}))
        # The stream has up to a second to notice, and until then it sends both.
        for number in itertools.count(1):
            await admin.write("/tasks/T/hidden", "hidden")
            await admin.write("/tasks/T/open", number)
            if (value := (await anext(messages))["data"]["value"]) != "hidden":
                break
            assert (await anext(messages))["data"]["value"] == number
    assert value == number
