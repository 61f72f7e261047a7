"""The same loads on this code and on the last release, to show what an upgrade costs or gains."""

import tempfile
from pathlib import Path

from benchmarks.report import Ratio, show_ratios
from benchmarks.speed import CONTENDERS
from benchmarks.trial import interleaved
from tests.release.previous import unpack
from tests.rig.postgres import Server

LOADS = ("warm writes, one caller", "warm writes, 64 callers", "chains, 128 callers", "graph steps, 32 threads")
RELEASED = "the last release"


def _against_release(server: Server, work: str, source: Path) -> Ratio:
    found = interleaved(server, {work: CONTENDERS[work], RELEASED: CONTENDERS[work]._replace(source=source)})
    return Ratio(work, RELEASED, found[work]["rate"], found[RELEASED]["rate"], "/s")


def measure(server: Server) -> list[Ratio]:
    with tempfile.TemporaryDirectory() as folder:
        source = unpack(Path(folder))
        ratios = [_against_release(server, work, source) for work in LOADS]
    show_ratios(ratios)
    return ratios
