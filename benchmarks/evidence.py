"""What seals cost writers, how proofs and redactions grow with the log, and what archiving takes and leaves."""

import asyncio
import json
import statistics
import tempfile
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AsyncExitStack
from pathlib import Path

import statelayer
from benchmarks.filling import FACTS_IN_A_TASK
from benchmarks.growth import TASKS, filled
from benchmarks.large_log import timed_command
from benchmarks.report import Ratio, show_ratios
from benchmarks.sealing import new_signer_key
from benchmarks.trial import ROUNDS_IF_CLOSE, Contender, interleaved
from tests.release.previous import unpack
from tests.rig.postgres import Server, in_own_loop, run_sql

BEFORE_THE_TREE = "51d44fd"
"""The last commit whose workers kept no tree."""
CALLERS = {"one caller": 1, "64 callers": 64}
TURNS, ARCHIVED_EVENTS, ARCHIVED_BYTES, ARCHIVING_MB = 90, 20_000, 150, 200

Operation = Callable[[statelayer.State, str], Awaitable[object]]


def _writes(server: Server, who: str, key: str, source: Path) -> list[Ratio]:
    options, work = {"callers": CALLERS[who]}, f"writes beside a worker that seals, {who}"
    peers = {
        "a worker with no key": Contender("sealing:writes", options),
        "a worker from before the tree": Contender("sealing:writes", options, source),
    }
    found = interleaved(
        server, {work: Contender("sealing:writes", {**options, "key": key}), **peers}, count=ROUNDS_IF_CLOSE
    )
    return [Ratio(work, peer, found[work]["rate"], found[peer]["rate"], "/s", 0.95) for peer in peers]


async def _median_ms(
    states: Sequence[statelayer.State], tasks: Sequence[Sequence[str]], work: Operation
) -> list[float]:
    """The small log and the large one take turns."""
    times: list[list[float]] = [[] for _ in states]
    for turn in zip(*tasks, strict=True):
        for state, argument, seconds in zip(states, turn, times, strict=True):
            began = time.perf_counter()
            await work(state, argument)
            seconds.append(time.perf_counter() - began)
    return [statistics.median(seconds) * 1000 for seconds in times]


async def _proofs_and_redactions(urls: Sequence[str], key: str) -> list[Ratio]:
    """The facts are deliveries that were accepted and settled, spread evenly over the log."""
    (few, many), ratios = TASKS.sizes, []
    async with AsyncExitStack() as stack:
        states = [await stack.enter_async_context(statelayer.connect(url, seal_key=key)) for url in urls]
        events = []
        for state in states:
            await state.sign_seal()
            causes = [await state.event(run.event_id) for run in await state.runs(subscription_id="accept")]
            events.append(causes[:: len(causes) // TURNS][:TURNS])
        ids, paths = ([[getattr(it, field) for it in some] for some in events] for field in ("id", "path"))
        for work, arguments, operation in [
            ("a proof", ids, lambda state, id: state.prove(id)),
            ("redacting one value", paths, lambda state, path: state.redact(path, reason="asked for")),
        ]:
            small, large = await _median_ms(states, arguments, operation)
            ratios.append(Ratio(f"{work}, {many:,} events", f"{few:,}", large, small, " ms", 1.5, at_most=True))
        proofs = await asyncio.gather(*(state.prove(some[0]) for state, some in zip(states, ids, strict=True)))
    small, large = (len(json.dumps(proof.proof)) for proof in proofs)
    # The logarithms of the two sizes are 17 and 20.
    return [*ratios, Ratio(f"the hashes in a proof, {many:,} events", f"{few:,}", large, small, " bytes", 1.2, True)]


def _archiving(url: str) -> list[Ratio]:
    many = TASKS.sizes[1]
    with tempfile.TemporaryDirectory() as folder:
        found = timed_command("archive", "/tasks/*", "--idle", "1s", "--to", folder, "--url", url)
    assert run_sql(url, "SELECT count(*) FROM state_events WHERE namespace LIKE '/tasks/%'") == [(0,)]
    work = f"peak memory of archiving {many:,} events in {many // FACTS_IN_A_TASK:,} namespaces"
    return [Ratio(f"{work} ({found['seconds']:.0f} s)", "the limit", found["peak_mb"], ARCHIVING_MB, " MB", 1, True)]


def _left_behind(server: Server) -> list[Ratio]:
    contenders = {
        f"left by an archived event on {name}, written by {who}": Contender(
            "sealing:left_by_archive", {"count": ARCHIVED_EVENTS, "callers": callers, "on_sqlite": name == "SQLite"}
        )
        for name in ("PostgreSQL", "SQLite")
        for who, callers in CALLERS.items()
    }
    found = interleaved(server, contenders, count=1)
    return [Ratio(work, "the limit", it["bytes"], ARCHIVED_BYTES, " bytes", 1, True) for work, it in found.items()]


def measure(server: Server) -> list[Ratio]:
    key = new_signer_key()
    with tempfile.TemporaryDirectory() as folder:
        source = unpack(Path(folder), BEFORE_THE_TREE)
        ratios = [ratio for who in CALLERS for ratio in _writes(server, who, key, source)]
    ratios += _left_behind(server)
    with filled(server, TASKS) as databases:
        ratios += in_own_loop(_proofs_and_redactions([it.url for it in databases], key))
        ratios += _archiving(databases[1].url)
    show_ratios(ratios)
    return ratios
