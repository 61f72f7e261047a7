"""Walks every route of the application, as each kind of caller."""

import pytest
from fastapi.routing import iter_route_contexts

import statelayer
from statelayer_api import create_app
from tests.api.calling import ok, refused, started
from tests.api.credentials import DOORS, keys
from tests.api.expectations import ADMIN, EXPECTATIONS, FILTERED, PUBLIC, SCOPED, SECRET, SIGN_IN, TOKEN, walk
from tests.rig.issuer import issuing


def name_of(pair):
    return f"{pair[0].removesuffix('_url')}-{pair[1].__name__}"


@pytest.fixture(params=[("postgres_url", keys), *(("sqlite_url", door) for door in DOORS)], ids=name_of)
def opening(request):
    database, door = request.param
    return door(request.getfixturevalue(database))


@pytest.fixture
async def door(opening):
    async with opening as door:
        yield door


@pytest.fixture
def state(door):
    return door.state


@pytest.fixture
def api(door):
    return door.stranger


@pytest.fixture
async def admin(door):
    return await door.grant("platform:ops", admin=True)


def routes_of(app):
    return {
        f"{method} {route.path_format}"
        for route in iter_route_contexts(app.routes)
        for method in route.methods or ["ANY"]
        if method != "HEAD" or "GET" not in route.methods
    }


async def test_every_route_has_an_access_expectation(sqlite_url):
    async with statelayer.connect(sqlite_url) as state:
        app = create_app(state)
    assert routes_of(app) == set(EXPECTATIONS)

    app.get("/v1/added-later")(lambda: None)
    assert routes_of(app) - set(EXPECTATIONS) == {"GET /v1/added-later"}


async def test_an_admin_is_refused_nothing(admin, private):
    async for route, reply in walk(admin, private, PUBLIC, TOKEN, FILTERED, SCOPED, ADMIN):
        assert reply.status_code in (200, 409), (route, reply.text)


async def test_without_a_good_credential_only_public_routes_answer(door, api, admin, private):
    for stranger in map(api.holding, (None, "made-up", admin.key[:-1], private["token"], *door.bad)):
        async for route, reply in walk(stranger, private, FILTERED, SCOPED, ADMIN):
            assert reply.status_code == 401, route
            assert "made-up" not in refused(reply, 401, "unauthenticated")
            assert reply.headers["www-authenticate"] == "Bearer"
    async for route, reply in walk(api, private, PUBLIC):
        assert reply.status_code == 200, route
        assert "PRIVATE" not in reply.text, route


async def test_a_caller_for_another_task_learns_nothing_and_changes_nothing(door, admin, private):
    outsider = await door.grant("agent:other", read=["/tasks/T/**"], write=["/tasks/T/**"])
    heads = await admin.pages("namespaces")
    async for route, reply in walk(outsider, private, SCOPED, ADMIN):
        assert reply.status_code in (403, 404), route
        assert SECRET not in reply.text, route
        assert "PRIVATE" in str(EXPECTATIONS[route]) or "PRIVATE" not in reply.text, route
    async for route, reply in walk(outsider, private, FILTERED):
        assert reply.status_code == 200, route
        if route != "GET /v1/feed/stream":  # It stays open, so test_feed.py checks what it leaves out.
            assert not any(word in reply.text for word in (SECRET, "PRIVATE", *private.values())), route
    assert await admin.pages("namespaces") == heads


async def test_the_widest_patterns_do_not_make_an_admin(door, private):
    async for route, reply in walk(await door.grant("buyer:7", read=["/**"], write=["/**"]), private, ADMIN):
        assert reply.status_code == 403, route


async def test_nothing_stands_in_for_a_runs_token(api, admin, private):
    for caller in (api, admin):
        async for route, reply in walk(caller, {**private, "token": "guessed"}, TOKEN):
            assert reply.status_code == 409, route
            assert "PRIVATE" not in refused(reply, 409, "lease_lost")
    assert ok(await admin.look(f"runs/{private['run']}"))["status"] == "running"


async def test_a_token_to_which_no_role_applies_is_refused_on_every_route(sqlite_url):
    async with issuing() as issuer, started(sqlite_url, **issuer.settings) as api:
        ids = dict.fromkeys(["event", "run", "token", "key"], "x")
        async for route, reply in walk(api.holding(issuer.token()), ids, FILTERED, SCOPED, ADMIN):
            assert "No role applies" in refused(reply, 403, "forbidden"), route


async def test_nobody_signs_in_unless_the_console_has_a_client_id(api, admin):
    for caller in (api, admin):
        async for _, reply in walk(caller, {}, SIGN_IN):
            assert "STATELAYER_OIDC_CLIENT_ID" in refused(reply, 409, "invalid_state")


async def test_an_open_server_refuses_another_site_on_every_route(http):
    ids = dict.fromkeys(["event", "run", "token", "key"], "x")
    kinds = (PUBLIC, TOKEN, FILTERED, SCOPED, ADMIN, SIGN_IN)
    async for route, reply in walk(http, ids, *kinds, headers={"Origin": "https://other.invalid"}):
        assert reply.status_code == 403, route
