"""Guards are conditions on other facts that a write carries. They must hold at the moment that it commits."""

from collections.abc import Sequence

from statelayer.errors import GuardFailed
from statelayer.model.decisions.change_set import ChangeSet
from statelayer.model.decisions.lookups import LatestEvent, Lookup, WrittenSince
from statelayer.model.events import StoredEvent, is_fact
from statelayer.model.paths import quoted
from statelayer.model.patterns import Pattern
from statelayer.model.writes import FactGuard, Guard, PatternGuard


def check_guards(change_set: ChangeSet, guards: Sequence[Guard]) -> None:
    """Raises the first failure, but looks at every guard so that one read fetches all that was unknown."""
    failures = [
        _fact_failure(change_set, guard) if isinstance(guard, FactGuard) else _pattern_failure(change_set, guard)
        for guard in guards
    ]
    for failure in failures:
        if failure:
            raise failure


def guard_lookup(guard: Guard) -> Lookup:
    if isinstance(guard, FactGuard):
        return LatestEvent(guard.namespace, guard.path)
    return WrittenSince(guard.namespace, guard.pattern, guard.since)


def _fact_failure(change_set: ChangeSet, guard: FactGuard) -> GuardFailed | None:
    event = change_set.latest(guard.namespace, guard.path)
    version = event.version if event else 0
    if guard.version is not None and guard.version != version:
        found = f"is at version {version}, not {guard.version}"
    elif guard.exists is not None and guard.exists != is_fact(event):
        found = "does not exist" if guard.exists else "exists"
    else:
        return None
    detail = f"A guard failed: {quoted(guard.path)} {found}. Read it and decide again."
    return GuardFailed(detail, path=guard.path, actualVersion=version)


def _pattern_failure(change_set: ChangeSet, guard: PatternGuard) -> GuardFailed | None:
    namespace, pattern, since = guard
    if not is_written_since(change_set, namespace, pattern, since):
        return None
    detail = f"A guard failed: {quoted(pattern.text)} was written after seq {since}. Read it and decide again."
    return GuardFailed(detail, pattern=pattern.text)


def is_written_since(change_set: ChangeSet, namespace: str, pattern: Pattern, seq: int) -> bool:
    """Returns true if an event after `seq`, stored or of this group, has a path that matches."""
    stored = seq < change_set.stored_head(namespace).seq and change_set.stored(WrittenSince(namespace, pattern, seq))
    in_this_group = (it for it in change_set.appended_rows(StoredEvent) if it.namespace == namespace and it.seq > seq)
    return bool(stored) or any(pattern.matches(event.path) for event in in_this_group)
