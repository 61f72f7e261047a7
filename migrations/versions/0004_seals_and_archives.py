"""The tree and its seals, archives, pruned runs, and the index of what runs have read.

It rewrites no row. The tree and the index are filled afterwards, in short transactions that any process can go on with.
"""

from typing import Any

import sqlalchemy as sa
from alembic import context, op
from sqlalchemy.dialects import postgresql

revision = "0004"
down_revision = "0003"

NAME = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
UUID = sa.Text().with_variant(postgresql.UUID(as_uuid=False), "postgresql")
TIME = sa.BigInteger().with_variant(postgresql.TIMESTAMP(timezone=True), "postgresql")
NEW_TABLES = (
    "state_tiles",
    "state_seals",
    "state_archives",
    "state_archive_counts",
    "state_feed_packs",
    "state_readings",
    "state_readings_backlog",
)
# An event may be deleted only once its namespace's file has been read back and recorded.
IS_ARCHIVED = """EXISTS (
    SELECT 1 FROM state_archives WHERE namespace = OLD.namespace AND status = 'clearing' AND seq >= OLD.seq)"""
# A block of the feed may be deleted only once a pack holds it.
IS_PACKED = """coalesce(
    (SELECT position + events FROM state_feed_packs ORDER BY position DESC LIMIT 1) > OLD.position, false)"""


def upgrade() -> None:
    # An earlier migration never changes, so its functions are as safe to use as copies of them.
    first, second, third = (context.script.get_revision(it).module for it in ("0001", "0002", "0003"))
    is_postgres = op.get_bind().dialect.name == "postgresql"
    had_schema = bool(context.config.attributes["had_schema"])
    if is_postgres and had_schema:
        second._lock_tables()
    for table in ("state_outbox", "state_runs"):
        op.add_column(table, sa.Column("pruned", sa.Boolean))
    _create_tree()
    _create_archives()
    _create_feed_packs()
    _create_readings()
    if had_schema:
        op.execute("INSERT INTO state_readings_backlog VALUES ('00000000-0000-0000-0000-000000000000')")
    for statement in (_postgres_rules if is_postgres else _sqlite_rules)(first, third):
        op.execute(statement)
    for table in NEW_TABLES if is_postgres and had_schema else ():
        second._copy_access("TABLE", "state_outbox", table)


def _required(**types: Any) -> list[sa.Column[Any]]:
    return [sa.Column(name, type_, nullable=False, autoincrement=False) for name, type_ in types.items()]


def _create_tree() -> None:
    op.create_table(
        "state_tiles",
        *_required(level=sa.Integer, number=sa.BigInteger, hashes=sa.LargeBinary),
        sa.PrimaryKeyConstraint("level", "number"),
    )
    op.create_table(
        "state_seals",
        *_required(origin=NAME, size=sa.BigInteger, at=TIME, note=sa.Text),
        sa.PrimaryKeyConstraint("origin"),
    )


def _create_archives() -> None:
    op.create_table(
        "state_archives",
        *_required(namespace=NAME, status=sa.Text, seq=sa.BigInteger, file=sa.Text, digest=sa.Text),
        *_required(stamp=sa.BigInteger),
        sa.Column("earlier_files", sa.Text),
        sa.PrimaryKeyConstraint("namespace"),
    )
    moving = sa.text("status IN ('clearing', 'restoring')")
    op.create_index(
        "state_archives_moving", "state_archives", ["namespace"], postgresql_where=moving, sqlite_where=moving
    )
    op.create_table(
        "state_archive_counts", *_required(namespace=NAME, archived=sa.BigInteger), sa.PrimaryKeyConstraint("namespace")
    )


def _create_feed_packs() -> None:
    op.create_table(
        "state_feed_packs",
        *_required(position=sa.BigInteger, events=sa.BigInteger, first_id=UUID, last_id=UUID, blocks=sa.LargeBinary),
        sa.PrimaryKeyConstraint("position"),
    )
    op.create_index("state_feed_packs_by_first_id", "state_feed_packs", ["first_id"])


def _create_readings() -> None:
    op.create_table(
        "state_readings",
        *_required(namespace=NAME, run_id=UUID, digest=sa.BigInteger),
        sa.PrimaryKeyConstraint("namespace", "run_id", "digest"),
    )
    op.create_index("state_readings_by_digest", "state_readings", ["digest"])
    op.create_table("state_readings_backlog", *_required(after_id=UUID), sa.PrimaryKeyConstraint("after_id"))


def _postgres_rules(first: Any, third: Any) -> list[str]:
    return [
        f"""CREATE OR REPLACE FUNCTION state_events_refuse() RETURNS trigger LANGUAGE plpgsql AS $$
            BEGIN
                IF TG_OP = 'UPDATE' AND {first._is_a_redaction("IS NOT DISTINCT FROM")} THEN
                    RETURN NEW;
                END IF;
                IF TG_OP = 'DELETE' THEN
                    -- On a shard of Citus, the row of state_archives is in the shard beside it.
                    IF TG_TABLE_NAME <> 'state_events' THEN
                        PERFORM set_config('citus.allow_nested_distributed_execution', 'on', true),
                            set_config('search_path', quote_ident(TG_TABLE_SCHEMA), true);
                    END IF;
                    IF {IS_ARCHIVED} THEN
                        RETURN OLD;
                    END IF;
                END IF;
                RAISE EXCEPTION '{first.REFUSAL}';
            END $$""",
        f"""CREATE OR REPLACE FUNCTION state_feed_refuse() RETURNS trigger LANGUAGE plpgsql AS $$
            BEGIN
                IF TG_LEVEL = 'ROW' THEN
                    IF {IS_PACKED} THEN
                        RETURN OLD;
                    END IF;
                END IF;
                RAISE EXCEPTION '{third.FEED_REFUSAL}';
            END $$""",
        """CREATE OR REPLACE TRIGGER state_feed_append_only BEFORE UPDATE OR TRUNCATE ON state_feed
            FOR EACH STATEMENT EXECUTE FUNCTION state_feed_refuse()""",
        """CREATE TRIGGER state_feed_no_delete BEFORE DELETE ON state_feed
            FOR EACH ROW EXECUTE FUNCTION state_feed_refuse()""",
        """CREATE TRIGGER state_feed_packs_append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON state_feed_packs
            FOR EACH STATEMENT EXECUTE FUNCTION state_feed_refuse()""",
        # Hashes do not compress, and a part of an uncompressed value is read without the rest.
        "ALTER TABLE state_tiles ALTER COLUMN hashes SET STORAGE EXTERNAL",
    ]


def _sqlite_rules(first: Any, third: Any) -> list[str]:
    refuse = f"BEGIN SELECT RAISE(ABORT, '{third.FEED_REFUSAL}'); END"
    return [
        "DROP TRIGGER IF EXISTS state_feed_no_delete",
        f"CREATE TRIGGER state_feed_no_delete BEFORE DELETE ON state_feed WHEN NOT {IS_PACKED} {refuse}",
        f"CREATE TRIGGER state_feed_packs_no_update BEFORE UPDATE ON state_feed_packs {refuse}",
        f"CREATE TRIGGER state_feed_packs_no_delete BEFORE DELETE ON state_feed_packs {refuse}",
        "DROP TRIGGER IF EXISTS state_events_no_delete",
        f"""CREATE TRIGGER state_events_no_delete BEFORE DELETE ON state_events WHEN NOT {IS_ARCHIVED}
            BEGIN SELECT RAISE(ABORT, '{first.REFUSAL}'); END""",
    ]
