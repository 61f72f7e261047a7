"""Keeps one state for each of Django's databases, which is opened when it is first needed."""

from django.db import connections

from statelayer import BlockingSharedTransaction, BlockingState, ConfigurationError, connect_sync
from statelayer.integrations.django.databases import database_url

# The key is the URL and not the alias, because a test run points an alias at another database.
_states: dict[str, BlockingState] = {}


def within(using: str = "default") -> BlockingSharedTransaction:
    """Returns the writes and reads that take part in the open `transaction.atomic` of this database."""
    return get_state(using).within(connections[using])


def get_state(using: str = "default") -> BlockingState:
    """Returns the state in this database, which all threads share. Its own calls are outside Django's transaction."""
    url = database_url(using)
    if url not in _states:
        state = _connect(url, using)
        if _states.setdefault(url, state) is not state:
            state.close()  # Another thread was first.
    return _states[url]


def close_states() -> None:
    while _states:
        _states.popitem()[1].close()


def _connect(url: str, using: str) -> BlockingState:
    """SQLite has one writer, so creating the tables during the caller's transaction could wait for that caller."""
    connection = connections[using]
    # With autocommit off, a transaction can be open outside any atomic block.
    if connection.vendor != "sqlite" or not (connection.connection and connection.connection.in_transaction):
        return connect_sync(url)
    if "state_version" not in connection.introspection.table_names():
        raise ConfigurationError(
            "On SQLite, statelayer cannot create its tables while your transaction is open. "
            f"Run `statelayer migrate --url {url}` once."
        )
    return connect_sync(url, schema="existing")
