"""Reads and writes PostgreSQL's `search_path`, the list of schemas in which a table's name is looked up."""

import re

_ENTRY = r'"(?:[^"]|"")+"|[^\s,"][^\s,]*'
_LIST = re.compile(rf"\s*(?:{_ENTRY})\s*(?:,\s*(?:{_ENTRY})\s*)*", re.ASCII)
_MAX_NAME_BYTES = 63


def quoted(name: str) -> str:
    """Returns the name as SQL and a search path spell it: in quotes, unless it is lower-case letters and digits."""
    return name if re.fullmatch(r"[a-z_][a-z0-9_]*", name) else '"' + name.replace('"', '""') + '"'


def schemas_in(search_path: str) -> list[str]:
    """Returns the names that PostgreSQL reads in a search path, or none if it is not a valid list.

    A name that is not in quotes has its ASCII letters folded to lower case, and a long one is cut short.
    """
    if not _LIST.fullmatch(search_path):
        return []
    return [_name(entry) for entry in re.findall(_ENTRY, search_path, re.ASCII)]


def _name(entry: str) -> str:
    name = entry[1:-1].replace('""', '"').encode() if entry.startswith('"') else entry.encode().lower()
    return name[:_MAX_NAME_BYTES].decode(errors="ignore")


def set_for_transaction(search_path: str) -> str:
    """Returns a statement that sets the search path until the transaction ends."""
    literal = search_path.replace("\\", "\\\\").replace("'", "''")
    return f"SELECT pg_catalog.set_config('search_path', E'{literal}', true)"
