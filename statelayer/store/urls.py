"""Parses database URLs, in the forms that hosts hand them out. No message here shows a password."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import quote, unquote, urlencode

from statelayer.errors import ConfigurationError
from statelayer.store.postgres import libpq
from statelayer.store.postgres.search_path import quoted

_HOST = r"(?:\[[0-9A-Za-z:.%]+\]|[\w.%-]*)(?::[0-9]{1,5})?"
_HOSTS = re.compile(rf"{_HOST}(?:,{_HOST})*")


@dataclass(frozen=True)
class SqliteUrl:
    path: Path

    @property
    def lock_file(self) -> str:
        """The file by which statelayer's writers take turns, in all processes."""
        return f"{self.path}-lock"

    def __str__(self) -> str:
        return f"sqlite:///{self.path}"


@dataclass(frozen=True)
class PostgresUrl:
    address: str = field(repr=False)
    """The DSN up to its options."""
    options: Mapping[str, str] = field(repr=False, hash=False)
    """The options that asyncpg reads, or passes to the server as settings."""
    servers: tuple[libpq.Server, ...]
    pooled: bool = False
    """True behind a pooler in transaction mode, which allows no LISTEN, named statements or session settings."""
    connect_timeout: float | None = None
    """The seconds to wait for each server, if the URL gives them."""
    schema: str | None = None
    """The value of `?schema=`, as it was written."""
    search_path: str | None = None
    """The search path that every statement needs, or None if the role's own is the right one."""
    without_overrides: "PostgresUrl | None" = None
    """Where the address alone leads, if an option overrides it. statelayer 0.1 kept the URL's log there."""

    @property
    def dsn(self) -> str:
        """The URL for asyncpg. Behind a pooler it has no search path, since each transaction must set its own."""
        path = {"search_path": self.search_path} if self.search_path and not self.pooled else {}
        return f"{self.address}?{urlencode({**self.options, **path})}".removesuffix("?")

    def __str__(self) -> str:
        hosts = (quote(it.bracketed_host, safe="[:]") + (f":{it.port}" if it.port else "") for it in self.servers)
        return f"postgresql://{','.join(hosts)}/{self.address.partition('://')[2].partition('/')[2]}"


def parse_database_url(url: str) -> SqliteUrl | PostgresUrl:
    # An env file that a shell did not read leaves its quotes on.
    scheme, separator, rest = str(url).strip().strip("\"'").partition("://")
    scheme = scheme.lower().removeprefix("jdbc:").partition("+")[0]
    if separator and scheme in ("sqlite", "sqlite3"):
        return _sqlite(rest)
    if separator and scheme in ("postgres", "postgresql"):
        return _postgres(rest)
    raise ConfigurationError(
        "A URL starts with sqlite:///, postgresql://, http:// or https://. For a file, write sqlite:///state.db."
    )


def _sqlite(rest: str) -> SqliteUrl:
    name, _, query = rest.removeprefix("/").partition("?")
    if name in ("", ":memory:", "file::memory:") or "mode=memory" in query:
        raise ConfigurationError(
            "statelayer keeps SQLite in a file, which several connections share, and not in memory. "
            "Write sqlite:///state.db, or for a test a file in a temporary folder."
        )
    if not rest.startswith("/"):
        raise ConfigurationError(
            "An SQLite URL has three slashes, or four: sqlite:///state.db, sqlite:////var/state.db."
        )
    if query or "\0" in name:
        raise ConfigurationError("An SQLite URL is a file's name and takes no options. Remove them.")
    try:
        return SqliteUrl(Path(name).expanduser().resolve())
    except (RuntimeError, OSError) as error:
        raise ConfigurationError(f"The SQLite file {name!r} cannot be found: {error}") from error


def _postgres(rest: str) -> PostgresUrl:
    """Reads the URL as libpq does: an option overrides the address, and a service supplies what both leave out."""
    given, hosts, options = _split(rest)
    in_address = libpq.parse_hosts(hosts, escaped=True)
    if "database" in options:
        options.setdefault("dbname", options.pop("database"))
    if "service" in options:
        known = {*given, *["host"] * bool(in_address[0].host), *["port"] * any(it.port for it in in_address)}
        service = libpq.service_options(options.pop("service"))
        options = {name: value for name, value in service.items() if name not in known} | options
    pooled, timeout = libpq.take_switch(options, "pgbouncer"), libpq.take_seconds(options, "connect_timeout")
    schema, search_path = _take_schema(options)
    libpq.settle_ssl_mode(options)
    options = libpq.supported(options)

    servers = libpq.take_servers(options, in_address)
    database = options.pop("dbname", None) or given.get("dbname") or os.environ.get("PGDATABASE", "")
    login = {name: value for name, value in given.items() if name not in options}
    if servers == in_address and servers[0].host:
        address, where = _address(login, hosts, database), {}
    else:
        address, where = _address(login, "", database), libpq.as_options(servers)
    url = PostgresUrl(address, options | where, tuple(servers), pooled, timeout, schema, search_path)

    if (hosts and servers != in_address) or database != given.get("dbname", ""):
        former = replace(url, address=_address(given, hosts, given.get("dbname", "")))
        if hosts:
            former = replace(former, options=options, servers=tuple(in_address))
        return replace(url, without_overrides=former)
    return url


def _split(rest: str) -> tuple[dict[str, str], str, dict[str, str]]:
    """Returns the address's `user`, `password` and `dbname`, then its hosts as written, then the options."""
    address, _, query = rest.partition("?")
    authority, _, database = address.partition("/")
    credentials, _, hosts = authority.rpartition("@")
    pairs = [pair.partition("=") for pair in query.split("&") if pair]
    # Half of a password, cut at a / or a ?, must never be taken for a host or a database and shown.
    if not _HOSTS.fullmatch(hosts) or "@" in database or any("@" in name or not equals for name, equals, _ in pairs):
        raise ConfigurationError(
            "The database URL is not postgresql://user:password@host:port/database?option=value. "
            "In a password, write / as %2F and ? as %3F."
        )
    if "\0" in unquote(rest):
        raise ConfigurationError("The database URL holds a NUL character, which PostgreSQL does not allow. Remove it.")
    user, _, password = credentials.partition(":")
    parts = {"user": user, "password": password, "dbname": database}
    given = {name: unquote(value, errors="surrogateescape") for name, value in parts.items() if value}
    return given, hosts, {unquote(name): unquote(value) for name, _, value in pairs if value}


def _address(login: Mapping[str, str], hosts: str, database: str) -> str:
    credentials = _escaped(login.get("user", "")) + (f":{_escaped(login['password'])}" if "password" in login else "")
    return f"postgresql://{credentials}{'@' if credentials else ''}{hosts}/{_escaped(database)}"


def _escaped(text: str) -> str:
    return quote(text, safe="", errors="surrogateescape")


def _take_schema(options: dict[str, str]) -> tuple[str | None, str | None]:
    """Removes every option that chooses a schema, and returns the `schema` and the `search_path` that they come to."""
    names = [options.pop(option) for option in ("schema", "currentSchema") if option in options]
    from_switch = libpq.take_search_path_switch(options)
    if "search_path" in options:
        return None, options.pop("search_path")
    if name := next((name for name in names if name != "public"), None):
        return name, quoted(name)
    return "public" if names and not from_switch else None, from_switch
