"""Database URLs, as hosts hand them out. No message here shows a password."""

from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import parse_qsl, urlencode

from statelayer.errors import ConfigurationError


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

    def __str__(self) -> str:
        return "postgresql://" + self.dsn.partition("://")[2].partition("?")[0].rpartition("@")[2]


def parse_database_url(url: str) -> SqliteUrl | PostgresUrl:
    scheme, _, rest = url.strip().partition("://")
    scheme = scheme.lower().partition("+")[0]
    if scheme == "sqlite":
        return SqliteUrl(Path(rest.removeprefix("/")).expanduser().resolve())
    if scheme not in ("postgres", "postgresql"):
        raise ConfigurationError("A URL starts with sqlite:///, postgresql://, http:// or https://.")
    address, _, query = rest.partition("?")
    options = dict(parse_qsl(query))
    pooled = options.pop("pgbouncer", "false") == "true"
    return PostgresUrl(f"postgresql://{address}?{urlencode(options)}", pooled)
