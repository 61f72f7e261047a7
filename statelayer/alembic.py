"""Keeps statelayer's tables out of the migrations that the user's own Alembic generates."""

from statelayer.store.schema import metadata

__all__ = ["include_name"]

# Only the migrations know the last two. One holds the schema's revision, and one makes SQLite refuse release 0.1.
_TABLES = frozenset({*metadata.tables, "state_version", "state_old_writers"})


def include_name(name: str | None, type_: str, parent_names: object) -> bool:
    """Returns false for statelayer's tables, in any schema, and true for everything else.

    Pass it to `context.configure` in your `env.py`. Without it, autogenerate proposes to drop those tables.
    """
    return type_ != "table" or name not in _TABLES
