"""The log, its view, runs, keys and workers. `statelayer/store/schema.py` says what each table is for."""

import secrets
from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "0001"
down_revision = None

NAME = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
UUID = sa.Text().with_variant(postgresql.UUID(as_uuid=False), "postgresql")
TIME = sa.BigInteger().with_variant(postgresql.TIMESTAMP(timezone=True), "postgresql")
REFUSAL = "state_events is append-only: write a new event, or redact"
KEPT = (
    *("id", "namespace", "seq", "path", "version", "op", "actor", "source", "caused_by", "root_id", "depth"),
    *("run", "reads", "at", "hash", "epoch", "root_namespace", "errors"),
)


def upgrade() -> None:
    _create_log()
    _create_runs()
    _create_the_rest()
    op.execute(f"INSERT INTO state_meta VALUES (1, 0, '{secrets.token_hex(32)}')")
    is_postgres = op.get_bind().dialect.name == "postgresql"
    for statement in _postgres_rules() if is_postgres else _sqlite_rules():
        op.execute(statement)


def _create_log() -> None:
    op.create_table(
        "state_events",
        sa.Column("id", UUID, nullable=False),
        sa.Column("namespace", NAME, nullable=False),
        sa.Column("seq", sa.BigInteger, nullable=False),
        sa.Column("path", NAME, nullable=False),
        sa.Column("version", sa.BigInteger, nullable=False),
        sa.Column("op", sa.Text, nullable=False),
        sa.Column("value", sa.Text),
        sa.Column("actor", sa.Text, nullable=False),
        sa.Column("source", sa.Text, nullable=False),
        sa.Column("caused_by", UUID),
        sa.Column("root_id", UUID, nullable=False),
        sa.Column("depth", sa.BigInteger, nullable=False),
        sa.Column("run", sa.Text),
        sa.Column("reads", sa.Text),
        sa.Column("at", TIME, nullable=False),
        sa.Column("hash", sa.Text, nullable=False),
        sa.Column("salt", sa.Text),
        sa.Column("digest", sa.Text),
        sa.Column("epoch", sa.BigInteger, nullable=False),
        sa.Column("root_namespace", NAME),
        sa.Column("errors", sa.Integer, nullable=False),
        sa.PrimaryKeyConstraint("namespace", "seq"),
    )
    op.create_index("state_events_by_id", "state_events", ["id"])
    op.create_index("state_events_by_path", "state_events", ["namespace", "path", "version"], unique=True)
    _partial_index("state_events_by_root", "state_events", ["root_id"], "caused_by IS NOT NULL")
    op.create_table(
        "state_current",
        sa.Column("namespace", NAME, nullable=False),
        sa.Column("path", NAME, nullable=False),
        sa.Column("version", sa.BigInteger, nullable=False),
        sa.Column("value", sa.Text),
        sa.PrimaryKeyConstraint("namespace", "path"),
    )
    op.create_table(
        "state_heads",
        sa.Column("namespace", NAME, nullable=False),
        sa.Column("revision", sa.BigInteger, nullable=False),
        sa.Column("seq", sa.BigInteger, nullable=False),
        sa.Column("hash", sa.Text, nullable=False),
        sa.Column("at", TIME, nullable=False),
        sa.Column("awaited", sa.Boolean, nullable=False),
        sa.PrimaryKeyConstraint("namespace"),
    )
    op.create_table(
        "state_receipts",
        sa.Column("namespace", NAME, nullable=False),
        sa.Column("actor", NAME, nullable=False),
        sa.Column("key", NAME, nullable=False),
        sa.Column("fingerprint", sa.Text),
        sa.Column("seqs", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("namespace", "actor", "key"),
    )


def _create_runs() -> None:
    op.create_table(
        "state_outbox",
        *_run_columns(),
        sa.Column("queue", NAME),
        sa.Column("due_at", TIME),
        sa.Column("leased_at", TIME),
        sa.Column("lease_until", TIME),
        sa.Column("holder", sa.Text),
        sa.Column("wait_path", NAME),
        sa.PrimaryKeyConstraint("namespace", "id"),
    )
    op.create_index("state_outbox_by_id", "state_outbox", ["id"])
    _partial_index("state_outbox_due", "state_outbox", ["queue", "due_at", "id"], "due_at IS NOT NULL")
    _partial_index("state_outbox_lanes", "state_outbox", ["namespace", "lane", "status", "seq"], "lane IS NOT NULL")
    _partial_index("state_outbox_running", "state_outbox", ["lease_until"], "lease_until IS NOT NULL")
    _partial_index("state_outbox_waiting", "state_outbox", ["wait_path"], "wait_path IS NOT NULL")
    op.create_table(
        "state_runs",
        *_run_columns(),
        sa.PrimaryKeyConstraint("namespace", "id"),
    )
    op.create_index("state_runs_by_id", "state_runs", ["id"])
    op.create_index("state_runs_by_subscription", "state_runs", ["subscription_id", "id"])
    _partial_index("state_runs_to_recall", "state_runs", ["recall_at"], "recall_at IS NOT NULL")
    _partial_index("state_runs_uncompleted", "state_runs", ["status", "id"], "status <> 'completed'")
    op.create_table(
        "state_steps",
        sa.Column("namespace", NAME, nullable=False),
        sa.Column("run_id", UUID, nullable=False),
        sa.Column("node", NAME, nullable=False),
        sa.Column("position", sa.BigInteger, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("branch", sa.BigInteger),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("attempt", sa.Integer, nullable=False),
        sa.Column("value", sa.Text),
        sa.Column("writes", sa.Text),
        sa.Column("at", TIME, nullable=False),
        sa.PrimaryKeyConstraint("namespace", "run_id", "node", "position"),
    )
    op.create_table(
        "state_roots",
        sa.Column("namespace", NAME, nullable=False),
        sa.Column("root_id", UUID, nullable=False),
        sa.Column("runs", sa.BigInteger, nullable=False),
        sa.Column("reported", sa.Boolean, nullable=False),
        sa.PrimaryKeyConstraint("namespace", "root_id"),
    )


def _create_the_rest() -> None:
    op.create_table(
        "state_vectors",
        sa.Column("namespace", NAME, nullable=False),
        sa.Column("path", NAME, nullable=False),
        sa.Column("part", sa.Integer, nullable=False),
        sa.Column("version", sa.BigInteger, nullable=False),
        sa.Column("vector", sa.LargeBinary().with_variant(postgresql.ARRAY(sa.REAL), "postgresql"), nullable=False),
        sa.PrimaryKeyConstraint("namespace", "path", "part"),
    )
    op.create_table(
        "state_meta",
        sa.Column("id", sa.Integer, nullable=False, autoincrement=False),
        sa.Column("epoch", sa.BigInteger, nullable=False),
        sa.Column("cursor_key", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "state_keys",
        sa.Column("id", NAME, nullable=False),
        sa.Column("hash", sa.Text, nullable=False),
        sa.Column("actor", sa.Text, nullable=False),
        sa.Column("admin", sa.Boolean, nullable=False),
        sa.Column("readable", sa.Text, nullable=False),
        sa.Column("writable", sa.Text, nullable=False),
        sa.Column("created_at", TIME, nullable=False),
        sa.Column("revoked_at", TIME),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "state_workers",
        sa.Column("id", NAME, nullable=False),
        sa.Column("host", sa.Text, nullable=False),
        sa.Column("pid", sa.BigInteger, nullable=False),
        sa.Column("started_at", TIME, nullable=False),
        sa.Column("alive_until", TIME, nullable=False),
        sa.Column("leases", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )


def _run_columns() -> list[sa.Column[Any]]:
    return [
        sa.Column("namespace", NAME, nullable=False),
        sa.Column("id", UUID, nullable=False),
        sa.Column("event_id", UUID, nullable=False),
        sa.Column("seq", sa.BigInteger, nullable=False),
        sa.Column("path", NAME, nullable=False),
        sa.Column("params", sa.Text),
        sa.Column("subscription_id", NAME, nullable=False),
        sa.Column("subscription_version", sa.BigInteger, nullable=False),
        sa.Column("action_kind", sa.Text, nullable=False),
        sa.Column("action_id", NAME, nullable=False),
        sa.Column("action_version", sa.BigInteger),
        sa.Column("created_at", TIME, nullable=False),
        sa.Column("timeout", sa.BigInteger, nullable=False),
        sa.Column("time_left", sa.BigInteger, nullable=False),
        sa.Column("max_attempts", sa.Integer, nullable=False),
        sa.Column("backoff", sa.BigInteger, nullable=False),
        sa.Column("lane", NAME),
        sa.Column("traceparent", sa.Text),
        sa.Column("status", NAME, nullable=False),
        sa.Column("attempt", sa.Integer, nullable=False),
        sa.Column("failures", sa.Integer, nullable=False),
        sa.Column("losses", sa.Integer, nullable=False),
        sa.Column("reason", sa.Text),
        sa.Column("error", sa.Text),
        sa.Column("prompt", sa.Text),
        sa.Column("result", sa.Text),
        sa.Column("interventions", sa.Text),
        sa.Column("started_at", TIME),
        sa.Column("ended_at", TIME),
        sa.Column("has_steps", sa.Boolean, nullable=False),
        sa.Column("reads", sa.Text),
        sa.Column("awaits", sa.BigInteger),
        sa.Column("call", sa.Text),
        sa.Column("input", sa.Text),
        sa.Column("lease", sa.Text),
        sa.Column("finisher", sa.Text),
        sa.Column("recall_at", TIME),
        sa.Column("stamp", sa.BigInteger, nullable=False),
    ]


def _partial_index(name: str, table: str, columns: list[str], where: str) -> None:
    op.create_index(name, table, columns, postgresql_where=sa.text(where), sqlite_where=sa.text(where))


def _is_a_redaction(same: str) -> str:
    """The one change allowed: the value and its salt give way to their digest, once."""
    kept = " AND ".join(f'NEW."{column}" {same} OLD."{column}"' for column in KEPT)
    return f"OLD.digest IS NULL AND NEW.digest IS NOT NULL AND NEW.value IS NULL AND NEW.salt IS NULL AND {kept}"


def _postgres_rules() -> list[str]:
    return [
        f"""CREATE FUNCTION state_events_refuse() RETURNS trigger LANGUAGE plpgsql AS $$
            BEGIN
                IF TG_OP = 'UPDATE' AND {_is_a_redaction("IS NOT DISTINCT FROM")} THEN
                    RETURN NEW;
                END IF;
                RAISE EXCEPTION '{REFUSAL}';
            END $$""",
        """CREATE TRIGGER state_events_append_only BEFORE UPDATE OR DELETE ON state_events
            FOR EACH ROW EXECUTE FUNCTION state_events_refuse()""",
        """CREATE TRIGGER state_events_no_truncate BEFORE TRUNCATE ON state_events
            FOR EACH STATEMENT EXECUTE FUNCTION state_events_refuse()""",
        # Volatile, so that it reads the epoch as it is once the lock is held, not as the calling statement began.
        f"""CREATE FUNCTION state_epoch() RETURNS bigint LANGUAGE plpgsql VOLATILE AS $$
            BEGIN
                PERFORM pg_advisory_xact_lock_shared({0x5374_6174_6501});
                RETURN (SELECT epoch FROM state_meta WHERE id = 1);
            END $$""",
        # Room on the page keeps the update of a head or a fact out of the index.
        "ALTER TABLE state_heads SET (fillfactor = 70)",
        "ALTER TABLE state_current SET (fillfactor = 90)",
        # The outbox is small and all of it churns, so it is vacuumed by a count of dead rows, not by a share.
        """ALTER TABLE state_outbox SET (
            autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 2000, autovacuum_vacuum_cost_delay = 0,
            vacuum_truncate = false)""",
    ]


def _sqlite_rules() -> list[str]:
    refuse = f"BEGIN SELECT RAISE(ABORT, '{REFUSAL}'); END"
    return [
        f"CREATE TRIGGER state_events_no_delete BEFORE DELETE ON state_events {refuse}",
        f"""CREATE TRIGGER state_events_no_update BEFORE UPDATE ON state_events
            WHEN NOT ({_is_a_redaction("IS")}) {refuse}""",
        # INSERT OR REPLACE deletes without firing the trigger for deletes.
        f"""CREATE TRIGGER state_events_no_replace BEFORE INSERT ON state_events
            WHEN EXISTS (SELECT 1 FROM state_events WHERE namespace = NEW.namespace AND seq = NEW.seq)
              OR EXISTS (
                SELECT 1 FROM state_events WHERE (namespace, path, version) = (NEW.namespace, NEW.path, NEW.version))
            {refuse}""",
    ]
