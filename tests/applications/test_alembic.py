"""The user's own Alembic, in a database that also has statelayer's tables."""

import re
import shutil
from pathlib import Path

import pytest
import sqlalchemy as sa
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.config import Config
from alembic.migration import MigrationContext

import statelayer
import statelayer.alembic
from statelayer.store.schema import metadata
from statelayer.store.startup import REVISIONS
from tests.rig.processes import ROOT


@pytest.fixture
def shop(shop_url, tmp_path):
    """The configuration of a copy of the shop's migrations."""
    return Config(shutil.copytree(ROOT / "examples/shop", tmp_path / "shop") / "alembic.ini")


@pytest.fixture
def engine(plain_url):
    return sa.create_engine(plain_url.replace("postgresql:", "postgresql+psycopg:", 1), poolclass=sa.NullPool)


def execute(engine, sql):
    with engine.begin() as connection:
        result = connection.exec_driver_sql(sql)
        return result.all() if result.returns_rows else None


def write_a_fact(url):
    with statelayer.connect_sync(url, schema="upgrade") as state:
        return state.write("/tasks/T/note", 1).version


def autogenerate(shop):
    """Returns each operation of a new revision, with the name that it acts on."""
    revision = Path(command.revision(shop, "next", autogenerate=True).path).read_text(encoding="utf-8")
    return set(re.findall(r"op\.(\w+)\((?:op\.f\()?'(\w+)'", revision))


def tables_to_drop(engine, **options):
    with engine.connect() as connection:
        changes = compare_metadata(MigrationContext.configure(connection, opts=options), sa.MetaData())
    return {table.fullname for kind, table in changes if kind == "remove_table"}


def test_without_the_line_autogenerate_would_drop_the_log(shop, shop_url, tmp_path):
    env = tmp_path / "shop/migrations/env.py"
    env.write_text(env.read_text().replace(", include_name=include_name", ""))
    command.upgrade(shop, "head")
    write_a_fact(shop_url)
    assert autogenerate(shop) >= {("drop_table", name) for name in [*metadata.tables, "state_version"]}


def test_with_the_line_autogenerate_sees_only_the_users_tables_whatever_their_prefix(shop, shop_url, engine):
    command.upgrade(shop, "head")
    write_a_fact(shop_url)
    command.check(shop)
    execute(engine, "CREATE TABLE state_taxes (id INTEGER)")
    execute(engine, "ALTER TABLE orders ADD COLUMN state_version INTEGER")
    assert autogenerate(shop) == {("drop_table", "state_taxes"), ("drop_column", "orders")}


@pytest.mark.parametrize("statelayer_is_first", [True, False])
def test_each_keeps_its_own_revision_whichever_migrates_first(shop, shop_url, engine, statelayer_is_first):
    if statelayer_is_first:
        write_a_fact(shop_url)
    command.upgrade(shop, "head")
    version = write_a_fact(shop_url)
    execute(engine, "CREATE TABLE leftovers (id INTEGER)")
    assert autogenerate(shop) == {("drop_table", "leftovers")}
    command.upgrade(shop, "head")
    assert write_a_fact(shop_url) == version + 1
    command.check(shop)
    assert execute(engine, "SELECT * FROM state_version") == [(REVISIONS[-1],)]


@pytest.mark.parametrize("blank_url", ["postgres"], indirect=True)
def test_a_log_in_its_own_schema_is_left_alone_when_all_schemas_are_compared(plain_url, engine):
    execute(engine, "CREATE SCHEMA ledger; CREATE TABLE ledger.accounts (id INTEGER)")
    write_a_fact(f"{plain_url}?schema=ledger")
    assert tables_to_drop(engine) == set()
    assert "ledger.state_events" in tables_to_drop(engine, include_schemas=True)
    hidden = tables_to_drop(engine, include_schemas=True, include_name=statelayer.alembic.include_name)
    assert hidden == {"ledger.accounts"}


def include_name(name, type_, parent_names):
    return name != "legacy" and statelayer.alembic.include_name(name, type_, parent_names)


def test_it_can_be_called_from_the_users_own_filter(plain_url, engine):
    write_a_fact(plain_url)
    for name in ("legacy", "leftovers"):
        execute(engine, f"CREATE TABLE {name} (id INTEGER)")
    assert tables_to_drop(engine, include_name=include_name) == {"leftovers"}
