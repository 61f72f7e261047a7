"""Statements on one PostgreSQL connection."""

from collections.abc import Collection, Sequence
from typing import Any

from statelayer.model.decisions.rows import Rows
from statelayer.store.database import KeyedQuery, Transaction
from statelayer.store.postgres import locks
from statelayer.store.postgres.commit import locked_commit
from statelayer.store.postgres.connections import Connection
from statelayer.store.postgres.dialect import DIALECT
from statelayer.store.postgres.keyed_reads import combined, for_each_key, shapes_of
from statelayer.store.postgres.packing import pack
from statelayer.store.query import Parameters, Query, Row

_LOCK_HEADS = locks.lock_heads(f"SELECT unnest($1::text[]), {locks.EMPTY_HEAD}")


class Session(Transaction):
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    async def fetch(self, query: Query, **params: Any) -> Sequence[Row]:
        compiled = query.compiled(DIALECT)
        return await self.fetch_sql(compiled.sql, compiled.arguments(params))

    async def fetch_each(self, query: Query, names: Sequence[str], keys: Collection[Row]) -> Sequence[Row]:
        return await self.fetch_sql(for_each_key(query, tuple(names)), [pack(keys)]) if keys else []

    async def fetch_together(self, queries: Sequence[KeyedQuery]) -> list[Sequence[Row]]:
        with_keys = [query for query in queries if query.keys]
        sql, columns = combined(shapes_of(with_keys))
        found: list[list[Row]] = [[] for _ in with_keys]
        for row in await self.fetch_sql(sql, [pack(query.keys) for query in with_keys if query.names]):
            found[row[0]].append(row[columns[row[0]]])
        results = iter(found)
        return [next(results) if query.keys else [] for query in queries]

    async def execute_each(self, query: Query, rows: Sequence[Parameters]) -> None:
        if rows:
            compiled = query.compiled(DIALECT)
            await self._connection.executemany(compiled.sql, [compiled.arguments(row) for row in rows])

    async def lock_heads(self, namespaces: Collection[str]) -> Sequence[Row]:
        return await self.fetch_sql(_LOCK_HEADS, [sorted(namespaces)])

    async def wait_for_head(self, namespace: str) -> None:
        await self.fetch_sql(locks.announce_waiting_writer("$1::text"), [namespace])
        await self.lock_heads([namespace])

    async def lock_definitions(self, exclusive: bool) -> None:
        await self._connection.execute(locks.lock_definitions(exclusive))

    async def save(self, rows: Rows) -> bool:
        [(_, woke_runs, _)] = await self.fetch_sql(*locked_commit(rows))
        return bool(woke_runs)

    async def fetch_sql(self, sql: str, arguments: Sequence[Any]) -> Sequence[Row]:
        rows: Any = await self._connection.fetch(sql, *arguments)
        return rows  # type: ignore[no-any-return]
