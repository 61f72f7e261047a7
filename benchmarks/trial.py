"""One measurement, in a process of its own, so that no contender inherits another's heap or threads."""

import asyncio
import json
import os
import statistics
import subprocess
import sys
from collections.abc import Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import uvloop

from benchmarks.load import Figures

ROUNDS = 3
ROUNDS_IF_CLOSE = 9
"""For contenders that differ by less than one round differs from the next."""


class Contender(NamedTuple):
    """`function` is `module:name` under `benchmarks`: a coroutine function of a database URL and the options."""

    function: str
    options: Mapping[str, Any] = {}
    source: Path | None = None
    """A folder with the code of another commit, to measure in place of this one's."""

    def command(self, url: str) -> list[str]:
        return [sys.executable, "-P", "-m", "benchmarks.trial", self.function, url, json.dumps(self.options)]

    def run(self, url: str) -> Figures:
        folders = [*([self.source, self.source / "workers"] if self.source else []), Path(__file__).parents[1]]
        env = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, folders))}
        printed = subprocess.check_output(self.command(url), env=env, text=True, timeout=1800)
        return dict(json.loads(printed.splitlines()[-1]))


def interleaved(
    server: Any, contenders: Mapping[str, Contender], templates: Mapping[str, str] | None = None, count: int = ROUNDS
) -> dict[str, Figures]:
    """Each in turn on a new database, `count` times over. Gives the median of each figure.

    `templates` has, by a contender's name, the URL of a database of which its new ones are copies.
    """
    rounds: dict[str, list[Figures]] = {name: [] for name in contenders}
    for _ in range(count):
        for name, contender in contenders.items():
            url = server.new_database((templates or {}).get(name))
            rounds[name].append(contender.run(url))
            server.drop_database(url)
            note(name, rounds[name][-1])
    return {name: medians(figures) for name, figures in rounds.items()}


def medians(rounds: Sequence[Figures]) -> Figures:
    return {figure: statistics.median(one[figure] for one in rounds) for figure in rounds[0]}


def note(name: str, figures: Figures) -> None:
    print(f"  {name}:", ", ".join(f"{figure} {value:,.2f}" for figure, value in figures.items()), file=sys.stderr)


if __name__ == "__main__":
    module, _, name = sys.argv[1].partition(":")
    function = getattr(import_module(f"benchmarks.{module}"), name)
    with asyncio.Runner(loop_factory=uvloop.new_event_loop) as runner:
        print(json.dumps(runner.run(function(sys.argv[2], **json.loads(sys.argv[3])))), flush=True)
