"""A run that kills its workers fails as `crashed`, and takes no other run with it."""

import json
from collections.abc import Iterator

from faults.checker.history import History
from faults.checker.stored import Run, Stored

LOSSES = 5


def has_crashed(run: Run) -> bool:
    return run.status == "failed" and json.loads(run.error or "{}").get("code") == "crashed"


def each_poison_run_crashed(history: History, stored: Stored) -> Iterator[str]:
    poison = [run for run in stored.runs if run.subscription_id == "poison"]
    for run in poison:
        if not has_crashed(run) or run.attempt != LOSSES:
            yield f"poison: {run} should have failed as crashed in attempt {LOSSES}"
    if history.poisoned_workers > LOSSES * len(poison):
        yield f"poison: {len(poison)} runs killed {history.poisoned_workers} workers"


def no_healthy_run_crashed(history: History, stored: Stored) -> Iterator[str]:
    """Injected faults may take five leases in a row from any run, which then rightly fails. Nothing else may.

    No fault is injected while a poison run lives, so a run that fails in that time has no such excuse.
    """
    for run in healthy_runs_that_crashed(stored):
        if run.id in history.failed_beside_poison:
            yield f"crashed: {run} was taken down by a poison run"
        elif run.attempt < LOSSES or not history.injected_faults:
            yield f"crashed: {run} cannot have lost {LOSSES} workers to injected faults"


def healthy_runs_that_crashed(stored: Stored) -> list[Run]:
    return [run for run in stored.runs if has_crashed(run) and run.subscription_id != "poison"]
