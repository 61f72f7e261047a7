import asyncio
import logging
import signal
from contextlib import asynccontextmanager

import pytest

import statelayer
from statelayer_api import create_app, serve
from tests.api.calling import Api, head, ok, refused, reply_from, started, until
from tests.rig.postgres import run_sql
from tests.rig.server import serving


async def test_a_taken_port_is_named_and_a_stopped_server_frees_it(sqlite_url):
    async with statelayer.connect(sqlite_url) as state:
        async with serving(state) as url, Api(url) as api:
            port = api.base_url.port
            assert ok(await api.get("/readyz")) == {"status": "ok"}
            with pytest.raises(statelayer.ConfigurationError, match=f"port {port}"):
                async with serving(state, port):
                    pass
        async with serving(state, port) as again:
            assert again == url


async def test_serving_leaves_the_processs_signals_alone(sqlite_url):
    before = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
    async with started(sqlite_url):
        assert [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)] == before


async def test_a_server_cannot_stand_in_for_a_database(http):
    async with statelayer.connect(str(http.base_url)) as client:
        with pytest.raises(statelayer.ConfigurationError, match="needs a database"):
            create_app(client)


async def test_without_its_database_a_server_is_alive_but_not_ready(postgres, postgres_url):
    name, maintenance = postgres_url.rpartition("/")[2].partition("?")[0], postgres.url
    async with started(postgres_url, database_timeout_seconds=0.3) as api:
        run_sql(maintenance, f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
        run_sql(maintenance, f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = '{name}'")
        for reply in (await api.get("/readyz"), await api.look("facts")):
            refused(reply, 503, "unavailable")
            assert reply.headers["retry-after"] == "1"
        ok(await api.get("/healthz"))

        run_sql(maintenance, f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")

        async def ready():
            return (await api.get("/readyz")).is_success

        await until(ready)


@pytest.mark.parametrize("drain_seconds", [0, 0.1])
async def test_a_client_that_has_stopped_reading_does_not_hold_up_the_stop(sqlite_url, drain_seconds):
    server = started(sqlite_url, drain_seconds=drain_seconds)
    api = await server.__aenter__()
    for number in range(12):
        await api.write(f"/tasks/T/{number}", "x" * 1_000_000)
    async with api.raw(head("GET /v1/export")) as (reader, _):
        await reader.readuntil(b"200 OK")
        await asyncio.wait_for(server.__aexit__(None, None, None), 20)
        assert not (await reader.read()).endswith(b"\r\n0\r\n\r\n")


async def test_with_no_time_to_drain_a_stream_still_ends_cleanly(sqlite_url, caplog):
    server = started(sqlite_url, drain_seconds=0)
    api = await server.__aenter__()
    async with api.raw(head("GET /v1/watch?namespace=/tasks/T")) as (reader, _):
        await reader.readuntil(b"keep-alive")
        await server.__aexit__(None, None, None)
        assert (await reader.read()).endswith(b"\r\n0\r\n\r\n")
    assert not caplog.records


async def test_a_request_that_outlasts_the_drain_is_cancelled(sqlite_url, monkeypatch):
    entered, ended = asyncio.Event(), asyncio.Event()

    async def stuck():
        entered.set()
        try:
            await asyncio.Event().wait()
        finally:
            ended.set()

    def with_a_stuck_route(state):
        app = create_app(state)
        app.get("/stuck")(stuck)
        return app

    monkeypatch.setattr("statelayer_api.serving.create_app", with_a_stuck_route)
    server = started(sqlite_url, drain_seconds=0)
    api = await server.__aenter__()
    async with api.raw(head("GET /stuck")) as (reader, _), asyncio.timeout(20):
        await entered.wait()
        await server.__aexit__(None, None, None)
        assert ended.is_set()
        assert await reader.read() == b""


async def test_a_cancelled_server_closes_its_connections(sqlite_url):
    async with statelayer.connect(sqlite_url) as state, asyncio.timeout(20):
        ready = asyncio.get_running_loop().create_future()
        server = asyncio.create_task(serve(state, port=0, stop=asyncio.Event(), on_ready=ready.set_result))
        async with Api(await ready) as api, api.raw(head("GET /healthz")) as (reader, _):
            ok(await reply_from(reader))
            server.cancel()
            assert await reader.read() == b""
        with pytest.raises(asyncio.CancelledError):
            await server


async def test_an_application_that_fails_to_start_does_not_exit_the_process(sqlite_url, monkeypatch, caplog):
    @asynccontextmanager
    async def failing(app):
        raise RuntimeError("no exporter")
        yield

    def with_a_failing_start(state):
        app = create_app(state)
        app.router.lifespan_context = failing
        return app

    monkeypatch.setattr("statelayer_api.serving.create_app", with_a_failing_start)
    with pytest.raises(statelayer.ConfigurationError, match="failed to start"):
        async with started(sqlite_url):
            pytest.fail("it started")
    assert "no exporter" in caplog.text


async def test_only_the_access_log_of_other_servers_in_the_process_is_kept(http, caplog):
    caplog.set_level(logging.INFO, "uvicorn.access")
    ok(await http.look("facts", where="$event.value eq 'private'"))
    logging.getLogger("uvicorn.access").info("another server's request")
    assert [it.message for it in caplog.records if it.name == "uvicorn.access"] == ["another server's request"]
