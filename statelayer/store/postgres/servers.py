"""Opens a connection to the right one of a URL's servers: the first that answers and accepts writes."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import asyncpg

from statelayer.errors import Unavailable
from statelayer.store.postgres.failures import FAILURES, cannot_connect, safe_cause
from statelayer.store.postgres.libpq import DEFAULT_PORT, Server
from statelayer.store.urls import PostgresUrl

if TYPE_CHECKING:
    _DriverConnection = asyncpg.Connection[asyncpg.Record]
else:
    _DriverConnection = asyncpg.Connection

# A server that is silent for this many seconds is still waited for, but the next one is tried beside it.
_LONGEST_HEAD_START = 2.0
_READING_TARGETS = ("standby", "prefer-standby", "read-only")
# The server that was last chosen from each list is tried first, so a dead one delays only one connection.
_last_chosen: dict[tuple[Server, ...], Server] = {}


class Connection(_DriverConnection):
    """An asyncpg connection that knows what kind of server it leads to."""

    is_pooled = False
    is_standby = False
    opened_read_only = False
    idle_since = 0
    """The number of the pool's last sweep before this connection was put away."""

    def is_read_only(self) -> bool:
        """Needs no round trip, since a server reports a change of this setting. A pooler's report may be stale."""
        if self.opened_read_only or self.is_pooled:
            return self.opened_read_only
        return getattr(self.get_settings(), "default_transaction_read_only", "off") == "on"

    def require_writable(self) -> None:
        """Raises the error that a write would get, if the connection is known to be read-only."""
        if self.is_read_only():
            raise asyncpg.ReadOnlySQLTransactionError("it is read-only")

    async def holds(self, condition: str) -> bool:
        """Tests an SQL condition without preparing a statement, which makes it safe behind an undeclared pooler."""
        return await self.execute(f"SELECT WHERE {condition}") == "SELECT 1"

    async def prepare(self, query: str, *, name: str | None = None, **options: Any) -> Any:
        """Names no statement behind a pooler, where it would stay on the server and collide with another client's."""
        return await super().prepare(query, name="" if self.is_pooled else name, **options)


async def open_connection(url: PostgresUrl, timeout: float, **options: Any) -> Connection:
    """Connects with these options of asyncpg's. If no server accepts writes, one that only reads is returned."""
    timeout = url.connect_timeout or timeout
    attempt = partial(_connect_to, url, timeout, options)
    if len(url.servers) == 1:
        return await attempt(None)
    servers = sorted(url.servers, key=lambda server: server != _last_chosen.get(url.servers))
    head_start = min(_LONGEST_HEAD_START, timeout / (2 * len(servers)))
    wants_read_only = url.options.get("target_session_attrs") in _READING_TARGETS
    server, connection = await _choose(servers, attempt, head_start, wants_read_only)
    _last_chosen[url.servers] = server
    return connection


async def _choose(
    servers: Sequence[Server],
    attempt: Callable[[Server], Awaitable[Connection]],
    head_start: float,
    wants_read_only: bool,
) -> tuple[Server, Connection]:
    """Tries the servers in order until one is of the wanted kind, and otherwise settles for any that answered."""
    untried, chosen = list(servers), None
    attempts: dict[asyncio.Future[Connection], Server] = {}
    answered: list[asyncio.Future[Connection]] = []
    try:
        while chosen is None:
            if untried:
                server = untried.pop(0)
                attempts[asyncio.ensure_future(attempt(server))] = server
            if not (pending := [it for it in attempts if not it.done()]):
                break
            patience = head_start if untried or answered else None
            done, _ = await asyncio.wait(pending, timeout=patience, return_when=asyncio.FIRST_COMPLETED)
            answered = [it for it in attempts if it.done() and it.exception() is None]
            chosen = next((it for it in answered if it.result().is_read_only() == wants_read_only), None)
            if not done and not untried and answered:
                break
        if not (chosen := chosen or next(iter(answered), None)):
            raise max((error for it in attempts if (error := it.exception())), key=_how_telling)
        return attempts[chosen], chosen.result()
    finally:
        for other in attempts.keys() - {chosen}:
            other.cancel()
            other.add_done_callback(_close_unwanted)


def _how_telling(error: BaseException) -> tuple[bool, bool]:
    """Ranks the servers' errors, so that one server's refusal is reported rather than another's silence."""
    return not isinstance(error, Unavailable), isinstance(error.__cause__, asyncpg.PostgresError)


def _close_unwanted(attempt: asyncio.Future[Connection]) -> None:
    if not attempt.cancelled() and attempt.exception() is None:
        attempt.result().terminate()


async def _connect_to(url: PostgresUrl, timeout: float, options: dict[str, Any], server: Server | None) -> Connection:
    """Connects to one server. None stands for the only one that the URL has."""
    where: dict[str, Any] = {"host": server.host, "port": server.port or DEFAULT_PORT} if server else {}
    try:
        async with asyncio.timeout(timeout):
            connection: Connection = await asyncpg.connect(
                url.dsn, connection_class=Connection, timeout=timeout, **where, **options
            )
            try:
                await _learn_status(connection, url)
            except BaseException:
                connection.terminate()
                raise
            return connection
    except (*FAILURES, ValueError) as error:
        failure = cannot_connect(url, error)
        raise failure from safe_cause(error, failure)


async def _learn_status(connection: Connection, url: PostgresUrl) -> None:
    connection.is_pooled = url.pooled
    connection.opened_read_only = await connection.holds("current_setting('transaction_read_only') = 'on'")
    connection.is_standby = connection.opened_read_only and await connection.holds("pg_is_in_recovery()")
