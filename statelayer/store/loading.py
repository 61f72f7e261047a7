"""Fills a snapshot with what a decision consulted: one round trip for each kind of thing."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from sqlalchemy import select

from statelayer.model.decisions.snapshot import (
    EventAt,
    FactsMatching,
    FrontOfLane,
    Question,
    Receipt,
    ReceiptOf,
    RunningOf,
    RunOf,
    Tally,
    WrittenSince,
)
from statelayer.model.runs import RunRecord
from statelayer.store import log, queues, runs, view
from statelayer.store.database import Reader
from statelayer.store.query import Query, same
from statelayer.store.schema import receipts, roots

_RECEIPT = Query(select(receipts).where(*same(receipts, "namespace", "actor", "key")))
_TALLY = Query(select(roots).where(*same(roots, "namespace", "root_id")))


async def tallies(reader: Reader, keys: set[tuple[str, str]]) -> dict[tuple[str, str], Tally]:
    rows = await reader.fetch_each(_TALLY, ["namespace", "root_id"], keys)
    return {(namespace, root): Tally(count, bool(reported)) for namespace, root, count, reported in rows}


async def answers(reader: Reader, questions: set[Question]) -> dict[Question, Any]:
    found: dict[Question, Any] = {}
    for kind, answer in _ANSWERS.items():
        if asked := [question for question in questions if type(question) is kind]:
            found.update(zip(asked, await answer(reader, asked), strict=True))
    return found


async def _receipts(reader: Reader, asked: Sequence[ReceiptOf]) -> list[Any]:
    keys = [(it.namespace, it.actor, it.key) for it in asked]
    rows = await reader.fetch_each(_RECEIPT, ["namespace", "actor", "key"], keys)
    found = {tuple(row[:3]): Receipt(*row[3:]) for row in rows}
    return [found.get(key) for key in keys]


async def _events(reader: Reader, asked: Sequence[EventAt]) -> list[Any]:
    keys = [(it.namespace, it.seq) for it in asked]
    return list(map((await log.at_seqs(reader, keys)).get, keys))


async def _runs(reader: Reader, asked: Sequence[RunOf]) -> list[Any]:
    found = await runs.by_keys(reader, [(it.namespace, it.id) for it in asked])
    return [found.get(it.id) for it in asked]


async def _lanes(reader: Reader, asked: Sequence[FrontOfLane]) -> list[Any]:
    lanes: dict[tuple[str, str | None], list[RunRecord]] = {}
    for run in await queues.fronts_of_lanes(reader, [(it.namespace, it.lane, it.count) for it in asked]):
        lanes.setdefault((run.namespace, run.lane), []).append(run)
    return [lanes.get((it.namespace, it.lane)) for it in asked]


async def _running(reader: Reader, asked: Sequence[RunningOf]) -> list[Any]:
    return [await queues.running(reader, it.subscription_id) for it in asked]


async def _facts(reader: Reader, asked: Sequence[FactsMatching]) -> list[Any]:
    return [await view.facts_matching(reader, it.pattern, it.limit) for it in asked]


async def _written(reader: Reader, asked: Sequence[WrittenSince]) -> list[Any]:
    return [await _was_written(reader, it) for it in asked]


async def _was_written(reader: Reader, question: WrittenSince) -> bool:
    after = question.seq
    while True:
        keys = await log.keys_of_namespace(reader, question.namespace, after, log.WINDOW)
        if any(question.pattern.matches(key.path) for key in keys):
            return True
        if len(keys) < log.WINDOW:
            return False
        after = keys[-1].seq


_ANSWERS: dict[type[Question], Callable[[Reader, Any], Awaitable[list[Any]]]] = {
    ReceiptOf: _receipts,
    EventAt: _events,
    RunOf: _runs,
    FrontOfLane: _lanes,
    RunningOf: _running,
    FactsMatching: _facts,
    WrittenSince: _written,
}
