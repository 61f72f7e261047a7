"""Reads facts for a run, in a way that can be replayed.

The run's record stores only the path and version of what was read, and not the value. A replay fetches those same
versions from the log, so it sees what the first execution saw even if the facts have changed since.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from statelayer.errors import BusinessError, limit_exceeded
from statelayer.model.events import StoredEvent, is_fact
from statelayer.model.paths import quoted
from statelayer.model.patterns import Pattern
from statelayer.model.values import dumps
from statelayer.runtime.journal import Journal, ReplayPoint, recorded_value
from statelayer.store import log, view

Found = StoredEvent | list[StoredEvent] | None


async def read(journal: Journal, point: ReplayPoint | None, targets: Mapping[str, str | Pattern]) -> dict[str, Found]:
    """Returns, for each name in `targets`, the fact at its path or the list of facts that match its pattern.

    If `point` already has an entry, the recorded versions are returned. If `point` is None, no entry is made.
    """
    if point is not None and point.entry is not None:
        return await replay(journal, recorded_value(point.entry))
    found: dict[str, Found] = {}
    versions: dict[str, Any] = {}
    for name, target in targets.items():
        if isinstance(target, str):
            event = await latest(journal, target)
            found[name] = event if is_fact(event) else None
            versions[name] = reference_to(event) if event else {"path": target, "version": 0}
        else:
            found[name] = facts = await _matching(journal, target)
            versions[name] = [reference_to(fact) for fact in facts]
    journal.note_reads(_keys(versions))
    if point is not None:
        journal.hold_entry(point, "done", dumps(versions))
    return found


def reference_to(event: StoredEvent) -> dict[str, Any]:
    """Returns what is recorded for an event that was read: its path, its version, and if it was already redacted."""
    return {"path": event.path, "version": event.version, **({"redacted": True} if event.redacted else {})}


async def replay(journal: Journal, versions: dict[str, Any]) -> dict[str, Found]:
    """Fetches the recorded versions from the log. The run fails if a value that it saw has since been redacted."""
    events = await journal.with_retries(lambda: log.versions(journal.engine.database, _keys(versions)))

    def fact(read: dict[str, Any]) -> StoredEvent | None:
        event = events.get((read["path"], read["version"]))
        if event is not None and is_fact(event) and event.redacted and "redacted" not in read:
            raise BusinessError(
                "redacted", f"What the run read at {quoted(event.path)} was redacted, so it cannot go on."
            )
        return event if is_fact(event) else None

    return {
        name: [event for it in read if (event := fact(it))] if isinstance(read, list) else fact(read)
        for name, read in versions.items()
    }


async def latest(journal: Journal, path: str) -> StoredEvent | None:
    """Returns the path's latest event, which may be a delete, without recording the read."""
    return await journal.with_retries(lambda: journal.engine.reads.latest(path))


async def _matching(journal: Journal, pattern: Pattern) -> list[StoredEvent]:
    limit = journal.engine.settings.max_pattern_reads
    facts = await journal.with_retries(lambda: view.facts_matching(journal.engine.database, pattern, limit + 1))
    if len(facts) > limit:
        raise limit_exceeded(f"The number of facts that match {quoted(pattern.text)}", "max_pattern_reads", limit)
    return facts


def _keys(versions: dict[str, Any]) -> Sequence[tuple[str, int]]:
    """Flattens recorded reads into (path, version) pairs."""
    reads = [it for read in versions.values() for it in (read if isinstance(read, list) else [read])]
    return [(it["path"], it["version"]) for it in reads]
