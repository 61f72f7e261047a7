"""What limits, debouncing and repairs know of a run, and the starts that rate limits count. It rewrites no row."""

from typing import Any

import sqlalchemy as sa
from alembic import context, op
from sqlalchemy.dialects import postgresql

revision = "0005"
down_revision = "0004"

NAME = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
UUID = sa.Text().with_variant(postgresql.UUID(as_uuid=False), "postgresql")
TIME = sa.BigInteger().with_variant(postgresql.TIMESTAMP(timezone=True), "postgresql")


def upgrade() -> None:
    # An earlier migration never changes, so its functions are as safe to use as copies of them.
    second, fourth = (context.script.get_revision(it).module for it in ("0002", "0004"))
    is_postgres = op.get_bind().dialect.name == "postgresql"
    had_schema = bool(context.config.attributes["had_schema"])
    if is_postgres and had_schema:
        second._lock_tables()
    _add_columns()
    _create_indexes()
    _create_indexes_for_lists(is_postgres)
    op.create_table(
        "state_starts",
        *fourth._required(namespace=NAME, key=NAME, number=sa.BigInteger, at=TIME),
        sa.PrimaryKeyConstraint("namespace", "key", "number"),
    )
    if is_postgres and had_schema:
        second._copy_access("TABLE", "state_outbox", "state_starts")


def _add_columns() -> None:
    of_every_run = {
        "earlier_errors": sa.Text,
        "cancelled_by": UUID,
        "escapes_webhook_id": sa.Boolean,
        "limit_keys": NAME,
    }
    _add("state_runs", **of_every_run)
    _add("state_outbox", **of_every_run, begun_attempt=sa.Integer, burst=NAME, burst_began=TIME, quiet_at=TIME)


def _add(table: str, **types: Any) -> None:
    for name, type_ in types.items():
        op.add_column(table, sa.Column(name, type_))


def _create_indexes() -> None:
    has_keys = "due_at IS NOT NULL AND limit_keys IS NOT NULL"
    _create_index("state_outbox_due_by_keys", "state_outbox", ["queue", "limit_keys", "due_at", "id"], has_keys)
    _create_index("state_outbox_bursts", "state_outbox", ["namespace", "burst"], "burst IS NOT NULL")


def _create_indexes_for_lists(is_postgres: bool) -> None:
    unleased = "lease_until IS NULL"
    _create_index("state_outbox_unleased", "state_outbox", ["status", "id"], unleased)
    _create_index(
        "state_outbox_unleased_by_subscription", "state_outbox", ["subscription_id", "status", "id"], unleased
    )
    _create_index("state_runs_uncompleted_by_end", "state_runs", ["status", "ended_at"], "status <> 'completed'")
    _create_index("state_runs_completed_by_end", "state_runs", ["ended_at"], "status = 'completed'")
    error_code = (
        """split_part(split_part(error, ',"code":', 2), ',"message":', 1)"""
        if is_postgres
        else """substr(substr(error, 1, instr(error, ',"message":') - 1), instr(error, ',"code":') + 8)"""
    )
    for table in ("state_outbox", "state_runs"):
        _create_index(f"{table}_by_error_code", table, [sa.text(error_code), "id"], "error IS NOT NULL")


def _create_index(name: str, table: str, columns: list[str | sa.TextClause], where: str | None = None) -> None:
    condition = sa.text(where) if where else None
    op.create_index(name, table, columns, postgresql_where=condition, sqlite_where=condition)
