"""A run's reads. What is recorded is which versions were read; a replay fetches those again from the log."""

from collections.abc import Mapping, Sequence
from typing import Any

from statelayer.errors import BusinessError, limit_passed
from statelayer.model.events import StoredEvent, is_fact
from statelayer.model.paths import quoted
from statelayer.model.patterns import Pattern
from statelayer.model.values import dumps
from statelayer.runtime.journal import Journal, Place, recorded_value
from statelayer.store import log, view

Found = StoredEvent | list[StoredEvent] | None


async def read(journal: Journal, place: Place | None, targets: Mapping[str, str | Pattern]) -> dict[str, Found]:
    """For each name, the fact at a path or the facts that match a pattern. With no place, nothing is recorded."""
    if place is not None and place.begun is not None:
        return await replay(journal, recorded_value(place.begun))
    found: dict[str, Found] = {}
    versions: dict[str, Any] = {}
    for name, target in targets.items():
        if isinstance(target, str):
            event = await latest(journal, target)
            found[name] = event if is_fact(event) else None
            versions[name] = pointer(event) if event else {"path": target, "version": 0}
        else:
            found[name] = facts = await _matching(journal, target)
            versions[name] = [pointer(fact) for fact in facts]
    journal.note_reads(_keys(versions))
    if place is not None:
        journal.hold_entry(place, "done", dumps(versions))
    return found


def pointer(event: StoredEvent) -> dict[str, Any]:
    return {"path": event.path, "version": event.version, **({"redacted": True} if event.redacted else {})}


async def replay(journal: Journal, versions: dict[str, Any]) -> dict[str, Found]:
    events = await journal.patiently(lambda: log.versions(journal.engine.database, _keys(versions)))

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
    return await journal.patiently(lambda: journal.engine.reads.latest(path))


async def _matching(journal: Journal, pattern: Pattern) -> list[StoredEvent]:
    limit = journal.engine.settings.max_pattern_reads
    facts = await journal.patiently(lambda: view.facts_matching(journal.engine.database, pattern, limit + 1))
    if len(facts) > limit:
        raise limit_passed(f"The number of facts that match {quoted(pattern.text)}", "max_pattern_reads", limit)
    return facts


def _keys(versions: dict[str, Any]) -> Sequence[tuple[str, int]]:
    reads = [it for read in versions.values() for it in (read if isinstance(read, list) else [read])]
    return [(it["path"], it["version"]) for it in reads]
