"""The tables, read with plain SQL."""

import json
import sqlite3
from collections import defaultdict
from contextlib import closing
from typing import Any, NamedTuple

import asyncpg

_EVENTS = """SELECT CAST(id AS text), namespace, seq, path, version, value, run, CAST(caused_by AS text), epoch
    FROM state_events ORDER BY namespace, seq"""
_RUNS = " UNION ALL ".join(
    f"SELECT CAST(id AS text), CAST(event_id AS text), subscription_id, status, attempt, error FROM {table}"
    for table in ("state_runs", "state_outbox")
)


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


class Stored:
    """`by_operation` has the events of each client's write or definition, which carry its id.

    `answers` has the events that record the answers which runs took.
    """

    def __init__(self, events: list[Event], runs: list[Run]) -> None:
        self.events, self.runs = events, runs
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
    return None if event.run_id or _is_an_answer(event) else event.value


def _is_an_answer(event: Event) -> bool:
    return event.path.startswith(f"{event.namespace}/$runs/")


async def read_stored(url: str) -> Stored:
    if url.startswith("sqlite:"):
        with closing(sqlite3.connect(url.removeprefix("sqlite:///"), timeout=30)) as database:
            events, runs = (database.execute(sql).fetchall() for sql in (_EVENTS, _RUNS))
    else:
        connection = await asyncpg.connect(url.replace("pgbouncer=true&", ""), statement_cache_size=0)
        events, runs = [[tuple(row) for row in await connection.fetch(sql)] for sql in (_EVENTS, _RUNS)]
        await connection.close()
    return Stored(
        [Event(*row[:5], json.loads(row[5]), row[6] and json.loads(row[6])["runId"], *row[7:]) for row in events],
        [Run(*row) for row in runs],
    )
