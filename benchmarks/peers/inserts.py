"""A bare INSERT: one row and one primary key, with no history, order or hash."""

import json

import asyncpg

from benchmarks.load import Figures, drive, value

FACTS = "CREATE TABLE facts (id bigserial PRIMARY KEY, path text NOT NULL, value text NOT NULL)"
INSERT = "INSERT INTO facts (path, value) VALUES ($1, $2)"


async def _no_reset(_: object) -> None:
    """Saves the pool a round trip on each release."""


def tuned_pool(url: str, size: int) -> "asyncpg.Pool[asyncpg.Record]":
    return asyncpg.create_pool(url, min_size=size, max_size=size, reset=_no_reset)


async def bare(url: str, callers: int) -> Figures:
    async with tuned_pool(url, min(callers, 32)) as pool:
        await pool.execute(FACTS)
        return await drive(
            lambda n: pool.execute(INSERT, f"/tasks/T{n}/deliveries/D{n}", json.dumps(value(n))), callers
        )
