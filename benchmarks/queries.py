"""What an index costs writers, and queries and a rebuild over many facts."""

import asyncio
import statistics
import time
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

import asyncpg

import statelayer
from benchmarks.growth import Pair, compare, filled
from benchmarks.load import Figures
from benchmarks.report import Ratio, show_ratios
from benchmarks.trial import ROUNDS_IF_CLOSE, Contender, interleaved, note
from tests.rig.postgres import Server

PATTERN, STATUS, CENTS = "/tasks/*/escrow", "$event.value.status", "$event.value.cents"
INDEX = {"pattern": PATTERN, "fields": [STATUS, CENTS]}
GROUPED_SUM = """
    SELECT value::jsonb ->> 'status', count(*), sum((value::jsonb ->> 'cents')::bigint)
    FROM state_current WHERE path LIKE '/tasks/%/escrow' GROUP BY 1 ORDER BY 1"""
REBUILD_MB, TURNS = 200, 7


def _top_50(state: statelayer.State, *_: int) -> Awaitable[Any]:
    return state.facts(PATTERN, where=f"{STATUS} eq held", order_by=CENTS, order="desc", limit=50)


ESCROWS = Pair("facts", "escrows", (100_000, 1_000_000), {"an indexed top 50": _top_50})


def _writes(server: Server) -> Ratio:
    work, peer = "writes under an index of two fields, 64 callers", "writes under none"
    index = {"pattern": "/tasks/*/deliveries/*", "fields": ["$event.value.seller", "$event.value.order"]}
    options = {work: {"callers": 64, "indexes": {"by-seller": index}}, peer: {"callers": 64}}
    contenders = {name: Contender("writes:library", it) for name, it in options.items()}
    found = interleaved(server, contenders, count=ROUNDS_IF_CLOSE)
    return Ratio(work, peer, found[work]["rate"], found[peer]["rate"], "/s", 0.8)


async def _median_ms(operations: Mapping[str, Callable[[], Awaitable[Any]]]) -> Figures:
    times: dict[str, list[float]] = {name: [] for name in operations}
    for _ in range(TURNS):
        for name, operation in operations.items():
            began = time.perf_counter()
            await operation()
            times[name].append(time.perf_counter() - began)
    return {name: statistics.median(seconds) * 1000 for name, seconds in times.items()}


async def grouped_sum(url: str) -> Figures:
    connection = await asyncpg.connect(url)
    async with statelayer.connect(url) as state:

        def ours() -> Awaitable[Any]:
            return state.aggregate(PATTERN, group_by=STATUS, sum=CENTS)

        assert [(it.group, it.count, it.sum) for it in await ours()] == [
            *map(tuple, await connection.fetch(GROUPED_SUM))
        ]
        found = await _median_ms({"ours": ours, "sql": lambda: connection.fetch(GROUPED_SUM)})
    await connection.close()
    return found


async def build(url: str) -> Figures:
    async with statelayer.connect(url) as state:
        began = time.perf_counter()
        await state.define("indexes", "by-status", INDEX)
        while (await state.query_plan(PATTERN, group_by=STATUS)).index is None:
            await asyncio.sleep(0.1)
    return {"seconds": time.perf_counter() - began}


def _run(function: str, url: str) -> Figures:
    note(function, figures := Contender(function).run(url))
    return figures


def _grouped_sum(url: str, how: str) -> Ratio:
    found = _run("queries:grouped_sum", url)
    work = f"a grouped sum over {ESCROWS.sizes[0]:,} facts, {how}"
    return Ratio(work, "plain SQL on `state_current`", found["ours"], found["sql"], " ms", 2, at_most=True)


def measure(server: Server) -> list[Ratio]:
    ratios, (few, many) = [_writes(server)], ESCROWS.sizes
    with filled(server, ESCROWS) as databases:
        small, large = (database.url for database in databases)
        ratios.append(_grouped_sum(small, "with no index"))
        built = [_run("queries:build", url)["seconds"] for url in (large, small)]
        ratios.append(_grouped_sum(small, "with an index"))
        ratios += [ratio._replace(target=1.5) for ratio in compare(ESCROWS, databases)]
        peak = _run("following:rebuild", large)["peak_mb"]
    ratios += [
        Ratio(f"building an index, {many:,} facts", f"{few:,}", built[0], built[1], " s"),
        Ratio(f"peak memory of a projection's rebuild, {many:,} events", "the limit", peak, REBUILD_MB, " MB", 1, True),
    ]
    show_ratios(ratios)
    return ratios
