"""Says what the driver's errors mean. They are told apart by class and SQLSTATE, never by their text."""

from typing import TYPE_CHECKING

import asyncpg

from statelayer.errors import ConfigurationError, StateLayerError, Unavailable
from statelayer.store.database import CommitInDoubt, LockTimeout, StatementRefused
from statelayer.store.urls import PostgresUrl

if TYPE_CHECKING:
    from statelayer.store.postgres.servers import Connection

# After one of these the connection is gone or cannot be trusted, and the statement's fate is not known.
_BROKEN = (OSError, TimeoutError, asyncpg.InterfaceError, asyncpg.InternalClientError, asyncpg.PostgresConnectionError)
LOST = (*_BROKEN, asyncpg.ReadOnlySQLTransactionError)
"""After one of these the connection is of no more use, and must be closed without a ROLLBACK.

A session that began read-only stays so. A pooler drops such a session only if its client leaves in a transaction.
"""
FAILURES = (*LOST, asyncpg.PostgresError)

# Connection, read-only, idle or open for too long, rollback, resources, object in use, operator's intervention,
# system, old snapshot, and the internal error that proxies and extensions report their own troubles as.
_TRANSIENT = ("08", "25006", "25P03", "25P04", "40", "53", "55", "57", "58", "72", "XX000")
# Unsupported feature, cardinality, cursor or transaction state, savepoint, and syntax or an unknown name.
_WRONG_STATEMENT = ("0A", "21", "24", "25", "34", "3B", "42")


class NoMoreConnections(Unavailable):
    """The server is up but gives no further connection, so those that are open must be shared."""


def cannot_connect(url: PostgresUrl, error: Exception) -> StateLayerError:
    """Returns what to raise for a driver's error while connecting."""
    # A certificate that fails verification raises an error that is both of these.
    if isinstance(error, ValueError) and not isinstance(error, OSError):
        return ConfigurationError(f"The URL of {url} cannot be read. Escape its password, and check its options.")
    if isinstance(error, asyncpg.InvalidAuthorizationSpecificationError | asyncpg.InvalidCatalogNameError):
        return Unavailable(f"PostgreSQL at {url} refuses the connection: {_reason(error)}. Check the URL.")
    if isinstance(error, asyncpg.InsufficientPrivilegeError):
        return lacks_privilege(url, _reason(error))
    if isinstance(error, asyncpg.SyntaxOrAccessError | asyncpg.DataError | asyncpg.CantChangeRuntimeParamError):
        return ConfigurationError(f"PostgreSQL at {url} refuses an option: {_reason(error)}. Mend it in the URL.")
    # PgBouncer gives every refusal, its limit on clients included, the code of a protocol violation.
    if isinstance(error, asyncpg.TooManyConnectionsError | asyncpg.ProtocolViolationError):
        return NoMoreConnections(unavailable(url, error).detail)
    return unavailable(url, error)


def translated(url: PostgresUrl, error: Exception, connection: "Connection | None" = None) -> Exception:
    """Returns what to raise for a driver's error. One that only a bug of ours can cause is returned as it is.

    asyncpg raises one class both for a closed connection and for a wrong call. Pass the connection, before closing
    it, to have the two told apart.
    """
    if _is_wrong_call(error, connection):
        return error
    if isinstance(error, asyncpg.LockNotAvailableError | asyncpg.DeadlockDetectedError):
        return LockTimeout(unavailable(url, error).detail)
    if not isinstance(error, asyncpg.PostgresError) or _is_transient(error):
        return unavailable(url, error)
    # What a trigger raises may have any code, and its message may quote a value.
    if getattr(error, "server_source_function", None) != "exec_stmt_raise":
        if problem := _configuration_problem(url, error):
            return problem
        # An error with a context arose inside a function, such as a trigger's, and not in our statement.
        if error.sqlstate.startswith(_WRONG_STATEMENT) and not getattr(error, "context", None):
            return error
    return StatementRefused(f"{type(error).__name__} {error.sqlstate}")


def failed_commit(url: PostgresUrl, connection: "Connection", error: Exception) -> Exception:
    """Returns what to raise for a driver's error on a statement that commits, and closes a connection that is lost."""
    if not is_in_doubt(connection, error):
        return translated(url, error, connection)
    connection.terminate()
    return CommitInDoubt(unavailable(url, error).detail)


def is_in_doubt(connection: "Connection", error: Exception) -> bool:
    """Returns False only if the statement surely did nothing: it was never sent, or the server refused it and lived on.

    A fatal error does not count as a refusal, because it can follow a commit.
    """
    was_refused = getattr(error, "severity_en", None) == "ERROR" and not isinstance(error, _BROKEN)
    return not was_refused and not _is_wrong_call(error, connection)


def safe_cause(error: Exception, raised: Exception) -> Exception | None:
    """Returns the driver's error as the cause of what is raised for it, unless it may quote a value or a password."""
    return None if raised is error or isinstance(raised, StatementRefused) or isinstance(error, ValueError) else error


def unavailable(url: PostgresUrl, error: Exception) -> Unavailable:
    return Unavailable(f"PostgreSQL at {url} is unavailable: {_reason(error)}. Try again shortly.")


def lacks_privilege(url: PostgresUrl, reason: str) -> ConfigurationError:
    return ConfigurationError(
        f"The database role lacks a privilege at {url}: {reason}. Grant it, or connect as the owner of the tables."
    )


def undeclared_pooler(url: PostgresUrl) -> ConfigurationError:
    return ConfigurationError(f"{url} is a connection pooler. Add ?pgbouncer=true to the URL.")


def _configuration_problem(url: PostgresUrl, error: asyncpg.PostgresError) -> ConfigurationError | None:
    match error:
        case asyncpg.InsufficientPrivilegeError():
            return lacks_privilege(url, _reason(error))
        case asyncpg.UndefinedTableError() | asyncpg.InvalidSchemaNameError():
            return ConfigurationError(
                f"A table is missing at {url}: {_reason(error)}. "
                "Check that it was not dropped, and that the role has the privilege USAGE on its schema."
            )
        case asyncpg.InvalidSQLStatementNameError() | asyncpg.DuplicatePreparedStatementError() if not url.pooled:
            return undeclared_pooler(url)
        case asyncpg.DataCorruptedError() | asyncpg.IndexCorruptedError():
            return ConfigurationError(f"The database at {url} is corrupt: {_reason(error)}. Repair or restore it.")
    return None


def _is_transient(error: asyncpg.PostgresError) -> bool:
    if isinstance(error, asyncpg.InvalidCachedStatementError) or getattr(error, "severity_en", None) == "FATAL":
        return True
    return error.sqlstate.startswith(_TRANSIENT)


def _is_wrong_call(error: Exception, connection: "Connection | None") -> bool:
    """Returns True if the driver refused our call or its arguments, and sent nothing."""
    if isinstance(error, asyncpg.DataError):
        return getattr(error, "severity", None) is None
    if isinstance(error, asyncpg.InterfaceError):
        return isinstance(error, ValueError) or (connection is not None and not connection.is_closed())
    return not isinstance(error, FAILURES)


def _reason(error: Exception) -> str:
    """Returns the error's message without its detail, which may quote a row."""
    return (getattr(error, "message", None) or str(error) or "it did not answer in time").rstrip(".")
