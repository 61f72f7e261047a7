"""A URL leads to the database and the schema that it names, and never to a new log by accident."""

from urllib.parse import quote, urlsplit

import pytest

import statelayer
from tests.rig import pooler
from tests.rig.needs import need
from tests.rig.postgres import run_sql, schemas_with_a_log


async def write(url, **options):
    """Writes one more version of a fact, and returns its number."""
    async with statelayer.connect(url, **options) as state:
        return (await state.write("/tasks/T/n", 1)).version


def create_schemas(url, *names):
    for name in names:
        run_sql(url, 'CREATE SCHEMA "{}"'.format(name.replace('"', '""')))


# Databases and servers


@pytest.mark.parametrize(
    "form",
    [
        "postgresql://{login}@{host}:{port}?dbname={name}",
        "postgresql://{login}@{host}:{port}/postgres?dbname={name}",
        "postgresql://{login}@/{name}?host={host}&port={port}",
        "postgresql://nobody:wrong@{host}:{port}/{name}?user={user}&password={password}",
    ],
)
async def test_an_option_chooses_the_database_as_it_does_for_psql(empty_url, form):
    it = urlsplit(empty_url)
    parts = {"user": it.username, "password": it.password or "", "host": it.hostname, "port": it.port or 5432}
    assert await write(form.format(login=it.netloc.rpartition("@")[0], name=it.path[1:], **parts)) == 1
    assert schemas_with_a_log(empty_url) == ["public"]


async def test_an_option_does_not_replace_the_log_that_the_address_leads_to(plain_server, empty_url):
    other = plain_server.new_database()
    overriding = f"{empty_url}?dbname={urlsplit(other).path[1:]}"
    try:
        await write(empty_url)
        with pytest.raises(statelayer.ConfigurationError, match=f"{urlsplit(empty_url).path}. Name the host"):
            await write(overriding)
        assert schemas_with_a_log(other) == []
        assert [await write(url) for url in (other, other, overriding)] == [1, 2, 3]
    finally:
        plain_server.drop_database(other)


@pytest.mark.parametrize("option", ["no_such_setting=1", "work_mem=plenty", "options=-c%20no_such_setting=1"])
async def test_an_option_that_the_server_refuses_is_a_configuration_error(empty_url, option):
    with pytest.raises(statelayer.ConfigurationError, match="refuses an option"):
        await write(f"{empty_url}?{option}")


# Schemas


@pytest.mark.parametrize("name", ["Billing", "two words", 'a"b', "it's \\ 100% :odd", "a,b", "user", "Größe"])
async def test_a_schema_is_named_exactly(empty_url, name):
    create_schemas(empty_url, name)
    assert [await write(f"{empty_url}?schema={quote(name)}") for _ in range(2)] == [1, 2]
    assert schemas_with_a_log(empty_url) == [name]


@pytest.mark.parametrize("value", ["Billing", '"billing"', "billing,public", "other, Billing"])
async def test_a_log_that_was_made_by_reading_the_schema_as_a_search_path_is_still_found(empty_url, value):
    create_schemas(empty_url, "billing", value)
    await write(f"{empty_url}?search_path={quote(value)}")
    assert await write(f"{empty_url}?schema={quote(value)}") == 2
    assert schemas_with_a_log(empty_url) == ["billing"]


async def test_two_schemas_that_differ_in_case_keep_their_own_logs(empty_url):
    create_schemas(empty_url, "billing", "Billing")
    assert [await write(f"{empty_url}?schema={name}") for name in ("Billing", "Billing", "billing")] == [1, 2, 1]
    assert await write(f"{empty_url}?schema=Billing") == 3


async def test_a_schema_that_does_not_exist_is_refused(empty_url):
    with pytest.raises(statelayer.ConfigurationError, match=r"ledger does not exist.*CREATE SCHEMA"):
        await write(f"{empty_url}?schema=ledger")
    assert schemas_with_a_log(empty_url) == []


@pytest.mark.parametrize("schema", ["create", "existing", "upgrade"])
async def test_a_forgotten_schema_is_refused_with_the_name_of_the_one_that_has_the_log(empty_url, schema):
    create_schemas(empty_url, "ledger")
    await write(f"{empty_url}?schema=ledger")
    with pytest.raises(statelayer.ConfigurationError, match=r"\?schema=ledger"):
        await write(empty_url, schema=schema)
    assert schemas_with_a_log(empty_url) == ["ledger"]


@pytest.mark.parametrize("option", ["schema=", "currentSchema=", "search_path=", "options=-c%20search_path%3D"])
async def test_a_named_schema_gets_a_second_log(empty_url, option):
    create_schemas(empty_url, "ledger", "second")
    assert [await write(f"{empty_url}?{option}{name}") for name in ("ledger", "public", "second")] == [1, 1, 1]
    assert schemas_with_a_log(empty_url) == ["ledger", "public", "second"]
    assert await write(empty_url) == 2


async def test_a_role_with_a_schema_of_its_own_need_not_name_it(empty_url, new_role):
    tenants = dict(new_role() for _ in range(2))
    for role, url in tenants.items():
        run_sql(empty_url, f"CREATE SCHEMA AUTHORIZATION {role}")
        assert [await write(url), await write(f"{url}?schema=public")] == [1, 2]
    assert schemas_with_a_log(empty_url) == sorted(tenants)


# Poolers

OUR_SETTINGS = (
    "default_transaction_isolation,plan_cache_mode,enable_seqscan,enable_bitmapscan,enable_sort,jit,"
    "tcp_keepalives_idle,lock_timeout,search_path"
)


def through_pooler(url, **settings):
    need(pooler.PROGRAM, "PgBouncer")
    return pooler.pooled(url, **settings)


async def test_an_undeclared_pooler_that_refuses_settings_is_named(empty_url):
    with through_pooler(empty_url) as url, pytest.raises(statelayer.ConfigurationError, match=r"\?pgbouncer=true"):
        await write(url.partition("?")[0])


async def test_a_poolers_other_refusals_are_not_taken_for_a_missing_option(empty_url):
    with through_pooler(empty_url, max_client_conn=0) as url, pytest.raises(statelayer.Unavailable, match="max_client"):
        await write(url.partition("?")[0])


async def test_an_undeclared_pooler_that_ignores_settings_is_treated_as_declared(empty_url, caplog):
    create_schemas(empty_url, "ledger")
    with through_pooler(empty_url, ignore_startup_parameters=OUR_SETTINGS, default_pool_size=1) as url:
        assert [await write(url.replace("pgbouncer=true", "schema=ledger")) for _ in range(2)] == [1, 2]
        assert run_sql(url, "SELECT name FROM pg_prepared_statements") == []
    assert schemas_with_a_log(empty_url) == ["ledger"]
    assert "?pgbouncer=true" in caplog.text


@pytest.mark.parametrize("option", ["schema=It's%20Ours", "options=--search_path=%22It's%5C%20Ours%22"])
async def test_the_schema_is_kept_behind_a_pooler_and_not_passed_to_its_other_clients(empty_url, option):
    create_schemas(empty_url, "It's Ours")
    await write(empty_url)
    with through_pooler(empty_url, default_pool_size=1) as url:
        async with statelayer.connect(f"{url}&{option}") as state:
            event = await state.write("/tasks/U/n", "ours")
            assert await state.history("/tasks/U/n") == [event]
            assert await state.history("/tasks/T/n") == []
            assert any("/tasks/U/n" in str(line) for line in [line async for line in state.export_lines()])
            with pytest.raises(statelayer.StateLayerError):
                await state.engine.database._pool.run(lambda connection: connection.execute("SELECT 1 / 0"))
            await state.ping()
        assert run_sql(url, "SHOW search_path") == [('"$user", public',)]
        assert run_sql(url, "SELECT name FROM pg_prepared_statements") == []
        assert run_sql(url, "SELECT path FROM state_events") == [("/tasks/T/n",)]
