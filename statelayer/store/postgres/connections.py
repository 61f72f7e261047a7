"""Sets up a connection for statelayer's statements, directly or behind a pooler."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from statelayer.errors import ConfigurationError
from statelayer.settings import Settings
from statelayer.store.postgres.failures import FAILURES, LOST, failed_commit, safe_cause, translated
from statelayer.store.postgres.search_path import set_for_transaction
from statelayer.store.postgres.servers import Connection, open_connection
from statelayer.store.urls import PostgresUrl

__all__ = [
    "FAILURES",
    "LOST",
    "PLANNER_SETTINGS",
    "Connection",
    "connect",
    "durable_commits",
    "failed_commit",
    "local_search_path",
    "session_settings",
    "translated",
    "translating",
]

_MICROS_FROM_1970_TO_2000 = 946_684_800_000_000
# Every statement is written for one index. These keep a plan that was made while a table was empty, and is then kept
# for the life of the connection, from scanning that table once it is large.
PLANNER_SETTINGS = {
    "plan_cache_mode": "force_generic_plan",
    "enable_seqscan": "off",
    "enable_bitmapscan": "off",
    "enable_sort": "off",
    "jit": "off",
}
_SESSION = {
    "default_transaction_isolation": "read committed",
    **PLANNER_SETTINGS,
    # A host that dies in a transaction must not keep its locks.
    "tcp_keepalives_idle": "30",
}
# Citus routes a statement by its parameters, so it cannot plan without them. It also hides shards by testing each row
# of pg_class, and the driver's first lookup of an array type on each connection would then take seconds.
_SET_UP_CITUS = """SELECT set_config('plan_cache_mode', 'auto', false),
        set_config('citus.show_shards_for_app_name_prefixes', '*', false)
    FROM pg_extension WHERE extname = 'citus'"""


async def connect(url: PostgresUrl, settings: Settings) -> Connection:
    """Opens a connection. Unless it is to a pooler, its commits are durable even where the server's default is not."""
    timeout = settings.database_timeout_seconds
    options: dict[str, Any] = {"statement_cache_size": 0}
    if not url.pooled:
        session = session_settings(url, settings)
        options = {"statement_cache_size": 500, "max_cached_statement_lifetime": 0, "server_settings": session}
    connection = await open_connection(url, timeout, command_timeout=timeout, **options)
    try:
        with translating(url, connection):
            await _set_up(connection)
    except BaseException:
        connection.terminate()
        raise
    return connection


def session_settings(url: PostgresUrl, settings: Settings) -> dict[str, str]:
    """Returns the settings that a direct connection starts with."""
    # The server gives up on a lock before the client gives up on the server, so that the outcome is known.
    lock_timeout = f"{settings.database_timeout_seconds * 800:.0f}"
    name = url.options.get("application_name", "statelayer")
    return {**_SESSION, "application_name": name, "lock_timeout": lock_timeout}


async def _set_up(connection: Connection) -> None:
    """Has ids read as text and times as microseconds, as on SQLite."""
    await connection.set_type_codec("uuid", schema="pg_catalog", encoder=str, decoder=str, format="text")
    await connection.set_type_codec(
        "timestamptz",
        schema="pg_catalog",
        encoder=lambda micros: (micros - _MICROS_FROM_1970_TO_2000,),
        decoder=lambda parts: parts[0] + _MICROS_FROM_1970_TO_2000,
        format="tuple",
    )
    if connection.get_settings().server_encoding != "UTF8":
        raise ConfigurationError("The database's encoding must be UTF8. Create it with ENCODING 'UTF8'.")
    # Behind a pooler, a session's setting would be lost to us and passed on to its other clients.
    if not connection.is_pooled:
        await connection.execute(f"{_SET_UP_CITUS}; {durable_commits(local=False)}")


def durable_commits(local: bool) -> str:
    """Returns a statement that makes commits wait for the disk, in this transaction only or in the whole session."""
    return f"SELECT set_config('synchronous_commit', 'on', {local}) WHERE current_setting('synchronous_commit') = 'off'"


def local_search_path(url: PostgresUrl) -> str:
    """Returns the statement that must follow every BEGIN. It is empty unless a pooler needs it.

    A pooler may give each transaction another session, so the URL's schema is set for one transaction at a time.
    """
    return set_for_transaction(url.search_path) if url.pooled and url.search_path else ""


@contextmanager
def translating(url: PostgresUrl, connection: Connection) -> Iterator[None]:
    """Raises statelayer's errors in place of the driver's."""
    try:
        yield
    except FAILURES as error:
        failure = translated(url, error, connection)
        raise failure from safe_cause(error, failure)
