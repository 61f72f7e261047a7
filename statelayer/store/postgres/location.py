"""Finds out, as a database is opened, which schema holds its log and whether a pooler is in the way.

A URL that leads to no log gets a new one. The checks here refuse that wherever the URL more likely meant a log that
exists, because a second, empty log looks like the loss of every fact.
"""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, replace
from urllib.parse import quote

import asyncpg

from statelayer.errors import ConfigurationError, StateLayerError, Unavailable
from statelayer.logs import logger
from statelayer.settings import Settings
from statelayer.store.postgres.connections import session_settings, translating
from statelayer.store.postgres.failures import FAILURES, lacks_privilege, undeclared_pooler
from statelayer.store.postgres.search_path import quoted, schemas_in
from statelayer.store.postgres.servers import Connection, open_connection
from statelayer.store.urls import PostgresUrl

log = logger(__name__)

_SESSION = """SELECT current_user::text, setting, source IN ('user', 'database user')
    FROM pg_settings WHERE name = 'search_path'"""
_SCHEMAS = """SELECT nspname::text, has_schema_privilege(oid, 'USAGE'), 2 = (
        SELECT count(*) FROM pg_class
        WHERE relnamespace = pg_namespace.oid AND relname IN ('state_heads', 'state_version'))
    FROM pg_namespace ORDER BY 1"""
# The address that an option overrides may well be dead, so it is given only this long to answer.
_OVERRIDDEN_ADDRESS_SECONDS = 2


@dataclass(frozen=True)
class _Schemas:
    """The schemas of a database, as one role sees them."""

    role: str
    default_path: str
    path_is_set_for_role: bool
    existing: Sequence[str]
    usable: Sequence[str]
    with_log: Sequence[str]

    def on(self, search_path: str | None) -> list[str]:
        """Returns the schemas of a search path that exist, in order. None stands for the role's own path."""
        names = [self.role if name == "$user" else name for name in schemas_in(search_path or self.default_path)]
        return [name for name in names if name in self.existing]

    def logs_on(self, search_path: str | None) -> list[str]:
        return [name for name in self.on(search_path) if name in self.with_log]

    def first_usable(self, search_path: str | None) -> str | None:
        """Returns the schema in which new tables would be created."""
        return next((name for name in self.on(search_path) if name in self.usable), None)


async def locate_log(url: PostgresUrl, settings: Settings) -> PostgresUrl:
    """Returns the URL with its `search_path` and `pooled` settled, or raises if it should not be used."""
    async with _inspecting(url, settings) as connection:
        if not url.pooled and not await connection.holds("current_setting('enable_sort') = 'off'"):
            log.warning("a pooler ignores the connection's settings, so ?pgbouncer=true is assumed", database=str(url))
            url = replace(url, pooled=True)
        schemas = await _read_schemas(connection)
        url = replace(url, search_path=_search_path(url, schemas))
        if not schemas.logs_on(url.search_path) and (former := await _overridden_log(url, settings)):
            # The two may be one database under two names, where another process has just made the log.
            schemas = await _read_schemas(connection)
            if not schemas.logs_on(url.search_path):
                raise ConfigurationError(
                    f"The URL's options lead to {url}, which has no log, while its address leads to the one at "
                    f"{former}. Name the host, the port and the database once, in the address."
                )
    if logs := schemas.logs_on(url.search_path):
        if not set(logs) & set(schemas.usable):
            raise lacks_privilege(url, f"it needs USAGE on the schema {quoted(logs[0])}")
    else:
        _check_place_for_new_log(url, schemas)
    return url


def _search_path(url: PostgresUrl, schemas: _Schemas) -> str | None:
    """Reads `?schema=` as a schema's exact name, unless that would leave behind a log that statelayer 0.1 made.

    That release passed the value on as a search path, in which capitals are folded and commas separate. For `public`
    it kept the role's own path, which is also where an extension such as pgvector is found.
    """
    if url.schema is None:
        return url.search_path
    if url.schema == "public":
        return None if schemas.logs_on(None) or schemas.first_usable(None) == "public" else "public"
    exact = quoted(url.schema)
    if schemas.logs_on(exact) and (others := set(schemas.logs_on(url.schema)) - set(schemas.logs_on(exact))):
        log.warning("two schemas of nearly one name hold a log", used=url.schema, other=min(others))
    readings = (exact, url.schema)
    return next(filter(schemas.logs_on, readings), None) or next(filter(schemas.on, readings), exact)


def _check_place_for_new_log(url: PostgresUrl, schemas: _Schemas) -> None:
    place, logs = schemas.first_usable(url.search_path), ", ".join(map(quoted, schemas.with_log))
    if logs and not url.schema and not url.search_path and not _is_roles_own(place, schemas):
        raise ConfigurationError(
            f"{url} has a log in the schema {logs}, and the URL names no schema. "
            f"Add ?schema={quote(schemas.with_log[0])} to use that log, "
            f"or ?schema={quote(place or 'NAME')} to start another."
        )
    if place is None and (forbidden := schemas.on(url.search_path)):
        raise lacks_privilege(url, f"it needs USAGE on the schema {quoted(forbidden[0])}")
    if place is None:
        raise ConfigurationError(
            f"The schema {url.search_path or schemas.default_path} does not exist at {url}. "
            f"Create it with CREATE SCHEMA, or mend the URL.{f' There is a log in {logs}.' if logs else ''}"
        )
    if url.pooled and (default := schemas.logs_on(None)):
        # statelayer 0.1 wrote there whenever the pooler ignored the URL's schema.
        log.warning("the URL's schema has no log, though the default schema has", schema=place, default=default[0])


def _is_roles_own(schema: str | None, schemas: _Schemas) -> bool:
    """Returns True if the role was given this schema for itself, as a tenant is, so its URL need not name it."""
    if schema in (None, "public"):
        return False
    return schemas.path_is_set_for_role or not set(schemas.with_log) & set(schemas.usable)


async def _overridden_log(url: PostgresUrl, settings: Settings) -> PostgresUrl | None:
    """Returns the address that the URL's options override, if there is a log at it."""
    if url.without_overrides is None:
        return None
    former = replace(url.without_overrides, connect_timeout=_OVERRIDDEN_ADDRESS_SECONDS)
    with suppress(StateLayerError):
        async with _inspecting(former, settings) as connection:
            schemas = await _read_schemas(connection)
            if schemas.logs_on(_search_path(former, schemas)):
                return former
    return None


async def _read_schemas(connection: Connection) -> _Schemas:
    async with connection.transaction():
        [(role, default_path, is_set_for_role)] = await connection.fetch(_SESSION)
        rows = await connection.fetch(_SCHEMAS)
    return _Schemas(
        role,
        default_path,
        is_set_for_role,
        existing=[name for name, _, _ in rows],
        usable=[name for name, is_usable, _ in rows if is_usable],
        with_log=[name for name, _, has_log in rows if has_log],
    )


@asynccontextmanager
async def _inspecting(url: PostgresUrl, settings: Settings) -> AsyncIterator[Connection]:
    """Lends a connection that has the role's own search path, and leaves nothing behind on a pooler's server."""
    url, timeout = replace(url, search_path=None), settings.database_timeout_seconds
    session = None if url.pooled else session_settings(url, settings)
    try:
        connection = await open_connection(
            url, timeout, command_timeout=timeout, statement_cache_size=0, server_settings=session
        )
    except Unavailable as error:
        if session and isinstance(error.__cause__, asyncpg.ProtocolViolationError):
            # PgBouncer has this one code for every refusal. If it lets us in without our settings, it refused those.
            bare = replace(url, options={name: value for name, value in url.options.items() if name != "options"})
            (await open_connection(bare, timeout, statement_cache_size=0)).terminate()
            raise undeclared_pooler(url) from error
        raise
    try:
        with translating(url, connection):
            yield connection
        # Waiting until the server has let go frees the place, which may be the last, for the next connection.
        with suppress(*FAILURES):
            await connection.close(timeout=timeout)
    finally:
        connection.terminate()
