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
    return as_time(text) if type_.startswith("TIMESTAMP") else f"{text}::{type_}"


def as_time(microseconds: str) -> str:
    """A time travels as microseconds since 1970, and this product is exact until the year 2255."""
    return f"(to_timestamp(0) + {microseconds}::float8 * interval '1 microsecond')"


def as_microseconds(time: str) -> str:
    """The subtraction makes the expression immutable, as Citus requires of what a statement returns."""
    return f"(extract(epoch FROM {time} - 'epoch'::timestamptz) * 1000000)::bigint"
