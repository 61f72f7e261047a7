"""Guards: what a write needs of other facts, as they stand just before it commits."""

from collections.abc import Sequence

from statelayer.errors import GuardFailed
from statelayer.model.decisions.change_set import ChangeSet
from statelayer.model.decisions.snapshot import WrittenSince
from statelayer.model.events import is_fact
from statelayer.model.paths import quoted
from statelayer.model.writes import FactGuard, Guard, QuietGuard


def check_guards(ledger: ChangeSet, guards: Sequence[Guard]) -> None:
    failures = [
        _fact_failure(ledger, guard) if isinstance(guard, FactGuard) else _quiet_failure(ledger, guard)
        for guard in guards
    ]
    for failure in failures:
        if failure:
            raise failure


def _fact_failure(ledger: ChangeSet, guard: FactGuard) -> GuardFailed | None:
    event = ledger.latest(guard.namespace, guard.path)
    version = event.version if event else 0
    if guard.version is not None and guard.version != version:
        found = f"is at version {version}, not {guard.version}"
    elif guard.exists is not None and guard.exists != is_fact(event):
        found = "does not exist" if guard.exists else "exists"
    else:
        return None
    detail = f"A guard failed: {quoted(guard.path)} {found}. Read it and decide again."
    return GuardFailed(detail, path=guard.path, actualVersion=version)


def _quiet_failure(ledger: ChangeSet, guard: QuietGuard) -> GuardFailed | None:
    namespace, pattern, since = guard
    stored = since < ledger.space(namespace).head.seq and ledger.ask(WrittenSince(namespace, pattern, since))
    in_this_group = (event for event in ledger.events if event.namespace == namespace and event.seq > since)
    if not stored and not any(pattern.matches(event.path) for event in in_this_group):
        return None
    detail = f"A guard failed: {quoted(pattern.text)} was written after seq {since}. Read it and decide again."
    return GuardFailed(detail, pattern=pattern.text)
