"""Waits in a table, turns in a run's record, and long lists of reads in pages.

A process of schema 0001 may outlive this migration. It would wake no waiting run and export only part of the data, so
its commits and exports are made to fail. `docs/operations.md` says what else it can still do.
"""

import sqlalchemy as sa
from alembic import context, op
from sqlalchemy.dialects import postgresql
from sqlalchemy.exc import DBAPIError

from statelayer.errors import Unavailable

revision = "0002"
down_revision = "0001"

NAME = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
UUID = sa.Text().with_variant(postgresql.UUID(as_uuid=False), "postgresql")
DEFINITIONS_LOCK = 0x5374_6174_6501
PAGES_REFUSAL = "state_read_pages is append-only: events refer to it"
LOCK_ATTEMPTS = 5
LOCK_TIMEOUT_OR_DEADLOCK = ("55P03", "40P01")


def upgrade() -> None:
    is_postgres = op.get_bind().dialect.name == "postgresql"
    had_schema = bool(context.config.attributes["had_schema"])
    if is_postgres and had_schema:
        _lock_tables()
    _add_columns()
    _create_tables()
    _move_waits()
    if had_schema:
        op.execute("UPDATE state_meta SET may_have_old_readers = true")
    statements = _postgres_rules() if is_postgres else _sqlite_rules()
    if had_schema:
        statements += _postgres_refusals() if is_postgres else _sqlite_refusals()
    elif is_postgres:
        statements.append("DROP FUNCTION state_epoch()")
    for statement in statements:
        op.execute(statement)
    if is_postgres and had_schema:
        _copy_access("TABLE", "state_outbox", "state_waits")
        _copy_access("TABLE", "state_events", "state_read_pages")
        _copy_access("FUNCTION", "state_epoch()", "state_locked_epoch()")
        _copy_access("FUNCTION", "state_epoch()", "epoch(state_meta)")
        _copy_access("FUNCTION", "state_events_refuse()", "state_read_pages_refuse()")


def _lock_tables() -> None:
    """Takes the locks before anything is changed, so that losing a deadlock or a wait only means another attempt.

    Some commits lock the definitions before the tables and others after them, so no order rules out a deadlock.
    PostgreSQL aborts whichever side has waited longer, and the pause makes that the commit, which would be refused
    anyway. The timeout keeps everybody else from queueing for long behind an export.
    """
    connection = op.get_bind()
    run = connection.exec_driver_sql
    timeout = run("SELECT setting::int + 1000 FROM pg_settings WHERE name = 'deadlock_timeout'").scalar()
    for attempt in range(LOCK_ATTEMPTS):
        run(f"SELECT pg_sleep({min(attempt, 1)})")
        try:
            with connection.begin_nested():
                run(f"SET LOCAL lock_timeout = {timeout}")
                run(f"SELECT pg_advisory_xact_lock({DEFINITIONS_LOCK}), pg_sleep(0.1)")
                run("LOCK state_heads, state_meta, state_events, state_outbox, state_runs, state_steps, state_workers")
                run("SET LOCAL lock_timeout TO DEFAULT")
            return
        except DBAPIError as error:
            if getattr(error.orig, "sqlstate", None) not in LOCK_TIMEOUT_OR_DEADLOCK:
                raise
    raise Unavailable("An export, a dump or an open transaction is using the tables. Migrate once it has ended.")


def _copy_access(kind: str, old: str, new: str) -> None:
    """Gives a new table or function the owner and the grants of an old one, so that no role is locked out by it."""
    source = {
        "TABLE": "SELECT relowner, relacl FROM pg_class WHERE oid = to_regclass(:old)",
        "FUNCTION": "SELECT proowner, proacl FROM pg_proc WHERE oid = to_regprocedure(:old)",
    }[kind]
    statements = f"""WITH old (owner, acl) AS ({source})
        SELECT format('ALTER {kind} {new} OWNER TO %s', owner::regrole), 0 AS place FROM old
        WHERE pg_get_userbyid(owner) <> current_user
        UNION ALL
        SELECT format('GRANT %s ON {kind} {new} TO %s', privilege_type,
            CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END), 1
        FROM old, aclexplode(acl) WHERE grantee <> owner ORDER BY place"""
    connection = op.get_bind()
    for statement in connection.scalars(sa.text(statements), {"old": old}).all():
        connection.exec_driver_sql(statement)


def _add_columns() -> None:
    op.add_column("state_events", sa.Column("paged_bytes", sa.BigInteger))
    op.add_column("state_steps", sa.Column("turn", sa.BigInteger))
    for table in ("state_outbox", "state_runs"):
        op.add_column(table, sa.Column("open_calls", sa.Text))
    op.add_column("state_outbox", sa.Column("wait_count", sa.Integer))
    op.add_column("state_outbox", sa.Column("misfit", sa.Text))
    op.add_column("state_workers", sa.Column("code", sa.Text))
    op.add_column(
        "state_meta", sa.Column("may_have_old_readers", sa.Boolean, nullable=False, server_default=sa.false())
    )
    op.execute("ALTER TABLE state_meta RENAME COLUMN epoch TO definitions_epoch")


def _create_tables() -> None:
    op.create_table(
        "state_waits",
        sa.Column("namespace", NAME, nullable=False),
        sa.Column("run_id", UUID, nullable=False),
        sa.Column("number", sa.Integer, nullable=False, autoincrement=False),
        sa.Column("prefix", NAME, nullable=False),
        sa.Column("shape", NAME, nullable=False),
        sa.PrimaryKeyConstraint("namespace", "run_id", "number"),
    )
    op.create_index("state_waits_by_prefix", "state_waits", ["prefix"])
    op.create_table(
        "state_read_pages",
        sa.Column("namespace", NAME, nullable=False),
        sa.Column("run_id", UUID, nullable=False),
        sa.Column("number", sa.Integer, nullable=False, autoincrement=False),
        sa.Column("reads", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("namespace", "run_id", "number"),
    )


def _move_waits() -> None:
    """`wait_path` is emptied but stays, since a statement that names a missing column fails with 500 and not 503."""
    op.execute(
        """INSERT INTO state_waits
           SELECT namespace, id, 0, wait_path, replace(wait_path, '\\', '_') FROM state_outbox
           WHERE wait_path IS NOT NULL"""
    )
    op.execute("UPDATE state_outbox SET wait_count = CASE WHEN wait_path IS NULL THEN 0 ELSE 1 END, wait_path = NULL")
    op.drop_index("state_outbox_waiting", "state_outbox")


def _postgres_rules() -> list[str]:
    return [
        # Volatile, so that it reads the epoch as it is once the lock is held, not as the calling statement began.
        f"""CREATE FUNCTION state_locked_epoch() RETURNS bigint LANGUAGE plpgsql VOLATILE AS $$
            BEGIN
                PERFORM pg_advisory_xact_lock_shared({DEFINITIONS_LOCK});
                RETURN (SELECT definitions_epoch FROM state_meta WHERE id = 1);
            END $$""",
        f"""CREATE FUNCTION state_read_pages_refuse() RETURNS trigger LANGUAGE plpgsql AS $$
            BEGIN RAISE EXCEPTION '{PAGES_REFUSAL}'; END $$""",
        """CREATE TRIGGER state_read_pages_append_only BEFORE UPDATE OR DELETE ON state_read_pages
            FOR EACH ROW EXECUTE FUNCTION state_read_pages_refuse()""",
        """CREATE TRIGGER state_read_pages_no_truncate BEFORE TRUNCATE ON state_read_pages
            FOR EACH STATEMENT EXECUTE FUNCTION state_read_pages_refuse()""",
        # Like the outbox, it is small and all of it churns.
        """ALTER TABLE state_waits SET (
            autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 2000, autovacuum_vacuum_cost_delay = 0,
            vacuum_truncate = false)""",
    ]


def _sqlite_rules() -> list[str]:
    refuse = f"BEGIN SELECT RAISE(ABORT, '{PAGES_REFUSAL}'); END"
    return [
        f"CREATE TRIGGER state_read_pages_no_{change} BEFORE {change.upper()} ON state_read_pages {refuse}"
        for change in ("update", "delete")
    ]


def _postgres_refusals() -> list[str]:
    """The old code reads the epoch in every commit, claim and export, and takes this SQLSTATE for a passing fault.

    PostgreSQL reads `state_meta.epoch` as the call `epoch(state_meta)` once there is no such column.
    """
    refuse = """RETURNS bigint LANGUAGE plpgsql VOLATILE AS $$ BEGIN
        RAISE EXCEPTION 'its schema is newer than this process, which must be replaced' USING ERRCODE = '55000';
        END $$"""
    return [f"CREATE OR REPLACE FUNCTION state_epoch() {refuse}", f"CREATE FUNCTION epoch(state_meta) {refuse}"]


def _sqlite_refusals() -> list[str]:
    """The old code gives 503 for SQLITE_FULL, but 500 for whatever a trigger can RAISE.

    So the trigger inserts into a table that has used up its row ids. It is on `state_heads`, which every commit writes
    first, because the old code's inserts into the widened tables no longer compile. It knows the old code by its
    revisions, which are below 2**62. The old export is cut short by a row that only a scan of `state_roots` meets, and
    that is not JSON.
    """
    refuse = "BEGIN INSERT INTO state_old_writers VALUES (NULL); END"
    return [
        "ALTER TABLE state_meta ADD COLUMN epoch BIGINT GENERATED ALWAYS AS (definitions_epoch)",
        "CREATE TABLE state_old_writers (id INTEGER PRIMARY KEY AUTOINCREMENT)",
        f"INSERT INTO state_old_writers VALUES ({2**63 - 1})",
        f"""CREATE TRIGGER state_heads_refuse_old BEFORE INSERT ON state_heads
            WHEN NEW.revision BETWEEN 1 AND {2**62 - 1} {refuse}""",
        "INSERT INTO state_roots VALUES ('', '', x'00', false)",
    ]
