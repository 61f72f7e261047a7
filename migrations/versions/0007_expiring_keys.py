"""The times at which keys expire. It changes no existing table."""

import sqlalchemy as sa
from alembic import context, op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    # An earlier migration never changes, so its functions are as safe to use as copies of them.
    second, fourth, fifth = (context.script.get_revision(it).module for it in ("0002", "0004", "0005"))
    # On SQLite, one more column in `state_keys` would keep a process of release 0.1 from revoking a key.
    op.create_table(
        "state_key_expiries", *fourth._required(id=fifth.NAME, expires_at=fifth.TIME), sa.PrimaryKeyConstraint("id")
    )
    if op.get_bind().dialect.name == "postgresql" and context.config.attributes["had_schema"]:
        second._copy_access("TABLE", "state_keys", "state_key_expiries")
