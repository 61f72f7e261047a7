"""Database URLs, as hosts hand them out. No message here shows a password."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote, unquote, urlencode

from statelayer.errors import ConfigurationError

_HOST = r"(?:\[[0-9A-Za-z:.%]+\]|[\w.%-]*)(?::[0-9]{1,5})?"
_HOSTS = re.compile(rf"{_HOST}(?:,{_HOST})*")
_SSL_MODES = ("disable", "allow", "prefer", "require", "verify-ca", "verify-full")
_SWITCH = {"true": True, "1": True, "on": True, "yes": True, "false": False, "0": False, "off": False, "no": False}
# Meant for other drivers' pools and sockets. asyncpg would pass them to the server, which refuses the connection.
_FOR_OTHER_DRIVERS = re.compile(
    r"keepalives\w*|tcp_user_timeout|gssencmode|sslcompression|sslsni|load_balance_hosts|fallback_application_name"
    r"|connection_limit|pool_\w+|socket_timeout|\w*statement_cache_size|supa|uselibpqcompat"
)


@dataclass(frozen=True)
class SqliteUrl:
    path: Path

    def __str__(self) -> str:
        return f"sqlite:///{self.path}"


@dataclass(frozen=True)
class PostgresUrl:
    dsn: str = field(repr=False)
    """What asyncpg takes."""
    pooled: bool
    """Behind a pooler in transaction mode: no LISTEN, no named statements, no session settings."""
    connect_timeout: float | None = None
    """Seconds, if the URL gives them. asyncpg takes this beside the DSN, as `timeout`."""

    def __str__(self) -> str:
        return "postgresql://" + self.dsn.partition("://")[2].partition("?")[0].rpartition("@")[2]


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
        raise ConfigurationError(f"The SQLite file {name!r} cannot be found: {error}") from None


def _postgres(rest: str) -> PostgresUrl:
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
    if any(int(port) > 65535 for port in re.findall(r":([0-9]+)(?:,|$)", hosts)):
        raise ConfigurationError("The database URL's port must be a number up to 65535.")
    options = {unquote(name): unquote(value) for name, _, value in pairs if value}
    pooled, timeout = _switch(options, "pgbouncer"), _seconds(options, "connect_timeout")
    login = ":".join(map(_escaped, credentials.split(":", 1))) + "@" if credentials else ""
    dsn = f"postgresql://{login}{hosts}/{_escaped(database)}?{urlencode(_for_asyncpg(options))}"
    return PostgresUrl(dsn.removesuffix("?"), pooled, timeout)


def _escaped(text: str) -> str:
    return quote(unquote(text, errors="surrogateescape"), safe="", errors="surrogateescape")


def _switch(options: dict[str, str], name: str) -> bool:
    if (value := options.pop(name, "false").lower()) not in _SWITCH:
        raise ConfigurationError(f"In the database URL, {name} is true or false.")
    return _SWITCH[value]


def _seconds(options: dict[str, str], name: str) -> float | None:
    if not re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", value := options.pop(name, "0")):
        raise ConfigurationError(f"In the database URL, {name} is a number of seconds.")
    return float(value) or None


def _for_asyncpg(options: dict[str, str]) -> dict[str, str]:
    for name in ("schema", "currentSchema"):
        if (schema := options.pop(name, "public")) != "public":
            options.setdefault("search_path", schema)
    if mode := _ssl_mode(options):
        options["sslmode"] = mode
    return {name: value for name, value in options.items() if not _FOR_OTHER_DRIVERS.fullmatch(name)}


def _ssl_mode(options: dict[str, str]) -> str | None:
    """Takes out the other ways of asking for TLS, and returns the `sslmode` that they amount to."""
    mode = options.pop("ssl", "").lower()
    mode = options.get("sslmode", {True: "require", False: "disable"}[_SWITCH[mode]] if mode in _SWITCH else mode)
    mode = "require" if mode == "no-verify" else mode.lower().replace("_", "-")
    if mode and mode not in _SSL_MODES:
        raise ConfigurationError(f"In the database URL, sslmode is one of {', '.join(_SSL_MODES)}.")
    # asyncpg has no channel binding. The TLS that it presupposes is still insisted on.
    if options.pop("channel_binding", None) == "require" and not mode.startswith("verify"):
        mode = "require"
    if options.get("sslrootcert") == "system":
        import ssl

        options["sslrootcert"] = ssl.get_default_verify_paths().cafile or ssl.get_default_verify_paths().openssl_cafile
        mode = "verify-full"
    return mode or None
