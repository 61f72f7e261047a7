"""The `keys` command, with its subcommands `list`, `create`, `update` and `revoke`."""

from typing import Any

import click

from statelayer.model.replies import Key
from statelayer.model.times import format_time, parse_zoned_time
from statelayer.state import State
from statelayer_cli.lists import Columns, ListByDefault, paging_options, show_list
from statelayer_cli.options import PATTERN, Parsed, with_state
from statelayer_cli.output import print_notice, print_reply, wants_json

_COLUMNS: Columns[Key] = {
    "ID": lambda key: key.id,
    "ACTOR": lambda key: key.actor,
    "ADMIN": lambda key: "yes" if key.admin else "no",
    "CREATED": lambda key: key.to_dict()["createdAt"],
    "EXPIRES": lambda key: key.to_dict()["expiresAt"] or "never",
    "READ": lambda key: ", ".join(key.read),
    "WRITE": lambda key: ", ".join(key.write),
}
_read = click.option("--read", type=PATTERN, multiple=True, help="What it may read. Repeat for more.")
_write = click.option("--write", type=PATTERN, multiple=True, help="What it may write. Repeat for more.")
_expires_at = click.option(
    "--expires-at",
    type=Parsed("time", lambda text: format_time(parse_zoned_time(text, "expiry"))),
    help="When it stops working: a time with its zone, such as 2099-01-02T03:04:05Z.",
)


@click.group(cls=ListByDefault)
def keys() -> None:
    """List API keys, or create, update or revoke one."""


@keys.command("list")
@paging_options
@with_state("existing")
async def list_keys(state: State, limit: int | None, cursor: str | None) -> None:
    """List keys. Their secrets are not kept."""
    await show_list(state.keys, _COLUMNS, limit, cursor)


@keys.command()
@click.argument("actor", required=False)
@click.option("--actor", "named", hidden=True)
@click.option("--admin", is_flag=True, help="May do everything. The first key must be an admin's.")
@_read
@_write
@_expires_at
@with_state("create")
async def create(
    state: State, actor: str | None, named: str | None, admin: bool, expires_at: str | None, **patterns: Any
) -> None:
    """Make a key that writes as ACTOR, and print it this once.

    With neither --read nor --write it may read and write everything; with one, the other is nothing.
    """
    if not (actor := actor or named):
        raise click.UsageError("Name the key's actor, as in: statelayer keys create ops --admin")
    read, write = (list(patterns[name]) or None for name in ("read", "write"))
    made = await state.create_key(actor, admin=admin, read=read, write=write, expires_at=expires_at)
    print_reply(made, made.key)
    if not wants_json():
        until = f" until {expires_at}" if expires_at else ""
        print_notice(f"Key {made.id} is for {made.actor}{until}. Keep it now: it is not shown again.")


@keys.command()
@click.argument("key_id")
@click.option("--actor")
@click.option("--admin/--no-admin", default=None)
@_read
@_write
@click.option("--no-read", is_flag=True, help="It may read nothing.")
@click.option("--no-write", is_flag=True, help="It may write nothing.")
@_expires_at
@with_state("create")
async def update(state: State, key_id: str, **fields: Any) -> None:
    """Change a key. Patterns that are given replace the old ones."""
    for name in ("read", "write"):
        if (nothing := fields.pop(f"no_{name}")) and fields[name]:
            raise click.UsageError(f"Give --{name} or --no-{name}, not both.")
        fields[name] = [] if nothing else list(fields[name]) or None
    if all(value is None for value in fields.values()):
        raise click.UsageError("Say what to change, such as --read PATTERN or --no-admin.")
    key = await state.update_key(key_id, **fields)
    print_reply(key, [f"{heading.lower():8} {cell(key) or '-'}" for heading, cell in _COLUMNS.items()])


@keys.command()
@click.argument("key_id")
@with_state("create")
async def revoke(state: State, key_id: str) -> None:
    """Revoke a key, everywhere within a second."""
    key = await state.revoke_key(key_id)
    print_reply(key, f"Key {key.id} of {key.actor} is revoked.")
