"""A key works until its expiry. These tests move the database's clock, so none of them waits for it."""

from datetime import UTC, date, datetime, timedelta, timezone

import pytest

import statelayer
from statelayer.model.times import to_micros
from tests.api.calling import ok, refused

EXPIRY = "2999-01-02T03:04:05.000000Z"
AT_EXPIRY = datetime.fromisoformat(EXPIRY)
JUST_AFTER = AT_EXPIRY + timedelta(seconds=1)


def move_clock(state, to):
    state.engine.clock.shift += to_micros(to) - state.engine.clock.now()


async def test_a_key_works_until_it_expires_and_only_its_holder_is_told_why_it_stopped(admin, state):
    guest = await admin.with_key("guest", expiresAt="2999-01-02T05:04:05+02:00")
    move_clock(state, AT_EXPIRY - timedelta(hours=1))
    assert (await guest.write("/tasks/T/a", 1))["actor"] == "guest"

    move_clock(state, JUST_AFTER)
    assert f"expired at {EXPIRY}" in refused(await guest.attempt("/tasks/T/a", 2), 401, "unauthenticated")
    wrong_secret = admin.holding(guest.key[:-43] + "x" * 43)
    assert "expired" not in refused(await wrong_secret.look("whoami"), 401, "unauthenticated")
    assert await admin.each("expiresAt", "keys") == [None, EXPIRY]


async def test_an_open_stream_ends_when_its_key_expires(admin, state):
    guest = await admin.with_key("guest", expiresAt=EXPIRY)
    async with guest.watching("/tasks/T") as messages:
        move_clock(state, JUST_AFTER)
        [last] = [message async for message in messages]
    assert (last["event"], last["data"]["status"], "expired" in last["data"]["detail"]) == ("error", 401, True)


async def test_the_server_stays_closed_when_its_only_key_expires_and_the_database_can_make_another(api, state):
    admin = await api.with_key("ops", admin=True, expiresAt=EXPIRY)
    move_clock(state, JUST_AFTER)
    for caller in (api, admin):
        refused(await caller.post("/v1/keys", json={"actor": "ops", "admin": True}), 401, "unauthenticated")
    assert ok(await api.holding((await state.create_key("ops", admin=True)).key).look("whoami"))["admin"]


async def test_an_expiry_can_be_set_and_moved_and_outlasts_other_changes(admin, state):
    guest = await admin.with_key("guest")
    ok(await admin.patch(guest.key_url, json={"expiresAt": EXPIRY}))
    assert ok(await admin.patch(guest.key_url, json={"actor": "visitor", "expiresAt": None}))["expiresAt"] == EXPIRY
    move_clock(state, JUST_AFTER)
    refused(await guest.look("whoami"), 401, "unauthenticated")
    ok(await admin.patch(guest.key_url, json={"expiresAt": "9999-12-31T23:59:59.999999Z"}))
    assert ok(await guest.look("whoami"))["actor"] == "visitor"


async def test_an_expiry_that_is_past_or_has_no_zone_is_refused_and_changes_nothing(admin):
    for expiry, reason in [
        ("2020-01-01T00:00:00Z", "in the past"),
        ("2999-01-02T03:04:05", "with a zone"),
        ("2999-01-02", "with a zone"),
        ("30d", "with a zone"),
        ("", "with a zone"),
        ("2999-02-30T00:00:00Z", "not a time"),
        ("9999-12-31T23:59:59-01:00", "outside the years"),
        (32472144000, "expiresAt"),
    ]:
        for send, url in ((admin.post, "/v1/keys"), (admin.patch, admin.key_url)):
            assert reason in refused(await send(url, json={"actor": "a", "expiresAt": expiry}), 422, "invalid_request")
    assert await admin.each("expiresAt", "keys") == [None]


async def test_python_takes_and_gives_a_datetime_with_a_zone_on_a_database_and_over_http(admin, state):
    in_tokyo = AT_EXPIRY.astimezone(timezone(timedelta(hours=9)))
    async with statelayer.connect(str(admin.base_url), api_key=admin.key) as remote:
        for it in (state, remote):
            made = await it.create_key("guest", expires_at=in_tokyo)
            assert (made.expires_at, made.expires_at.tzinfo) == (AT_EXPIRY, UTC)
            for no_zone in (AT_EXPIRY.replace(tzinfo=None), date(2999, 1, 2)):
                with pytest.raises(statelayer.InvalidRequest, match="with a zone"):
                    await it.update_key(made.id, expires_at=no_zone)


async def test_an_imported_key_keeps_its_expiry(state, tmp_path):
    key = await state.create_key("ops", admin=True, expires_at=EXPIRY)
    async with statelayer.connect(f"sqlite:///{tmp_path}/imported.db") as imported:
        await imported.import_lines(state.export_lines())
        assert (await imported.authenticate(key.key)).actor == "ops"
        move_clock(imported, JUST_AFTER)
        with pytest.raises(statelayer.Unauthenticated, match="expired"):
            await imported.authenticate(key.key)
