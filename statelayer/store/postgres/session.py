"""Statements on one connection."""

import re
from collections.abc import Collection, Sequence
from functools import cache
from typing import Any

from statelayer.model.decisions.change_set import ChangeSet
from statelayer.model.decisions.snapshot import Needs
from statelayer.model.hashing import GENESIS
from statelayer.store.database import Transaction
from statelayer.store.postgres.commit import DIALECT, commit_statement
from statelayer.store.postgres.connections import Connection
from statelayer.store.query import Query, Row

HIDDEN_HEAD = f"0, 0, '{GENESIS}', 'epoch', false"


def locking_heads(rows: str) -> str:
    """An upsert, because a namespace that does not exist yet must be held still too. Its row stays hidden at seq 0."""
    keep = "ON CONFLICT (namespace) DO UPDATE SET revision = head.revision"
    return f"INSERT INTO state_heads AS head {rows} {keep} RETURNING *"


_LOCK_HEADS = locking_heads(f"SELECT unnest($1::text[]), {HIDDEN_HEAD}")


class Session(Transaction):
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    async def fetch(self, query: Query, **params: Any) -> Sequence[Row]:
        compiled = query.compiled(DIALECT)
        return await self._fetch(compiled.sql, compiled.arguments(params))

    async def fetch_each(self, query: Query, names: Sequence[str], keys: Collection[Row]) -> Sequence[Row]:
        if not keys:
            return []
        columns = dict(zip(names, zip(*keys, strict=True), strict=True))
        return await self._fetch(_for_each(query, tuple(names)), query.compiled(DIALECT).arguments(columns))

    async def execute_each(self, query: Query, rows: Sequence[Row]) -> None:
        await self._connection.executemany(query.compiled(DIALECT).sql, rows)

    async def lock_heads(self, namespaces: Collection[str]) -> Sequence[Row]:
        """Every process locks in the same order, so none waits for another that waits for it."""
        return await self._fetch(_LOCK_HEADS, [sorted(namespaces)])

    async def save(self, ledger: ChangeSet) -> bool:
        [(moved, woke, _)] = await self._fetch(*commit_statement(ledger, Needs()))
        assert len(moved) == len(ledger.heads), "a locked head has moved"
        return bool(woke)

    async def _fetch(self, sql: str, arguments: Sequence[Any]) -> Sequence[Row]:
        rows: Any = await self._connection.fetch(sql, *arguments)
        return rows  # type: ignore[no-any-return]


@cache
def _for_each(query: Query, names: tuple[str, ...]) -> str:
    """The query run once for each element of its arrays. `OFFSET 0` keeps it a look-up, whatever the statistics."""
    compiled = query.compiled(DIALECT)
    numbers = {compiled.names.index(name) + 1 for name in names}
    arrays = ", ".join(f"unnest(${number}::{compiled.types[number - 1]}[]) AS p{number}" for number in numbers)
    inner = re.sub(r"\$(\d+)", lambda it: f"given.p{it[1]}" if int(it[1]) in numbers else it[0], compiled.sql)
    return f"SELECT found.* FROM (SELECT {arrays}) given, LATERAL (SELECT * FROM ({inner}) one OFFSET 0) found"
