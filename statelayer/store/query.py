"""A statement, built once with SQLAlchemy Core and compiled once for each database."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from sqlalchemy import (
    BindParameter,
    ClauseElement,
    ColumnElement,
    Dialect,
    LargeBinary,
    Table,
    bindparam,
    cast,
    delete,
    func,
    text,
)
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement
from sqlalchemy.types import BigInteger

Row = Sequence[Any]
Parameters = Mapping[str, Any]
ON_CONFLICT_SKIP = "ON CONFLICT DO NOTHING"
Limit: BindParameter[int] = bindparam("limit", type_=BigInteger)


class Compiled(NamedTuple):
    sql: str
    names: list[str]
    """The name of the parameter that each placeholder stands for."""
    types: list[str]
    constants: dict[str, Any]

    def arguments(self, params: Parameters) -> list[Any]:
        """Returns the value for each placeholder, in order."""
        return [params[name] if name in params else self.constants[name] for name in self.names]


class Query:
    def __init__(self, statement: ClauseElement, is_lenient: bool = False) -> None:
        """SQLite lets any bytes into a text column. A lenient query gives lone surrogates for those, and goes on."""
        self.statement, self.is_lenient = statement, is_lenient
        self._compiled: dict[str, Compiled] = {}

    def compiled(self, dialect: Dialect) -> Compiled:
        if dialect.name not in self._compiled:
            result = self.statement.compile(dialect=dialect)
            assert isinstance(result, SQLCompiler)
            names = list(result.positiontup or ())
            binds = [result.binds[name] for name in names]
            types = [sql_type(bind, dialect) for bind in binds]
            constants = {name: bind.value for name, bind in zip(names, binds, strict=True) if not bind.required}
            self._compiled[dialect.name] = Compiled(str(result), names, types, constants)
        return self._compiled[dialect.name]


def sql_type(column: ColumnElement[Any], dialect: Dialect) -> str:
    return column.type.compile(dialect).partition(" COLLATE")[0]


def same(table: Table, *names: str) -> list[ColumnElement[bool]]:
    """Returns the conditions that each of these columns equals the parameter with the same name."""
    return [table.c[name] == bindparam(name) for name in names]


def on_conflict_update(table: Table) -> str:
    key = ", ".join(table.primary_key.columns.keys())
    rest = ", ".join(f'"{column.name}" = excluded."{column.name}"' for column in table.c if not column.primary_key)
    return f"ON CONFLICT ({key}) DO UPDATE SET {rest}"


@cache
def insert_into(table: Table, or_update: bool = False) -> Query:
    """Returns an insert or an upsert with a parameter for each column, named as the column is."""
    return insert_with(table, on_conflict_update(table) if or_update else "")


@cache
def insert_unless_present(table: Table) -> Query:
    return insert_with(table, ON_CONFLICT_SKIP)


@cache
def insert_with(table: Table, on_conflict: str) -> Query:
    names = ", ".join(f'"{column.name}"' for column in table.c)
    values = ", ".join(f":{column.name}" for column in table.c)
    sql = f"INSERT INTO {table.name} ({names}) VALUES ({values}) {on_conflict}"
    return Query(text(sql).bindparams(*(bindparam(column.name, type_=column.type) for column in table.c)))


@cache
def delete_from(table: Table) -> Query:
    """Returns a delete with a parameter for each column of the primary key."""
    return Query(delete(table).where(*same(table, *table.primary_key.columns.keys())))


class ByteCount(FunctionElement[int]):
    """The size of a text column, 0 if it is null. PostgreSQL finds it without reading the text."""

    type = BigInteger()
    inherit_cache = True


@compiles(ByteCount, "postgresql")
def _postgres_byte_count(element: ByteCount, compiler: SQLCompiler, **options: Any) -> str:
    return f"coalesce(octet_length({compiler.process(element.clauses, **options)}), 0)"


@compiles(ByteCount, "sqlite")
def _sqlite_byte_count(element: ByteCount, compiler: SQLCompiler, **options: Any) -> str:
    return f"coalesce({compiler.process(func.length(cast(next(iter(element.clauses)), LargeBinary)), **options)}, 0)"
