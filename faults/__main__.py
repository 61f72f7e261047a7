"""`python -m faults`. With no option it makes the full run, on PostgreSQL and then on SQLite."""

import asyncio
import shutil
import tempfile
import time
from collections import Counter
from pathlib import Path

import click

from faults.checker.crashes import healthy_runs_that_crashed
from faults.checker.derived import passes_of
from faults.checker.early_ends import is_cancelled_by_a_fact, is_debounced
from faults.checker.limits import CONCURRENCY, full_windows, holders_at_each_grant, starts_by_seller
from faults.checker.stored import Stored
from faults.process import REMOVALS
from faults.trial import Plan, Result, run

FULL = {"postgres": (220, 150_000, 3), "sqlite": (50, 30_000, 2)}
"""The faults, operations and poison runs of the full run."""


@click.command()
@click.option("--database", help="sqlite, postgres, or the URL of an empty database of your own, on loopback.")
@click.option("--faults", type=int)
@click.option("--operations", type=int)
@click.option("--poison-runs", type=click.IntRange(0), help="How many runs kill their workers.")
@click.option("--seed", default=1, show_default=True)
@click.option("--only", multiple=True, metavar="FAULT", help="Such as kill_api. It may be repeated.")
@click.option("--without", type=click.Choice(list(REMOVALS)), help="Take a safeguard out, to see the checker fail.")
def main(
    database: str | None,
    faults: int | None,
    operations: int | None,
    poison_runs: int | None,
    seed: int,
    only: list[str],
    without: str | None,
) -> None:
    for name in [database] if database else FULL:
        most_faults, most_operations, most_poison = FULL.get(name, (27, 5000, 1))
        poison = most_poison if poison_runs is None else poison_runs
        plan = Plan(name, faults or most_faults, operations or most_operations, seed, only, without, poison)
        folder, began = Path(tempfile.mkdtemp(prefix="statelayer-faults-")), time.monotonic()
        result = asyncio.run(run(plan, folder))
        click.echo(f"{name if name in FULL else 'Your database'}, seed {seed}, {time.monotonic() - began:.0f} s")
        _report(result)
        if result.violations:
            raise click.ClickException(f"The processes' logs are in {folder}.")
        shutil.rmtree(folder)


def _report(result: Result) -> None:
    runs, history = result.stored.runs, result.history
    left_open = [it for it in history.transactions if it.open_seconds and it.code != "not_sent"]
    for noun, counts in [
        ("faults", result.faults),
        ("operations", result.outcomes),
        ("answers sent", Counter(code for answer in history.answers for code in answer.codes)),
        ("transactions", Counter(it.outcome for it in history.transactions if it.code != "not_sent")),
        ("replies to transactions", Counter(it.code for it in history.transactions if it.code != "not_sent")),
        ("transactions left open", Counter(it.outcome for it in left_open)),
        ("events followed", Counter({name: len(seen) for name, seen in history.followed.items()})),
        ("runs", Counter(it.status for it in runs)),
        ("violations", Counter(violation.partition(":")[0] for violation in result.violations)),
    ]:
        click.echo(f"  {counts.total():,} {noun}  " + ", ".join(f"{name} {n:,}" for name, n in sorted(counts.items())))
    again = sum(it.attempt > 1 for it in runs)
    click.echo(
        f"  {len(result.stored.events):,} events; {again:,} runs tried again; drained in {result.drained_in:.1f} s"
    )
    poison, crashed = sum(it.subscription_id == "poison" for it in runs), healthy_runs_that_crashed(result.stored)
    click.echo(
        f"  {len(history.questions):,} questions; {poison} poison runs killed {history.poisoned_workers} workers; "
        f"{len(crashed)} healthy runs crashed"
    )
    rewards = {it.id for it in runs if it.subscription_id == "reward"}
    credits = sum(it.run_id in rewards and "/deposits/" in it.path for it in result.stored.events)
    click.echo(
        f"  {credits:,} run transactions in {len(rewards):,} runs, of which "
        f"{sum(it.id in rewards and it.attempt > 1 for it in runs):,} lost a lease; "
        f"{len(history.samples):,} samples of the balances"
    )
    passes = passes_of(result.stored)
    click.echo(
        f"  {len(result.stored.feed):,} positions; {sum(map(len, passes)):,} events projected in {len(passes)} passes, "
        f"{len(passes[-1]):,} in the last; {len(history.indexed.facts):,} facts read through the index; "
        f"{len(history.seals):,} seals"
    )
    _report_flow(result.stored)
    for violation in result.violations[:20]:
        click.echo(f"  {violation}")


def _report_flow(stored: Stored) -> None:
    holders = [len(runs) for _, runs in holders_at_each_grant(stored)]
    starts = [start for of_seller in starts_by_seller(stored).values() for start in of_seller]
    click.echo(
        f"  {len(holders):,} leases under a concurrency limit, of which {holders.count(CONCURRENCY):,} took a key's "
        f"last place; {len(starts):,} starts under a rate limit, of which {full_windows(stored):,} filled a window "
        f"and {sum(it.attempt > 1 for it in starts):,} were later attempts"
    )
    saves, bids = ([it for it in stored.runs if it.subscription_id == id] for id in ("render", "remind"))
    click.echo(
        f"  {len(saves):,} saves of drafts, of which {sum(map(is_debounced, saves)):,} were debounced; "
        f"{len(bids):,} bids, of which {sum(map(is_cancelled_by_a_fact, bids)):,} had their runs cancelled"
    )


main()
