"""Many rows as one text parameter, which costs a third of what an array for each column does.

ASCII's separators part the rows and the fields. Nothing stored holds one: paths and names have no control character,
and JSON text escapes them.
"""

from collections.abc import Sequence

from statelayer.store.query import Row

_ROW, _FIELD, _NULL = "\x1e", "\x1f", "\x1d"


def pack(rows: Sequence[Row]) -> str:
    """A field that held a separator after all would shift the others, so then the text is one that is refused."""
    text = _ROW.join([_FIELD.join([_NULL if field is None else f"{field}" for field in row]) for row in rows])
    is_sound = text.count(_ROW) == len(rows) - 1 and text.count(_FIELD) == len(rows) * (len(rows[0]) - 1)
    return text if is_sound else "\0"


def unpacking(parameter: str, columns: Sequence[tuple[str, str]]) -> str:
    """A query for those rows, given each column's name and type. `OFFSET 0` has each row split only once."""
    fields = ", ".join(f'{_typed(f"f[{i}]", type_)} AS "{name}"' for i, (name, type_) in enumerate(columns, 1))
    rows = f"unnest(string_to_array({parameter}, chr({ord(_ROW)})))"
    split = f"string_to_array({rows}, chr({ord(_FIELD)}), chr({ord(_NULL)}))"
    return f"SELECT {fields} FROM (SELECT {split} AS f OFFSET 0) split"


def _typed(text: str, type_: str) -> str:
    """A time travels as microseconds. The product is exact until the year 2255."""
    is_time = type_.startswith("TIMESTAMP")
    return f"to_timestamp(0) + {text}::float8 * interval '1 microsecond'" if is_time else f"{text}::{type_}"
