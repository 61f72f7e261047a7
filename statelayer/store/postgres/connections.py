"""How a connection is set up, and what its failures mean."""

from typing import TYPE_CHECKING, Any

import asyncpg

from statelayer.errors import ConfigurationError, StateLayerError, Unavailable
from statelayer.settings import Settings
from statelayer.store.database import CommitInDoubt, LockTimeout, StatementRefused
from statelayer.store.urls import PostgresUrl

if TYPE_CHECKING:
    Connection = asyncpg.Connection[asyncpg.Record]
else:
    Connection = asyncpg.Connection

_SINCE_1970 = 946_684_800_000_000
_SESSION = {
    "application_name": "statelayer",
    "default_transaction_isolation": "read committed",
    # Every statement is written for one index. These keep a plan that was made while a table was empty, and is then
    # kept for the life of the connection, from scanning that table once it is large.
    "plan_cache_mode": "force_generic_plan",
    "enable_seqscan": "off",
    "enable_bitmapscan": "off",
    "enable_sort": "off",
    "jit": "off",
    # A host that dies in a transaction must not keep its locks.
    "tcp_keepalives_idle": "30",
}
# Citus routes a statement by its parameters, so it cannot plan without them.
_PLAN_FOR_CITUS = """SELECT set_config('plan_cache_mode', 'auto', false)
    FROM pg_extension WHERE extname = 'citus' AND current_setting('plan_cache_mode') <> 'auto'"""

LOST = (OSError, TimeoutError, asyncpg.InterfaceError, asyncpg.InternalClientError, asyncpg.PostgresConnectionError)
"""The connection is gone or cannot be trusted, and the statement's fate is not known."""
FAILURES = (*LOST, asyncpg.PostgresError)
# Connection, read-only standby or idle too long, deadlock, resources, lock timeout, operator's intervention, system.
_PASSING = ("08", "25", "40", "53", "55", "57", "58")


def connection_options(url: PostgresUrl, settings: Settings) -> dict[str, Any]:
    timeout = settings.database_timeout_seconds
    options: dict[str, Any] = {"dsn": url.dsn, "timeout": url.connect_timeout or timeout, "command_timeout": timeout}
    if url.pooled:
        return {**options, "statement_cache_size": 0}
    # The server gives up on a lock before the client gives up on the server, so that the outcome is known.
    session = {**_SESSION, "lock_timeout": f"{timeout * 800:.0f}"}
    return {**options, "statement_cache_size": 500, "max_cached_statement_lifetime": 0, "server_settings": session}


async def prepare(connection: Connection) -> None:
    """Ids become text and times microseconds, as on SQLite."""
    await connection.set_type_codec("uuid", schema="pg_catalog", encoder=str, decoder=str, format="text")
    await connection.set_type_codec(
        "timestamptz",
        schema="pg_catalog",
        encoder=lambda micros: (micros - _SINCE_1970,),
        decoder=lambda parts: parts[0] + _SINCE_1970,
        format="tuple",
    )
    if connection.get_settings().server_encoding != "UTF8":
        raise ConfigurationError("The database's encoding must be UTF8. Create it with ENCODING 'UTF8'.")
    await connection.execute(_PLAN_FOR_CITUS)


async def connect(url: PostgresUrl, settings: Settings) -> Connection:
    """A connection outside the pool. Its commits are durable even where the server's default is not."""
    try:
        connection: Connection = await asyncpg.connect(**connection_options(url, settings))
    except (*FAILURES, ValueError) as error:
        raise cannot_connect(url, error) from None
    try:
        await prepare(connection)
        if not url.pooled:
            await connection.execute(durable_commits(local=False))
    except BaseException as error:
        connection.terminate()
        if isinstance(error, FAILURES):
            raise cannot_connect(url, error) from None
        raise
    return connection


def durable_commits(local: bool) -> str:
    return f"SELECT set_config('synchronous_commit', 'on', {local}) WHERE current_setting('synchronous_commit') = 'off'"


def cannot_connect(url: PostgresUrl, error: Exception) -> StateLayerError:
    if isinstance(error, ValueError):
        return ConfigurationError(f"The URL of {url} cannot be read. Escape its password, and check its options.")
    if isinstance(error, asyncpg.InvalidAuthorizationSpecificationError | asyncpg.InvalidCatalogNameError):
        return Unavailable(f"PostgreSQL at {url} refuses the connection: {error}. Check the URL.")
    if "unsupported startup parameter" in str(error):
        return ConfigurationError(f"{url} is a connection pooler. Add ?pgbouncer=true to the URL.")
    return unavailable(url, error)


def is_transient(error: Exception) -> bool:
    """Whether the fault is the database's, not the statement's."""
    if isinstance(error, asyncpg.PostgresError):
        return (error.sqlstate or "").startswith(_PASSING)
    return not isinstance(error, ValueError)


def is_surely_rolled_back(error: Exception) -> bool:
    """An error that the server sent, and lived on after. A fatal one can follow a commit."""
    return getattr(error, "severity_en", None) == "ERROR" and not isinstance(error, LOST)


def unavailable(url: PostgresUrl, error: Exception) -> Unavailable:
    reason = getattr(error, "message", None) or str(error) or "it did not answer in time"
    return Unavailable(f"PostgreSQL at {url} is unavailable: {reason.rstrip('.')}. Try again shortly.")


def translated(url: PostgresUrl, error: Exception) -> Exception:
    """Returns what to raise for a driver's error. One that only a bug of ours can cause is returned as it is."""
    if isinstance(error, asyncpg.LockNotAvailableError | asyncpg.DeadlockDetectedError):
        return LockTimeout(unavailable(url, error).detail)
    if is_transient(error):
        return unavailable(url, error)
    if isinstance(error, asyncpg.IntegrityConstraintViolationError | asyncpg.PLPGSQLError):
        return StatementRefused(f"{type(error).__name__} {error.sqlstate}")
    return error


def failed_commit(url: PostgresUrl, connection: Connection, error: Exception) -> Exception:
    """Returns what to raise for a driver's error on a statement that commits, and closes a connection that is lost."""
    if is_surely_rolled_back(error) or not is_transient(error):
        return translated(url, error)
    connection.terminate()
    return CommitInDoubt(unavailable(url, error).detail)
