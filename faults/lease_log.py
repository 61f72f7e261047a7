"""Triggers that log each lease of a limited run as it is granted and dropped, as a database's owner could add them.

A line commits with the change that it records, so a kill or a failover keeps both or neither. Its number is drawn
before that commit, so a claim that saw a place freed always has a later line than the drop that freed it.
"""

from faults import bank

_TABLE = """CREATE TABLE lease_log (
    line {line}, run_id text, attempt integer, is_granted boolean, leased_at bigint, logged_at bigint
)"""
_LOG = """INSERT INTO lease_log (run_id, attempt, is_granted, leased_at, logged_at)
    SELECT CAST({row}.id AS text), {row}.attempt, {is_granted}, {times}
    WHERE {row}.lease IS NOT NULL AND {row}.subscription_id IN ('pack', 'ship');"""
_POSTGRES_TIMES = "extract(epoch FROM {}.leased_at) * 1000000, extract(epoch FROM clock_timestamp()) * 1000000"


def _on_postgres() -> list[str]:
    drop = _LOG.format(row="OLD", is_granted="false", times=_POSTGRES_TIMES.format("OLD"))
    grant = _LOG.format(row="NEW", is_granted="true", times=_POSTGRES_TIMES.format("NEW"))
    return [
        _TABLE.format(line="bigserial"),
        f"""CREATE FUNCTION log_lease() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$ BEGIN
            IF OLD.lease IS DISTINCT FROM NEW.lease THEN {drop} {grant} END IF;
            RETURN NULL;
        END $$""",
        """CREATE TRIGGER log_lease AFTER INSERT OR UPDATE OR DELETE ON state_outbox
            FOR EACH ROW EXECUTE FUNCTION log_lease()""",
    ]


def _on_sqlite() -> list[str]:
    """SQLite has no clock but that of the process which writes, so `leased_at` is already the database's time."""
    drop = _LOG.format(row="OLD", is_granted="false", times="OLD.leased_at, OLD.leased_at")
    grant = _LOG.format(row="NEW", is_granted="true", times="NEW.leased_at, NEW.leased_at")
    return [
        _TABLE.format(line="integer PRIMARY KEY"),
        f"CREATE TRIGGER log_new_lease AFTER INSERT ON state_outbox BEGIN {grant} END",
        f"""CREATE TRIGGER log_changed_lease AFTER UPDATE ON state_outbox WHEN OLD.lease IS NOT NEW.lease
            BEGIN {drop} {grant} END""",
        f"CREATE TRIGGER log_last_lease AFTER DELETE ON state_outbox BEGIN {drop} END",
    ]


async def create_lease_log(url: str) -> None:
    engine = bank.engine_for(url)
    async with engine.begin() as connection:
        for statement in _on_sqlite() if url.startswith("sqlite:") else _on_postgres():
            await connection.exec_driver_sql(statement)
    await engine.dispose()
