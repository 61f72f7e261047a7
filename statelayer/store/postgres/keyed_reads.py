"""Builds statements that run a query once for each of many keys. Each query's keys travel as one packed parameter."""

from collections.abc import Sequence
from functools import cache
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

from sqlalchemy import BindParameter, SelectBase, literal_column
from sqlalchemy.sql.visitors import replacement_traverse

from statelayer.store.database import KeyedQuery
from statelayer.store.postgres.dialect import DIALECT
from statelayer.store.postgres.packing import unpack
from statelayer.store.query import Query, sql_type

Shape = tuple[Query, tuple[str, ...]]
"""A query and the names of the parameters that make up its key."""


class Combined(NamedTuple):
    """One statement for several queries. Each row starts with its query's index, and is null in the others' columns."""

    sql: str
    columns: Sequence[slice]
    """For each query, where its own columns are in a row."""


@cache
def for_each_key(query: Query, names: tuple[str, ...], placeholder: int = 1, columns: str = "found.*") -> str:
    """Returns the statement for one query.

    `OFFSET 0` keeps it an index lookup for each key, whatever the statistics.
    """
    compiled = query.compiled(DIALECT)
    types = dict(zip(compiled.names, compiled.types, strict=True))
    keys = unpack(f"${placeholder}", [(name, types[name]) for name in names]) if names else "SELECT"

    def from_the_key(element: Any, **_: Any) -> Any:
        is_key = isinstance(element, BindParameter) and element.key in names
        return literal_column(f'given."{element.key}"', element.type) if is_key else None

    statement: Any = replacement_traverse(query.statement, {}, from_the_key)
    one = statement.compile(dialect=DIALECT, compile_kwargs={"literal_binds": True})
    return f"SELECT {columns} FROM ({keys} OFFSET 0) given, LATERAL (SELECT * FROM ({one}) one OFFSET 0) found"


@cache
def combined(shapes: tuple[Shape, ...]) -> Combined:
    nulls = [[f"NULL::{type_}" for type_ in _column_types(query)] for query, _ in shapes]
    selects, placeholder = [], 1
    for index, (query, names) in enumerate(shapes):
        columns = [", ".join(others) if place != index else "found.*" for place, others in enumerate(nulls)]
        selects.append(for_each_key(query, names, placeholder, ", ".join([str(index), *columns])))
        placeholder += bool(names)
    starts = list(accumulate(map(len, nulls), initial=1))
    return Combined(" UNION ALL ".join(selects), [slice(start, end) for start, end in pairwise(starts)])


def shapes_of(queries: Sequence[KeyedQuery]) -> tuple[Shape, ...]:
    return tuple((it.query, it.names) for it in queries)


def _column_types(query: Query) -> list[str]:
    assert isinstance(query.statement, SelectBase)
    return [sql_type(column, DIALECT) for column in query.statement.selected_columns]
