"""The feed and projections are the same in the embedded, HTTP and blocking forms."""

import asyncio
from contextlib import aclosing

import pytest

import statelayer
from statelayer import Write
from statelayer.model.feed import Cursor
from tests.client.projected import projecting
from tests.client.servers import proxying
from tests.rig.feeds import take
from tests.rig.postgres import free_port
from tests.rig.server import serving
from tests.rig.working import working


def places(events):
    return [(event.position, event.cursor) for event in events]


async def test_a_page_has_positions_cursors_and_always_a_next(form, embedded):
    start = await form.feed()
    written = await form.write_many([Write(f"/tasks/{task}/a", [10**40, "\u2028"]) for task in "BAC"])
    first = await form.feed(cursor=start.next, limit=2)
    rest = await form.feed(cursor=first.next)
    assert (start, first, rest) == ([], written[:2], written[2:])
    assert places(first + rest) == places(await embedded.feed())
    assert await form.feed("/tasks/A/*") == [written[1]]
    for end in (await form.feed(cursor=rest.next, wait=0.01), await form.feed(cursor="now")):
        assert (end, end.next) == ([], rest[0].cursor)


async def test_a_page_waits_for_its_first_event(form, embedded):
    page, written = await asyncio.gather(form.feed(wait=30), embedded.write("/tasks/T/a", 1))
    assert page == [written]


async def test_following_goes_on_from_a_cursor_to_what_is_new_and_hears_of_redactions(form, embedded):
    written = [await embedded.write(f"/tasks/{task}/{name}", 1) for task, name in ("Ta", "Ua", "Ub")]
    cursor = (await embedded.feed())[0].cursor
    async with aclosing(form.follow("/tasks/*/a", cursor=cursor, redactions=True)) as stream:
        assert await anext(stream) == written[1]
        await embedded.redact("/tasks/T/a", reason="asked to")
        redaction = await anext(stream)
    assert (redaction.position, redaction.value["path"]) == (4, "/tasks/T/a")
    assert (await form.feed("/tasks/*/a", cursor=cursor, redactions=True))[-1] == redaction


@pytest.mark.parametrize(
    ("error", "arguments"),
    [
        (statelayer.InvalidRequest, {"cursor": "12"}),
        (statelayer.InvalidRequest, {"cursor": 12}),
        (statelayer.InvalidRequest, {"cursor": ""}),
        (statelayer.InvalidPattern, {"pattern": "/tasks/T*"}),
        (statelayer.FeedRewound, {"cursor": str(Cursor(5, "a" * 16))}),
    ],
)
async def test_a_refusal_is_the_same_error_for_a_page_and_a_stream(form, error, arguments):
    with pytest.raises(error):
        await form.feed(**arguments)
    with pytest.raises(error):
        await take(form.follow(**arguments), 1)


async def test_a_projection_is_awaited_listed_reset_and_deleted(form, embedded):
    resets = []
    async with working(embedded, projecting("100% 名?", resets)) as scratch:
        good, bad = [await form.write("/tasks/T/paid", value) for value in (1, "broken")]
        assert await form.wait_for_projection("100% 名?", good, timeout=None)
        assert await form.wait_for_projection("100% 名?", good.id, timeout=0)
        assert not await form.wait_for_projection("100% 名?", bad, timeout=0.05)
        await scratch.run_until_idle()
        for [shown] in (await form.projections(), (await form.status()).projections):
            assert (shown.version, shown.position, shown.lag) == (3, 1, 1) and "broken" in shown.error.message
        assert (await form.reset_projection("100% 名?")).id == "100% 名?"
    assert len(resets) == 2
    await form.delete_projection("100% 名?")
    assert await form.projections() == []


async def test_a_wait_outlasts_a_projection_that_has_not_started_yet(form, embedded, monkeypatch):
    monkeypatch.setattr("statelayer.client.http_state.MAX_WAIT_SECONDS", 0.01)
    waiting = asyncio.ensure_future(form.wait_for_projection("seen", await embedded.write("/tasks/T/paid", 1)))
    assert not (await asyncio.wait([waiting], timeout=0.2))[0], waiting
    async with working(embedded, projecting()):
        assert await waiting


async def test_an_unknown_projection_or_event_is_not_found(form, embedded):
    event = await form.write("/tasks/T/paid", 1)
    for id in ("nobody", "../keys", ""):
        for call in (form.reset_projection, form.delete_projection):
            with pytest.raises(statelayer.NotFound):
                await call(id)
        with pytest.raises(statelayer.NotFound, match="projection"):
            await form.wait_for_projection(id, event, timeout=0.01)
    for id in ("01900000-0000-7000-8000-000000000000", "x", ""):
        with pytest.raises(statelayer.NotFound, match="no event"):
            await form.wait_for_projection("seen", id, timeout=None)


async def test_a_follower_outlasts_a_restart_with_no_gap_and_no_repeat(embedded):
    port, written = free_port(), [await embedded.write("/tasks/T/a", 0)]
    async with statelayer.connect(f"http://127.0.0.1:{port}") as client, aclosing(client.follow()) as stream:
        async with serving(embedded, port):
            seen = [await anext(stream)]
        written += [await embedded.write(f"/tasks/{number}/a", number) for number in range(3)]
        async with serving(embedded, port):
            seen += [await anext(stream) for _ in range(3)]
    assert seen == written


async def test_a_follower_from_now_gets_what_was_written_while_the_server_was_away(embedded):
    port, begun = free_port(), asyncio.Event()
    await embedded.write("/tasks/T/before", 0)
    async with proxying(f"http://127.0.0.1:{port}") as proxy, statelayer.connect(proxy.url) as client:
        proxy.rewrite = lambda piece: (b"text/event-stream" in piece and begun.set()) or piece
        async with serving(embedded, port):
            following = asyncio.create_task(take(client.follow(cursor="now"), 1))
            await begun.wait()
        meanwhile = await embedded.write("/tasks/T/meanwhile", 1)
        async with serving(embedded, port):
            assert await following == [meanwhile]


async def test_a_page_from_now_misses_nothing_when_its_reply_is_lost(embedded, server_url):
    begun = asyncio.Event()
    async with proxying(server_url) as proxy, statelayer.connect(proxy.url) as client:
        proxy.rewrite = lambda piece: (b"wait=" in piece and begun.set()) or piece
        waiting = asyncio.create_task(client.feed(cursor="now", wait=3))
        await begun.wait()
        proxy.replies_to_lose = 1
        written = await embedded.write("/tasks/T/a", 1)
        assert await waiting == [written]


async def test_a_follower_ends_when_its_key_is_revoked(embedded, server_url):
    await embedded.create_key("ops", admin=True)
    key, first = await embedded.create_key("reader", read=["/tasks/**"]), await embedded.write("/tasks/T/a", 1)
    async with statelayer.connect(server_url, api_key=key.key) as client, aclosing(client.follow()) as stream:
        assert await anext(stream) == first
        await embedded.revoke_key(key.id)
        with pytest.raises(statelayer.Unauthenticated):
            await anext(stream)
