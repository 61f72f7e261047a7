"""Waiting for a person, a fact or a time. Each wait records its deadline once, parks, and is settled on a replay."""

from collections.abc import Awaitable, Callable
from typing import Any

from statelayer.model.conditions import Condition, event_scope, uses_previous
from statelayer.model.decisions.progress import Park
from statelayer.model.events import StoredEvent, is_fact
from statelayer.model.fields import MISSING, Scope
from statelayer.model.numbers import parse_seconds
from statelayer.model.times import SECOND
from statelayer.model.values import dumps
from statelayer.runtime import reads
from statelayer.runtime.journal import Journal, Place, recorded_value
from statelayer.store import log

Accepts = Callable[[StoredEvent], Awaitable[bool]]


async def sleep(journal: Journal, place: Place, seconds: float) -> None:
    terms = _begin(journal, place, parse_seconds(seconds, "A sleep"))
    if place.outcome is not None:
        return
    if journal.engine.clock.now() < terms["until"]:
        await journal.leave(Park(terms["until"]))
    await _settle(journal, place, "done", None)


async def ask(journal: Journal, place: Place, prompt_json: str, timeout: float | None) -> Any:
    """The answer, or `MISSING` after the timeout."""
    terms = _begin(journal, place, timeout)
    if place.outcome is not None:
        return MISSING if place.outcome.status == "timed_out" else recorded_value(place.outcome)
    if not _has_passed(journal, terms["until"]):
        await journal.leave(Park(terms["until"], prompt_json, awaits=place.position + 1))
    await _settle(journal, place, "timed_out", None)
    return MISSING


async def wait_for(
    journal: Journal, place: Place, path: str, after_version: int, accepts: Accepts | None, timeout: float | None
) -> StoredEvent | None:
    """The fact that is there, or else the first that is written in time, even if another has replaced it since."""
    if place.outcome is not None:
        return await awaited_event(journal, place)
    latest = await reads.latest(journal, path)
    seen = latest.version if latest else 0
    # What stands there now counts, unless the run's own held writes are about to replace it.
    first = max(after_version, seen if journal.will_write(path) else seen - 1)
    terms = _begin(journal, place, timeout, after=first)
    if journal.will_write(path):
        await journal.commit()
    # The time is taken before the look, so that no event in time is missed between the two.
    has_passed = _has_passed(journal, terms["until"])
    found, seen = await journal.patiently(lambda: _look(journal, path, terms, accepts))
    if found is None and not has_passed:
        await journal.leave(Park(terms["until"], path=path, seen=seen))
    if found is not None:
        journal.note_reads([(path, found.version)])
    await _settle(journal, place, "done" if found else "timed_out", found and reads.pointer(found))
    return found


def accepting(journal: Journal, condition: Condition | None, scope: Scope) -> Accepts | None:
    """Tests a candidate as `$event`, with the one before it as `$previous`, beside the other roots of `scope`."""
    if condition is None:
        return None
    others = {root: value for root, value in scope.items() if root != "previous"}

    async def accepts(event: StoredEvent) -> bool:
        before = (event.path, event.version - 1)
        found = await log.versions(journal.engine.database, [before]) if uses_previous(condition) else {}
        return condition.holds({**others, **event_scope(event, found.get(before), others["params"])})

    return accepts


async def awaited_event(journal: Journal, place: Place) -> StoredEvent | None:
    if place.outcome is None or place.outcome.status == "timed_out":
        return None
    found = (await reads.replay(journal, {"": recorded_value(place.outcome)}))[""]
    return None if isinstance(found, list) else found


async def _look(
    journal: Journal, path: str, terms: dict[str, Any], accepts: Accepts | None
) -> tuple[StoredEvent | None, int]:
    database, seen = journal.engine.database, terms["after"]
    while keys := log.within_page_bytes(await log.keys_of_path(database, path, seen, 200)):
        for event in await log.load(database, keys):
            in_time = terms["until"] is None or event.at_micros <= terms["until"]
            if in_time and is_fact(event) and (accepts is None or await accepts(event)):
                return event, event.version
        seen = keys[-1].version
    return None, seen


def _begin(journal: Journal, place: Place, seconds: float | None, **more: Any) -> dict[str, Any]:
    if place.begun is not None:
        return dict(recorded_value(place.begun))
    until = None if seconds is None else journal.engine.clock.now() + int(parse_seconds(seconds, "A timeout") * SECOND)
    terms = {"until": until, **more}
    journal.hold_entry(place, "waiting", dumps(terms))
    return terms


def _has_passed(journal: Journal, until: int | None) -> bool:
    return until is not None and journal.engine.clock.now() >= until


async def _settle(journal: Journal, place: Place, status: str, value: Any) -> None:
    """Committed at once: what the handler does next rests on it, and a late answer must not change it."""
    journal.hold_entry(place, status, None if value is None else dumps(value), is_outcome=True)
    await journal.commit()
