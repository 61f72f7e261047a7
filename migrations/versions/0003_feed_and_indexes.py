"""The feed, the positions of projections, and indexes.

It only adds tables. The events that are already there get their positions afterwards, in short transactions that any
process can go on with, and `state_feed_backlog` says where those events end.
"""

from typing import Any

import sqlalchemy as sa
from alembic import context, op
from sqlalchemy.dialects import postgresql

revision = "0003"
down_revision = "0002"

NAME = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
UUID = sa.Text().with_variant(postgresql.UUID(as_uuid=False), "postgresql")
FEED_REFUSAL = "state_feed is append-only: a position never changes"
WRITTEN_AND_DELETED = (
    "state_feed_markers",
    "state_feed_backlog",
    "state_projections",
    "state_projection_cursors",
    "state_index_entries",
    "state_index_builds",
)


def upgrade() -> None:
    _create_feed()
    _create_projections()
    _create_indexes()
    op.execute("INSERT INTO state_feed_backlog (last_id) SELECT id FROM state_events ORDER BY id DESC LIMIT 1")
    is_postgres = op.get_bind().dialect.name == "postgresql"
    for statement in _postgres_rules() if is_postgres else _sqlite_rules():
        op.execute(statement)
    if is_postgres and context.config.attributes["had_schema"]:
        # An earlier migration never changes, so its function is as safe to use as a copy of it.
        copy_access = context.script.get_revision("0002").module._copy_access
        copy_access("TABLE", "state_events", "state_feed")
        copy_access("FUNCTION", "state_events_refuse()", "state_feed_refuse()")
        for table in WRITTEN_AND_DELETED:
            copy_access("TABLE", "state_outbox", table)


def _required(**types: Any) -> list[sa.Column[Any]]:
    return [sa.Column(name, type_, nullable=False, autoincrement=False) for name, type_ in types.items()]


def _create_feed() -> None:
    summary = {"events": sa.Integer, "bytes": sa.BigInteger, "first_id": UUID, "last_id": UUID}
    op.create_table(
        "state_feed",
        *_required(position=sa.BigInteger, **summary, ranges=sa.Text),
        sa.PrimaryKeyConstraint("position"),
    )
    op.create_index("state_feed_by_first_id", "state_feed", ["first_id"])
    op.create_table(
        "state_feed_markers",
        *_required(namespace=NAME),
        sa.Column("ticket", sa.BigInteger, sa.Identity(), nullable=False),
        *_required(**summary),
        sa.Column("ranges", sa.Text),
        sa.Column("left_out", sa.Text),
        sa.PrimaryKeyConstraint("namespace", "ticket"),
    )
    op.create_table("state_feed_backlog", *_required(last_id=UUID), sa.PrimaryKeyConstraint("last_id"))


def _create_projections() -> None:
    op.create_table(
        "state_projections",
        *_required(id=NAME, version=sa.BigInteger, reset_at=sa.BigInteger, cursor=NAME),
        sa.Column("error", sa.Text),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "state_projection_cursors",
        *_required(id=NAME, version=sa.BigInteger, reset_at=sa.BigInteger, cursor=NAME),
        sa.PrimaryKeyConstraint("id"),
    )


def _create_indexes() -> None:
    keys = ["key_1", "key_2", "key_3", "key_4"]
    op.create_table(
        "state_index_entries",
        *_required(namespace=NAME, path=NAME, number=sa.BigInteger, version=sa.BigInteger, key_1=NAME),
        *(sa.Column(key, NAME) for key in keys[1:]),
        sa.PrimaryKeyConstraint("namespace", "path", "number"),
    )
    for count, key in enumerate(keys, 1):
        where = sa.text(f"{key} IS NOT NULL") if count > 1 else None
        columns = ["number", *keys[:count], "path"]
        name = f"state_index_entries_by_{key}"
        op.create_index(name, "state_index_entries", columns, postgresql_where=where, sqlite_where=where)
    op.create_table(
        "state_index_builds",
        *_required(number=sa.BigInteger, after_path=NAME, is_ready=sa.Boolean, builder=sa.Text, until=sa.BigInteger),
        sa.PrimaryKeyConstraint("number"),
    )


def _postgres_rules() -> list[str]:
    # Like the outbox, these are small and all of each churns.
    churning = [
        f"""ALTER TABLE {table} SET (
            autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 2000, autovacuum_vacuum_cost_delay = 0,
            vacuum_truncate = false)"""
        for table in ("state_feed_markers", "state_projections", "state_projection_cursors")
    ]
    return [
        f"""CREATE FUNCTION state_feed_refuse() RETURNS trigger LANGUAGE plpgsql AS $$
            BEGIN RAISE EXCEPTION '{FEED_REFUSAL}'; END $$""",
        """CREATE TRIGGER state_feed_append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON state_feed
            FOR EACH STATEMENT EXECUTE FUNCTION state_feed_refuse()""",
        *churning,
    ]


def _sqlite_rules() -> list[str]:
    refuse = f"BEGIN SELECT RAISE(ABORT, '{FEED_REFUSAL}'); END"
    return [
        f"CREATE TRIGGER state_feed_no_{change} BEFORE {change.upper()} ON state_feed {refuse}"
        for change in ("update", "delete")
    ]
