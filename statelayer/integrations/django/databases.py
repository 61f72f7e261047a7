"""Turns an entry of Django's `DATABASES` into statelayer's URL for the same database."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import quote, unquote, urlencode, urlsplit

from django.db import connections

from statelayer import ConfigurationError

# Django or psycopg acts on these itself. All other options are libpq's, which statelayer reads too.
_NOT_FOR_LIBPQ = {
    "assume_role",
    "cursor_factory",
    "isolation_level",
    "pool",
    "prepare_threshold",
    "server_side_binding",
}


def database_url(using: str = "default") -> str:
    """Returns the URL of the database that Django now uses under this alias, password included. It does not connect."""
    connection = connections[using]
    if connection.vendor not in ("sqlite", "postgresql"):
        raise ConfigurationError(f"statelayer needs PostgreSQL or SQLite, and the database {using!r} is neither.")
    if connection.vendor == "sqlite" and connection.is_in_memory_db():
        raise ConfigurationError(
            f"The database {using!r} is in memory, and statelayer needs a file. "
            'For tests, set TEST_RUNNER = "statelayer.integrations.django.testing.TestRunner".'
        )
    return url_of(connection.vendor, connection.settings_dict)


def url_of(vendor: str, database: Mapping[str, Any]) -> str:
    return _sqlite_url(database) if vendor == "sqlite" else _postgres_url(database)


def _sqlite_url(database: Mapping[str, Any]) -> str:
    name = str(database["NAME"])
    return f"sqlite:///{unquote(urlsplit(name).path) if name.startswith('file:') else name}"


def _postgres_url(database: Mapping[str, Any]) -> str:
    options = {name: value for name, value in database["OPTIONS"].items() if name not in _NOT_FOR_LIBPQ}
    options |= {name.lower(): database[name] for name in ("HOST", "PORT", "USER", "PASSWORD") if database[name]}
    options["role"] = database["OPTIONS"].get("assume_role")
    options |= database.get("STATELAYER_OPTIONS", {})
    query = urlencode({name: value for name, value in options.items() if value is not None}, quote_via=quote)
    return f"postgresql:///{quote(database['NAME'] or '', safe='')}?{query}"
