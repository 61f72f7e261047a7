"""`python -m benchmarks [SECTION ...]` prints its tables as Markdown, and its progress on standard error."""

from importlib import import_module

import click

from benchmarks.plot import plot
from tests.rig.postgres import Cluster, find_programs

SECTIONS = (
    *("speed", "large_log", "growth", "at_rest", "runs", "flow", "transactions", "feed", "queries", "evidence"),
    *("conversations", "graphs", "streams", "retrieval", "identity", "last_release"),
)


@click.command()
@click.argument("sections", nargs=-1, type=click.Choice(SECTIONS))
@click.option("--plot", "file", metavar="FILE", help="Draw the ratios of rates as a PNG.")
def main(sections: tuple[str, ...], file: str | None) -> None:
    if not find_programs():
        raise click.ClickException("The benchmark starts a PostgreSQL of its own. Install PostgreSQL 15 or later.")
    ratios = []
    for section in sections or SECTIONS:
        print(f"## {section}\n", flush=True)
        with Cluster(durable=True) as server:
            ratios += import_module(f"benchmarks.{section}").measure(server)
    if file:
        plot(ratios, file)
    print(f"{sum(not ratio.is_met for ratio in ratios)} of {len(ratios)} targets missed.")


main()
