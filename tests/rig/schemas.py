"""A database as release 0.1 created it, for tests of an upgrade that need none of its code."""

from alembic import command
from alembic.config import Config

from statelayer.settings import Settings
from statelayer.store import startup
from statelayer.store.urls import parse_database_url


async def create_first_schema(url):
    def migrate(connection):
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(startup.migrations_folder()))
        command.upgrade(config, "0001")

    database = await startup._database_at(parse_database_url(url), Settings())
    try:
        await database.change_schema(migrate)
    finally:
        await database.close()
