"""A value that must be forgotten, and the search for it behind statelayer's back."""

from statelayer.store.schema import metadata

SECRET = "passport-X1234567"


def tables_holding(sql, text=SECRET):
    return [name for name in metadata.tables if text in repr(sql(f"SELECT * FROM {name}"))]


def places(events):
    return [(event.path, event.version) for event in events]
