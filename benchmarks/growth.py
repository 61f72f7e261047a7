"""The same operations on a small database and a large one, taking turns in one process."""

import asyncio
import random
import statistics
import time
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import AsyncExitStack, contextmanager
from typing import Any, NamedTuple

import statelayer
from benchmarks import chains
from benchmarks.filling import BATCH, FACTS_IN_A_TASK
from benchmarks.load import Figures, value
from benchmarks.report import Ratio, show_ratios
from benchmarks.trial import Contender, note
from statelayer_workers import Worker
from tests.rig.postgres import Server, run_sql

TURNS = 400
Operation = Callable[[statelayer.State, int, int], Awaitable[Any]]
"""Given the database, its size and the number of the turn."""


class Pair(NamedTuple):
    """`fill` names a function of `filling`."""

    what: str
    fill: str
    sizes: tuple[int, int]
    operations: Mapping[str, Operation]


class Filled(NamedTuple):
    url: str
    peak_mb: float


def _note(events: int) -> str:
    number = random.randrange(events // FACTS_IN_A_TASK) * FACTS_IN_A_TASK
    return f"/tasks/T{number // FACTS_IN_A_TASK}/notes/{number}"


async def _claim_and_complete(state: statelayer.State, *_: int) -> None:
    [claim] = await state.claim("far")
    await state.complete(claim.run.id, claim.token)


_CHAIN = {"a fresh chain": lambda state, _, n: chains.one_chain(state, f"new{n}")}
TASKS = Pair(
    "events",
    "tasks",
    (100_000, 1_000_000),
    {
        "a write": lambda state, _, n: state.write(f"/tasks/new{n}/notes/{n}", value(n)),
        "a read": lambda state, size, _: state.read(_note(size)),
        "a page of facts": lambda state, *_: state.facts("/tasks/*/notes/*", limit=100),
        "a task's trace": lambda state, size, _: state.trace_causation(f"Tc{random.randrange(size // BATCH)}"),
    },
)
PARKED = Pair("parked runs", "parked", (0, 100_000), _CHAIN)
OTHERS = [
    Pair(
        "versions of the path",
        "versions",
        (1000, 100_000),
        {
            "a write": lambda state, _, n: state.write("/tasks/T/progress", value(n)),
            "a read": lambda state, *_: state.read("/tasks/T/progress"),
            "a page of history": lambda state, *_: state.history("/tasks/T/progress", limit=100),
        },
    ),
    Pair(
        "paths in the namespace",
        "paths",
        (1000, 100_000),
        {
            "a write": lambda state, _, n: state.write(f"/tasks/T/more/{n}", value(n)),
            "a read": lambda state, size, _: state.read(f"/tasks/T/notes/{random.randrange(size)}"),
            "a page of facts": lambda state, *_: state.facts("/tasks/T/notes/*", limit=100),
            "a page of the trace": lambda state, *_: state.trace_causation("T", limit=100),
        },
    ),
    Pair("runs in the backlog", "backlog", (1000, 100_000), {"a claim and its completion": _claim_and_complete}),
    Pair("finished runs", "finished", (0, 1_000_000), _CHAIN),
]


@contextmanager
def filled(server: Server, pair: Pair) -> Iterator[list[Filled]]:
    """A checkpoint follows, so that the filling's own writes are not on their way to the disk during the turns."""
    made = []
    for size in pair.sizes:
        url = server.new_database()
        figures = Contender(f"filling:{pair.fill}", {"count": size}).run(url)
        note(f"filled with {size:,} {pair.what}", figures)
        made.append(Filled(url, figures["peak_mb"]))
    run_sql(server.url, "CHECKPOINT")
    yield made
    for database in made:
        server.drop_database(database.url)


def compare(pair: Pair, databases: list[Filled]) -> list[Ratio]:
    small, large = asyncio.run(_take_turns(pair, [database.url for database in databases]))
    ratios = [
        Ratio(
            f"{name}, {pair.sizes[1]:,} {pair.what}", f"{pair.sizes[0]:,}", large[name], small[name], " ms", 1.2, True
        )
        for name in pair.operations
    ]
    note(pair.what, {ratio.work: ratio.ratio for ratio in ratios})
    return ratios


async def _take_turns(pair: Pair, urls: list[str]) -> list[Figures]:
    random.seed(0)
    async with AsyncExitStack() as stack:
        states = [await stack.enter_async_context(statelayer.connect(url)) for url in urls]
        for state in states if pair.operations is _CHAIN else ():
            await stack.enter_async_context(Worker(state, chains.app))
        times: list[dict[str, list[float]]] = [{name: [] for name in pair.operations} for _ in urls]
        for name, operation in pair.operations.items():
            for turn in range(TURNS):
                for side in random.sample(range(2), 2):
                    began = time.perf_counter()
                    await operation(states[side], pair.sizes[side], turn)
                    times[side][name].append(time.perf_counter() - began)
    return [{name: statistics.median(seconds) * 1000 for name, seconds in side.items()} for side in times]


def measure(server: Server) -> list[Ratio]:
    ratios = []
    for pair in OTHERS:
        with filled(server, pair) as databases:
            ratios += compare(pair, databases)
    show_ratios(ratios)
    return ratios
