"""Rewrites PostgreSQL statements so that only text, integers and booleans cross the user's connection.

That connection may have codecs of its own for JSON, times and ids, and any `DateStyle` or time zone.
"""

import re
from collections.abc import Collection, Sequence
from functools import cache
from typing import Any

from sqlalchemy import BigInteger, ColumnElement, SelectBase, Text, cast, extract, literal_column, select

from statelayer.store.database import KeyedQuery
from statelayer.store.postgres.citus import ShardedSession
from statelayer.store.postgres.dialect import DIALECT
from statelayer.store.postgres.packing import as_time
from statelayer.store.postgres.session import Session
from statelayer.store.query import Query, Row, sql_type
from statelayer.store.sharing.drivers import UserConnection

_TIME = "TIMESTAMP WITH TIME ZONE"
_TIME_PARAMETER = re.compile(rf"(\$\d+)::{_TIME}")
_TEXT_PARAMETER = re.compile(r"(\$\d+)::(UUID|jsonb)(\[\])?")


def plain_session(connection: UserConnection, is_distributed: bool) -> Session:
    return (_PlainShardedSession if is_distributed else _PlainSession)(_PlainParameters(connection))


class _PlainSession(Session):
    async def fetch(self, query: Query, **params: Any) -> Sequence[Row]:
        return await super().fetch(_with_plain_columns(query), **params)

    async def fetch_each(self, query: Query, names: Sequence[str], keys: Collection[Row]) -> Sequence[Row]:
        return await super().fetch_each(_with_plain_columns(query), names, keys)

    async def fetch_together(self, queries: Sequence[KeyedQuery]) -> list[Sequence[Row]]:
        return await super().fetch_together([it._replace(query=_with_plain_columns(it.query)) for it in queries])


class _PlainShardedSession(_PlainSession, ShardedSession):
    pass


class _PlainParameters:
    """Stands in for asyncpg's connection in a `Session`."""

    def __init__(self, connection: UserConnection) -> None:
        self._connection = connection

    async def fetch(self, sql: str, /, *arguments: Any) -> Sequence[Row]:
        return await self._connection.fetch(_with_plain_parameters(sql), arguments)

    async def fetchmany(self, sql: str, arguments: Sequence[Sequence[Any]], /) -> Sequence[Row]:
        return [row for each in arguments for row in await self.fetch(sql, *each)]

    executemany = fetchmany


@cache
def _with_plain_parameters(sql: str) -> str:
    return _TEXT_PARAMETER.sub(r"\1::text\3::\2\3", _TIME_PARAMETER.sub(as_time(r"\1::bigint"), sql))


@cache
def _with_plain_columns(query: Query) -> Query:
    """Returns a query for the same rows, with ids as text and times as microseconds."""
    assert isinstance(query.statement, SelectBase)
    columns = list(query.statement.subquery().c)
    plain = [_plain(column) for column in columns]
    return query if all(new is old for new, old in zip(plain, columns, strict=True)) else Query(select(*plain))


def _plain(column: ColumnElement[Any]) -> ColumnElement[Any]:
    type_ = sql_type(column, DIALECT)
    if type_ == _TIME:
        return cast(extract("epoch", column) * literal_column("1000000"), BigInteger).label(column.name)
    return cast(column, Text).label(column.name) if type_ == "UUID" else column
