"""Citus: each namespace's rows, in every table, live together on one shard.

Citus cannot join a list of keys with a sharded table, so here a statement goes once for each key, pipelined, and is
routed straight to its shard. Every commit goes under lock.
"""

import re
from collections.abc import Collection, Iterable, Sequence
from functools import cache
from typing import Any

import asyncpg

from statelayer.errors import ConfigurationError
from statelayer.model.decisions.change_set import CONCURRENCY, ChangeSet
from statelayer.store.postgres.commit import DIALECT
from statelayer.store.postgres.connections import Connection
from statelayer.store.postgres.session import HIDDEN_HEAD, Session, locking_heads
from statelayer.store.query import Query, Row
from statelayer.store.saving import save_plainly
from statelayer.store.schema import heads, metadata

_LOCK_HEAD = locking_heads(f"VALUES ($1::text, {HIDDEN_HEAD})")
_OUTLAST = f"SELECT pg_advisory_xact_lock({0x5374}, hashtext(name)) FROM unnest($1::text[]) name"


class ShardedSession(Session):
    is_distributed = True

    async def fetch_each(self, query: Query, names: Sequence[str], keys: Collection[Row]) -> Sequence[Row]:
        compiled = query.compiled(DIALECT)
        if len(names) == 1 and keys:
            return await self._fetch(_for_any(query), [[key[0] for key in keys]])
        return await self._fetch_many(
            compiled.sql, [compiled.arguments(dict(zip(names, key, strict=True))) for key in keys]
        )

    async def lock_heads(self, namespaces: Collection[str]) -> Sequence[Row]:
        rows = await self._fetch_many(_LOCK_HEAD, [(namespace,) for namespace in sorted(namespaces)])
        await self._outlast(namespace for namespace in namespaces if namespace.startswith(CONCURRENCY))
        return rows

    async def save(self, ledger: ChangeSet) -> bool:
        await self._outlast(namespace for namespace, head in ledger.heads.items() if head.awaited)
        return await save_plainly(self, ledger)

    async def _outlast(self, namespaces: Iterable[str]) -> None:
        """Waits until the last holder of these heads has committed on every node, and not only on theirs.

        A count of running runs, and a search for runs to wake, read rows that it wrote on other nodes.
        """
        if names := sorted(namespaces):
            await self._fetch(_OUTLAST, [names])

    async def _fetch_many(self, sql: str, arguments: Sequence[Sequence[Any]]) -> Sequence[Row]:
        rows: Any = await self._connection.fetchmany(sql, arguments) if arguments else []
        return rows  # type: ignore[no-any-return]


@cache
def _for_any(query: Query) -> str:
    """For a query whose one parameter is its key."""
    return re.sub(
        r'= \$1(::\w+)?( COLLATE "C")?',
        f"= ANY ($1::{query.compiled(DIALECT).types[0]}[])",
        query.compiled(DIALECT).sql,
    )


async def is_distributed(connection: Connection) -> bool:
    if not await connection.fetchval("SELECT to_regclass('pg_dist_partition') IS NOT NULL"):
        return False
    return bool(
        await connection.fetchval("SELECT true FROM pg_dist_partition WHERE logicalrelid = to_regclass('state_heads')")
    )


async def distribute(connection: Connection) -> None:
    """In the caller's transaction, with the rows that are there."""
    if await is_distributed(connection):
        return
    if not await connection.fetchval("SELECT true FROM pg_extension WHERE extname = 'citus'"):
        raise ConfigurationError("This database has no Citus. Run CREATE EXTENSION citus, and add its worker nodes.")
    tables = [heads, *(table for table in metadata.sorted_tables if "namespace" in table.c and table is not heads)]
    try:
        # The trigger that keeps the log append-only looks at one row, so it is safe on a shard.
        await connection.execute("SET LOCAL citus.enable_unsafe_triggers = on")
        for table in tables:
            beside = "none" if table is heads else heads.name
            await connection.execute(
                f"SELECT create_distributed_table('{table.name}', 'namespace', colocate_with => '{beside}')"
            )
    except asyncpg.PostgresError as error:
        raise ConfigurationError(f"Citus cannot distribute the tables: {error}") from None
