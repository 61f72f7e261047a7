"""`migrate`: the schema alone."""

import asyncio

import click

from statelayer.connecting import connect
from statelayer.store.urls import parse_database_url
from statelayer_cli.options import database_url, json_option, url_option
from statelayer_cli.output import report


@click.command()
@url_option
@json_option
def migrate() -> None:
    """Create the schema, or upgrade an older one."""
    url = database_url()
    asyncio.run(_migrate(url))
    database = str(parse_database_url(url))
    report({"database": database}, f"The schema of {database} is up to date.")


async def _migrate(url: str) -> None:
    await (await connect(url, schema="upgrade")).close()
