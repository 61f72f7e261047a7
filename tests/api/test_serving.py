import signal

import pytest

import statelayer
from statelayer_api import create_app
from tests.api.calling import Api, ok, refused, started, until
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
