"""The `migrate` command, which creates or upgrades the schema and does nothing else."""

import asyncio

import click

from statelayer.operations.embedded import open_embedded
from statelayer.store import meta
from statelayer.store.urls import parse_database_url
from statelayer_cli.options import database_url, json_option, new_database_notice, url_option
from statelayer_cli.output import print_notice, print_reply


@click.command()
@click.option("--distribute", is_flag=True, help="On Citus: also shard the tables by namespace.")
@click.option("--finish", is_flag=True, help="Say that no process of the last release is left.")
@url_option
@json_option
def migrate(distribute: bool, finish: bool) -> None:
    """Create the schema, or upgrade an older one."""
    url = database_url()
    if notice := new_database_notice():
        print_notice(notice)
    if asyncio.run(_migrate(url, distribute, finish)):
        print_notice("Once every process of the last release has been replaced, run `statelayer migrate --finish`.")
    database = str(parse_database_url(url))
    print_reply({"database": database}, f"The schema of {database} is up to date{', and distributed' * distribute}.")


async def _migrate(url: str, distribute: bool, finish: bool) -> bool:
    """Returns whether the upgrade has yet to be finished."""
    state = await open_embedded(url, "upgrade")
    try:
        if distribute:
            await state.engine.database.distribute()
        if finish:
            await meta.finish_upgrade(state.engine.database)
        return await meta.may_have_old_readers(state.engine.database)
    finally:
        await state.close()
