import pytest


@pytest.fixture
def tamper(database_url, sql):
    """What the database's owner can do: drop the triggers, and then change the log."""
    if database_url.startswith("sqlite"):
        for trigger in ("no_delete", "no_update", "no_replace"):
            sql(f"DROP TRIGGER state_events_{trigger}")
    else:
        sql("DROP TRIGGER state_events_append_only ON state_events")
    return sql
