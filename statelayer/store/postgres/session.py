"""Statements on one PostgreSQL connection."""

from collections.abc import Collection, Sequence, Set
from itertools import groupby
from typing import Any, Protocol

from statelayer.model.decisions.rows import Rows
from statelayer.store.database import KeyedQuery, Transaction
from statelayer.store.postgres import locks
from statelayer.store.postgres.commit import locked_commit
from statelayer.store.postgres.dialect import DIALECT
from statelayer.store.postgres.keyed_reads import combined, for_each_key, shapes_of
from statelayer.store.postgres.packing import pack
from statelayer.store.query import Parameters, Query, Row

_LOCK_HEADS = locks.lock_heads(f"SELECT unnest($1::text[]), {locks.EMPTY_HEAD}")
_SHARE_HEADS = (
    "SELECT head.* FROM unnest($1::text[]) name, "
    f"LATERAL ({locks.share_head('name', locks.no_writer_waits('name'))}) head"
)


class Connection(Protocol):
    """The part of asyncpg's connection that a session uses."""

    async def fetch(self, sql: str, /, *arguments: Any) -> Any: ...
    async def fetchmany(self, sql: str, arguments: Sequence[Sequence[Any]], /) -> Any: ...
    async def executemany(self, sql: str, arguments: Sequence[Sequence[Any]], /) -> Any: ...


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

    async def lock_heads(self, namespaces: Collection[str], shared: Set[str] = frozenset()) -> Sequence[Row]:
        heads: list[Row] = []
        for is_shared, grouped in groupby(sorted(namespaces), shared.__contains__):
            names = list(grouped)
            if is_shared:
                heads += (found := await self._lock_shared(names))
                names = sorted(set(names).difference(row[0] for row in found))
            if names:
                heads += await self._lock_exclusively(names)
        return heads

    async def _lock_exclusively(self, namespaces: list[str]) -> Sequence[Row]:
        return await self.fetch_sql(_LOCK_HEADS, [namespaces])

    async def _lock_shared(self, namespaces: list[str]) -> Sequence[Row]:
        """Leaves out a namespace that has no head yet, or for which a writer is waiting."""
        return await self.fetch_sql(_SHARE_HEADS, [namespaces])

    async def wait_for_head(self, namespace: str, is_shared: bool) -> None:
        take_place = locks.wait_behind_writers if is_shared else locks.announce_waiting_writer
        await self.fetch_sql(take_place("$1::text"), [namespace])
        await self.lock_heads([namespace], {namespace} if is_shared else set())

    async def lock_definitions(self, exclusive: bool) -> None:
        await self.fetch_sql(locks.lock_definitions(exclusive), [])

    async def lock_feed(self) -> None:
        await self.fetch_sql(locks.LOCK_FEED, [])

    async def save(self, rows: Rows) -> bool:
        [(woke_runs,)] = await self.fetch_sql(*locked_commit(rows))
        return bool(woke_runs)

    async def fetch_sql(self, sql: str, arguments: Sequence[Any]) -> Sequence[Row]:
        rows: Any = await self._connection.fetch(sql, *arguments)
        return rows  # type: ignore[no-any-return]
