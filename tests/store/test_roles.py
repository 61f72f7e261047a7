"""What a database role is told when it lacks a privilege, and which roles are shut out."""

from urllib.parse import urlsplit

import asyncpg
import pytest

import statelayer
from statelayer.store.postgres.privileges import FUNCTIONS, PUBLIC_ROLES
from tests.rig.postgres import run_sql
from tests.rig.schemas import create_first_schema
from tests.rig.working import nodes, only_run, working


async def migrate(url):
    await (await statelayer.connect(url, schema="upgrade")).close()


def lacks_privilege(what):
    return pytest.raises(statelayer.ConfigurationError, match=f"lacks a privilege.*{what}")


def granted_to(url, role):
    """Returns the names of the tables and functions that have a grant to the role."""
    acls = "SELECT relname, relacl FROM pg_class UNION ALL SELECT proname, proacl FROM pg_proc"
    found = f"SELECT relname FROM ({acls}) it, aclexplode(relacl) WHERE grantee = '{role}'::regrole"
    return {name for (name,) in run_sql(url, found)}


async def test_a_role_is_told_what_it_lacks_to_open_a_database(empty_url, new_role):
    _, url = new_role()
    with lacks_privilege("schema public"):
        await migrate(url)
    await migrate(empty_url)
    with lacks_privilege("state_version"):
        await statelayer.connect(url)
    run_sql(empty_url, "REVOKE USAGE ON SCHEMA public FROM PUBLIC")
    with lacks_privilege("USAGE on the schema public"):
        await statelayer.connect(url)
    run_sql(empty_url, f"REVOKE CONNECT ON DATABASE {urlsplit(url).path[1:]} FROM PUBLIC")
    with lacks_privilege("database"):
        await statelayer.connect(url)


async def test_a_role_is_told_what_it_lacks_to_read_and_write(empty_url, new_role):
    role, url = new_role()
    await migrate(empty_url)
    run_sql(empty_url, f"GRANT SELECT ON state_version TO {role}")
    async with statelayer.connect(url) as state:
        with lacks_privilege("table state_"):
            await state.history("/tasks/T/n")
        run_sql(empty_url, f"GRANT SELECT ON ALL TABLES IN SCHEMA public TO {role}")
        assert await state.history("/tasks/T/n") == []
        with lacks_privilege("table state_"):
            await state.write("/tasks/T/n", 1)
        run_sql(empty_url, f"GRANT INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA public TO {role}")
        assert (await state.write("/tasks/T/n", 1)).version == 1


async def test_default_grants_reach_an_applications_role_and_not_the_public_ones(empty_url, new_role):
    application, url = new_role()
    public = dict(new_role(name) for name in PUBLIC_ROLES)
    for kind in ("TABLES", "FUNCTIONS"):
        run_sql(empty_url, f"ALTER DEFAULT PRIVILEGES GRANT ALL ON {kind} TO {application}, {', '.join(public)}")
    run_sql(empty_url, "CREATE TABLE state_machines ()")
    await (await statelayer.connect(empty_url)).close()

    assert granted_to(empty_url, application) >= {"state_events", "state_waits", *FUNCTIONS} - {"state_epoch"}
    async with statelayer.connect(url) as state:
        assert (await state.write("/tasks/T/n", 1)).version == 1
    for role, as_role in public.items():
        assert granted_to(empty_url, role) == {"state_machines"}
        with pytest.raises(asyncpg.InsufficientPrivilegeError):
            run_sql(as_role, "SELECT state_locked_epoch()")


async def test_migrating_shuts_the_public_roles_out_of_an_existing_database(empty_url, new_role, caplog):
    await migrate(empty_url)
    (anon, _), (application, url) = new_role("anon"), new_role()
    run_sql(empty_url, f"GRANT ALL ON ALL TABLES IN SCHEMA public TO {anon}, {application}")
    await migrate(url)
    assert "a public role can still use the tables" in caplog.text

    caplog.clear()
    await migrate(empty_url)
    assert (granted_to(empty_url, anon), caplog.text) == (set(), "")
    assert "state_events" in granted_to(empty_url, application)


async def parks_and_wakes_a_run(url):
    app = nodes(statelayer.App(), "waiting", "/tasks/*/go", {"id": "paid", "waitFor": {"path": "/tasks/T/paid"}})
    async with statelayer.connect(url) as state, working(state, app) as scratch:
        for name in ("go", "paid"):
            await state.write(f"/tasks/T/{name}", 1)
            await scratch.run_until_idle()
        assert (await only_run(state)).status == "completed"
        await state.define("indexes", "i", {"pattern": "/tasks/**", "fields": ["$event.value"]})
        assert (await state.query_plan("/tasks/**", order_by="$event.value")).index == "i"
        assert (await state.feed())[-1].path == "/$system/indexes/i"


async def test_an_upgrade_gives_each_role_on_the_new_tables_what_it_had_on_the_old(empty_url, new_role):
    (application, url), (auditor, as_auditor), (anon, _) = new_role(), new_role(), new_role("anon")
    run_sql(empty_url, "ALTER DEFAULT PRIVILEGES REVOKE EXECUTE ON FUNCTIONS FROM PUBLIC")
    await create_first_schema(empty_url)
    run_sql(empty_url, f"GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA public TO {application}, {anon}")
    run_sql(empty_url, f"GRANT EXECUTE ON FUNCTION state_epoch() TO {application}, {anon}")
    run_sql(empty_url, f"GRANT SELECT ON state_events TO {auditor}")
    await migrate(empty_url)

    await parks_and_wakes_a_run(url)
    assert (granted_to(empty_url, auditor), granted_to(empty_url, anon)) == (
        {"state_events", "state_read_pages", "state_feed"},
        set(),
    )
    with pytest.raises(asyncpg.InsufficientPrivilegeError):
        run_sql(as_auditor, "DELETE FROM state_read_pages")
    for old_statement in ("SELECT state_epoch()", "SELECT state_meta.epoch FROM state_meta"):
        with pytest.raises(asyncpg.ObjectNotInPrerequisiteStateError):
            run_sql(url, old_statement)


async def test_an_upgrade_by_a_superuser_leaves_everything_with_the_owner(empty_url, new_role):
    owner, url = new_role()
    run_sql(empty_url, f"GRANT CREATE ON SCHEMA public TO {owner}")
    await create_first_schema(url)
    await migrate(empty_url)
    await parks_and_wakes_a_run(url)
    assert run_sql(empty_url, "SELECT DISTINCT tableowner FROM pg_tables WHERE schemaname = 'public'") == [(owner,)]


async def test_a_table_in_the_way_is_named(empty_url):
    run_sql(empty_url, "CREATE TABLE state_keys ()")
    with pytest.raises(statelayer.ConfigurationError, match=r"cannot be set up.*state_keys"):
        await migrate(empty_url)
