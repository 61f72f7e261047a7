"""Sends many rows as one JSON parameter, which costs Python a fraction of what an array for each column does."""

from collections.abc import Iterable, Sequence

import orjson

from statelayer.store.query import Row


def pack(rows: Iterable[Row]) -> str:
    return orjson.dumps(list(rows), default=tuple).decode()


def unpack(parameter: str, columns: Sequence[tuple[str, str]]) -> str:
    """Returns a query for the packed rows, given each column's name and type."""
    fields = ", ".join(f'{_typed(f"(fields ->> {i})", type_)} AS "{name}"' for i, (name, type_) in enumerate(columns))
    return f"SELECT {fields} FROM (SELECT jsonb_array_elements({parameter}::jsonb) AS fields OFFSET 0) packed"


def _typed(text: str, type_: str) -> str:
    """Casts a field. A time travels as microseconds since 1970, and this product is exact until the year 2255."""
    is_time = type_.startswith("TIMESTAMP")
    return f"to_timestamp(0) + {text}::float8 * interval '1 microsecond'" if is_time else f"{text}::{type_}"
