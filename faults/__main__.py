"""`python -m faults`. With no option it makes the full run, on PostgreSQL and then on SQLite."""

import asyncio
import shutil
import tempfile
import time
from collections import Counter
from pathlib import Path

import click

from faults.process import REMOVALS
from faults.trial import Plan, Result, run

FULL = {"postgres": (220, 150_000), "sqlite": (50, 30_000)}


@click.command()
@click.option("--database", help="sqlite, postgres, or the URL of an empty database of your own, on loopback.")
@click.option("--faults", type=int)
@click.option("--operations", type=int)
@click.option("--seed", default=1, show_default=True)
@click.option("--only", multiple=True, metavar="FAULT", help="Such as kill_api. It may be repeated.")
@click.option("--without", type=click.Choice(list(REMOVALS)), help="Take a safeguard out, to see the checker fail.")
def main(
    database: str | None, faults: int | None, operations: int | None, seed: int, only: list[str], without: str | None
) -> None:
    for name in [database] if database else FULL:
        most_faults, most_operations = FULL.get(name, (27, 5000))
        plan = Plan(name, faults or most_faults, operations or most_operations, seed, only, without)
        folder, began = Path(tempfile.mkdtemp(prefix="statelayer-faults-")), time.monotonic()
        result = asyncio.run(run(plan, folder))
        click.echo(f"{name if name in FULL else 'Your database'}, seed {seed}, {time.monotonic() - began:.0f} s")
        _report(result)
        if result.violations:
            raise click.ClickException(f"The processes' logs are in {folder}.")
        shutil.rmtree(folder)


def _report(result: Result) -> None:
    runs = result.stored.runs
    for noun, counts in [
        ("faults", result.faults),
        ("operations", result.outcomes),
        ("runs", Counter(it.status for it in runs)),
        ("violations", Counter(violation.partition(":")[0] for violation in result.violations)),
    ]:
        click.echo(f"  {counts.total():,} {noun}  " + ", ".join(f"{name} {n:,}" for name, n in sorted(counts.items())))
    again = sum(it.attempt > 1 for it in runs)
    click.echo(
        f"  {len(result.stored.events):,} events; {again:,} runs lost a lease; drained in {result.drained_in:.1f} s"
    )
    for violation in result.violations[:20]:
        click.echo(f"  {violation}")


main()
