import sqlite3

import asyncpg
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import UniqueConstraint

import statelayer
from statelayer.store import schema, startup
from tests.rig.processes import Processes


async def test_the_migrations_make_the_schema_that_the_code_uses(state):
    differences = []

    def compare(connection):
        context = MigrationContext.configure(connection, opts={"version_table": "state_version"})
        differences.extend(compare_metadata(context, schema.metadata))

    await state.engine.database.change_schema(compare)
    assert differences == []
    scripts = ScriptDirectory(str(startup.migrations_folder())).walk_revisions()
    assert tuple(script.revision for script in scripts)[::-1] == startup.REVISIONS


def test_processes_that_start_together_on_an_empty_database_migrate_it_once(blank_url, tmp_path):
    processes = Processes(blank_url, tmp_path)
    try:
        writers = [processes.start("write", f"/tasks/T/{number}", "1") for number in range(4)]
        assert [writer.wait(120) for writer in writers] == [0] * 4, processes.log()
    finally:
        processes.close()
    with statelayer.connect_sync(blank_url) as state:
        assert state.verify("/tasks/T").seq == 4


async def test_a_database_newer_than_the_code_is_refused(database_url, sql):
    sql("UPDATE state_version SET version_num = '9999'")
    with pytest.raises(statelayer.ConfigurationError, match=r"newer than this statelayer.*Upgrade"):
        await statelayer.connect(database_url, schema="upgrade")


async def test_an_older_database_is_upgraded_only_when_asked(database_url, monkeypatch):
    monkeypatch.setattr(startup, "REVISIONS", (*startup.REVISIONS, "next"))
    with pytest.raises(statelayer.ConfigurationError, match="statelayer migrate"):
        await statelayer.connect(database_url)


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE state_events SET value = '2'",
        "UPDATE state_events SET actor = 'somebody'",
        "UPDATE state_events SET value = NULL, salt = NULL, digest = 'd', actor = 'somebody'",
        "DELETE FROM state_events",
    ],
)
async def test_the_database_itself_refuses_to_change_the_log(state, sql, statement):
    event = await state.write("/tasks/T/escrow", 1)
    with pytest.raises((sqlite3.IntegrityError, asyncpg.PostgresError), match="append-only"):
        sql(statement)
    assert await state.history("/tasks/T/escrow") == [event]


def test_every_key_of_a_namespaces_tables_starts_with_the_namespace():
    """What Citus needs in order to shard them together."""
    sharded = [table for table in schema.metadata.tables.values() if "namespace" in table.c]
    assert len(sharded) == 9
    for table in sharded:
        unique = [index for index in table.indexes if index.unique]
        unique += [constraint for constraint in table.constraints if isinstance(constraint, UniqueConstraint)]
        assert {next(iter(key.columns)).name for key in (table.primary_key, *unique)} == {"namespace"}
        assert not table.foreign_keys
