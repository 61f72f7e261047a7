import pytest


@pytest.fixture
def tamper(database_url, sql):
    """What the database's owner can do: drop the triggers, and then change the log."""
    if database_url.startswith("sqlite"):
        for trigger in ("no_delete", "no_update", "no_replace"):
            sql(f"DROP TRIGGER state_events_{trigger}")
    else:
        allow = "SET LOCAL citus.enable_unsafe_triggers = on"
        sql(f"DO $$ BEGIN {allow}; DROP TRIGGER state_events_append_only ON state_events; END $$")
    return sql
