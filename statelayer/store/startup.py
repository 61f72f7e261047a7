"""Opens a database, and brings its schema to the version that this code needs."""

import threading
from pathlib import Path

from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError

from statelayer.errors import ConfigurationError
from statelayer.settings import Settings
from statelayer.store.database import Database
from statelayer.store.urls import SqliteUrl, parse_database_url

REVISIONS = ("0001",)
"""Every migration, oldest first. Kept here so that opening an up-to-date database need not load Alembic."""

# Alembic keeps the migration that is under way in module globals.
_one_migration = threading.Lock()


async def open_database(url: str, settings: Settings, schema: str) -> Database:
    if schema not in ("create", "existing", "upgrade"):
        raise ConfigurationError(f"schema is 'create', 'existing' or 'upgrade', not {schema!r}.")
    address = parse_database_url(url)
    database: Database
    if isinstance(address, SqliteUrl):
        from statelayer.store.sqlite import Sqlite

        database = Sqlite(address, settings)
    else:
        from statelayer.store.postgres.database import Postgres

        database = Postgres(address, settings)
    try:
        await _check_schema(database, str(address), schema)
    except BaseException:
        await database.close()
        raise
    return database


async def _check_schema(database: Database, name: str, schema: str) -> None:
    revision = await database.schema_revision()
    if revision == REVISIONS[-1]:
        return
    if revision is None and schema == "existing":
        raise ConfigurationError(f"There is no statelayer database at {name}. Check the URL, or write a fact first.")
    if revision is not None and revision not in REVISIONS:
        raise ConfigurationError(f"{name} is newer than this statelayer (schema {revision}). Upgrade statelayer.")
    if revision is not None and schema != "upgrade":
        raise ConfigurationError(f"{name} has an older schema ({revision}). Run `statelayer migrate`.")
    try:
        await database.change_schema(_upgrade)
    except DBAPIError as error:
        reason = str(error.orig).rpartition(">: ")[2]
        raise ConfigurationError(f"The schema of {name} cannot be set up: {reason}") from None


def migrations_folder() -> Path:
    """Inside the package once installed; beside it in a checkout."""
    package = Path(__file__).parents[1]
    return package / "_migrations" if (package / "_migrations").is_dir() else package.parent / "migrations"


def _upgrade(connection: Connection) -> None:
    """Alembic reads the revision again under the lock, so of processes that start together only one migrates."""
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(migrations_folder()).replace("%", "%%"))
    with _one_migration:
        command.upgrade(config, "head")
