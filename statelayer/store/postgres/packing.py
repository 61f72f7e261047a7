"""Sends many rows as one text parameter, which costs a third of what an array for each column does.

ASCII's separator characters divide the rows and the fields. No stored text contains one: paths and names may have no
control character, and JSON text escapes them.
"""

from collections.abc import Iterable, Sequence

from statelayer.store.query import Row

_ROW, _FIELD, _NULL = "\x1e", "\x1f", "\x1d"


def pack(rows: Iterable[Row], width: int) -> str:
    """Returns rows of `width` fields as text.

    A field that held a separator would shift the others, so that is an error.
    """
    fields = tuple([_NULL if field is None else field for row in rows for field in row])
    count = len(fields) // width
    text = _ROW.join([_FIELD.join(["%s"] * width)] * count) % fields
    if text.count(_ROW) != count - 1 or text.count(_FIELD) != count * (width - 1):
        raise ValueError("A field to be stored contains one of ASCII's separator characters.")
    return text


def unpack(parameter: str, columns: Sequence[tuple[str, str]]) -> str:
    """Returns a query for the packed rows, given each column's name and type.

    `OFFSET 0` has each row split only once.
    """
    fields = ", ".join(f'{_typed(f"f[{i}]", type_)} AS "{name}"' for i, (name, type_) in enumerate(columns, 1))
    rows = f"unnest(string_to_array({parameter}, chr({ord(_ROW)})))"
    split = f"string_to_array({rows}, chr({ord(_FIELD)}), chr({ord(_NULL)}))"
    return f"SELECT {fields} FROM (SELECT {split} AS f OFFSET 0) split"


def _typed(text: str, type_: str) -> str:
    """Casts a field. A time travels as microseconds since 1970, and this product is exact until the year 2255."""
    is_time = type_.startswith("TIMESTAMP")
    return f"to_timestamp(0) + {text}::float8 * interval '1 microsecond'" if is_time else f"{text}::{type_}"
