"""The tables, read with plain SQL."""

import asyncio
import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from typing import Any, NamedTuple

import asyncpg

from faults.checker.history import Sample

_EVENTS = """SELECT CAST(id AS text), namespace, seq, path, version, value, run, CAST(caused_by AS text), epoch
    FROM state_events ORDER BY namespace, seq"""
_RUNS = " UNION ALL ".join(
    f"SELECT CAST(id AS text), CAST(event_id AS text), subscription_id, status, attempt, error, reason FROM {table}"
    for table in ("state_runs", "state_outbox")
)
_LEAVES = "SELECT namespace, seq, hash, epoch, root_namespace, errors FROM state_events"
_BALANCES = "SELECT account, cents FROM balances"
_BLOCKS = "SELECT position, CAST(ranges AS text) FROM state_feed ORDER BY position"
_JOURNAL = "SELECT position, event_id, is_first FROM journal ORDER BY line"
_LEASES = "SELECT run_id, attempt, is_granted, leased_at, logged_at FROM lease_log ORDER BY line"
_SAMPLE = """SELECT account, cents, (
        SELECT CAST(coalesce(sum(CAST(CAST(value AS text) AS bigint)), 0) AS bigint) FROM state_events
        WHERE namespace = '/accounts/' || account
        AND (path LIKE '%/deposits/%' OR path LIKE '%/payments/%' OR path LIKE '%/hold-%')
    ) FROM balances"""


class Event(NamedTuple):
    id: str
    namespace: str
    seq: int
    path: str
    version: int
    value: Any
    run_id: str | None
    caused_by: str | None
    epoch: int


class Run(NamedTuple):
    id: str
    event_id: str
    subscription_id: str
    status: str
    attempt: int
    error: str | None
    reason: str | None = None


class LeaseChange(NamedTuple):
    """A lease that was granted or dropped. `logged_at` is the database's own time when its row was written."""

    run_id: str
    attempt: int
    is_granted: bool
    leased_at: int
    logged_at: int


class Place(NamedTuple):
    """One position of the feed, and the event that it is given to."""

    position: int
    namespace: str
    seq: int


class JournalRow(NamedTuple):
    """An event that the projection was given, and whether it was the first of its call. A reset's row is all null."""

    position: int | None = None
    event_id: str | None = None
    is_first: bool | None = None


class Stored:
    """`by_operation` has the events of each client's write or definition, which carry its id.

    `answers` has the events that record the answers which runs took. `balances` is the user's own table, and
    `journal` is the projection's. `in_feed_order` and `positions` have the events that the feed gives a place.
    `leases` is what the harness's triggers logged, in order.
    """

    def __init__(
        self,
        events: list[Event],
        runs: list[Run],
        balances: dict[str, int] | None = None,
        feed: Sequence[Place] = (),
        journal: Sequence[JournalRow] = (),
        leaves: Mapping[tuple[str, int], Sequence[Any]] | None = None,
        leases: Sequence[LeaseChange] = (),
    ) -> None:
        self.events, self.runs, self.balances = events, runs, balances or {}
        self.feed, self.journal, self.leaves, self.leases = feed, journal, leaves or {}, leases
        by_seq = {(event.namespace, event.seq): event for event in events}
        self.in_feed_order = [(it.position, event) for it in feed if (event := by_seq.get((it.namespace, it.seq)))]
        self.positions = {event.id: position for position, event in self.in_feed_order}
        self.answers = [event for event in events if _is_an_answer(event)]
        self.by_path: dict[str, list[Event]] = defaultdict(list)
        self.by_namespace: dict[str, list[Event]] = defaultdict(list)
        self.by_operation: dict[int, list[Event]] = defaultdict(list)
        for event in events:
            self.by_path[event.path].append(event)
            self.by_namespace[event.namespace].append(event)
            if (id := operation_of(event)) is not None:
                self.by_operation[id].append(event)


def operation_of(event: Event) -> int | None:
    if event.path.startswith("/$system/"):
        return int(event.value["description"]) if "description" in event.value else None
    return None if event.run_id or _is_an_answer(event) or event.path.startswith("/accounts/") else event.value


def _is_an_answer(event: Event) -> bool:
    return event.path.startswith(f"{event.namespace}/$runs/")


async def read_stored(url: str) -> Stored:
    queries = (_EVENTS, _RUNS, _BALANCES, _BLOCKS, _JOURNAL, _LEAVES, _LEASES)
    events, runs, balances, blocks, journal, leaves, leases = await _read(url, *queries)
    return Stored(
        [Event(*row[:5], json.loads(row[5]), row[6] and json.loads(row[6])["runId"], *row[7:]) for row in events],
        [Run(*row) for row in runs],
        dict(balances),
        [place for block in blocks for place in _places_in(*block)],
        [JournalRow(*row) for row in journal],
        {row[:2]: row[2:] for row in leaves},
        [LeaseChange(*row) for row in leases],
    )


def _places_in(position: int, ranges: str) -> Iterator[Place]:
    """A row of the feed gives consecutive positions to some ranges, each a namespace with a first and a last `seq`."""
    events = ((namespace, seq) for namespace, first, last in json.loads(ranges) for seq in range(first, last + 1))
    return (Place(number, *event) for number, event in enumerate(events, position))


async def read_sample(url: str) -> Sample:
    [rows] = await _read(url, _SAMPLE)
    return rows


async def _read(url: str, *queries: str) -> list[list[Any]]:
    """Returns the rows of each query. They all see one snapshot, even if the processes are still writing."""
    if url.startswith("sqlite:"):
        return await asyncio.to_thread(_read_sqlite, url.removeprefix("sqlite:///"), queries)
    connection = await asyncpg.connect(url.replace("pgbouncer=true&", ""), statement_cache_size=0)
    try:
        await connection.execute("BEGIN ISOLATION LEVEL REPEATABLE READ")
        results = [[tuple(row) for row in await connection.fetch(sql)] for sql in queries]
        # A commit could use up a fault that the proxy holds for the processes under test.
        await connection.execute("ROLLBACK")
        return results
    finally:
        connection.terminate()


def _read_sqlite(file: str, queries: tuple[str, ...]) -> list[list[Any]]:
    with closing(sqlite3.connect(file, timeout=30)) as database:
        database.execute("BEGIN")
        return [database.execute(sql).fetchall() for sql in queries]
