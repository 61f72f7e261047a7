"""Durable waits for a time, for a person's answer or for a fact.

When a wait is first reached, it records its deadline and, unless it is already over, parks the run: the handler is
unwound and the worker is freed. When the run wakes, the handler is replayed up to the same wait, which then either
parks again or records its outcome. Later replays return that outcome at once.
"""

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
from statelayer.runtime.journal import Journal, ReplayPoint, recorded_value
from statelayer.store import log

EventTest = Callable[[StoredEvent], Awaitable[bool]]


async def sleep(journal: Journal, point: ReplayPoint, seconds: float) -> None:
    terms = _begin_wait(journal, point, parse_seconds(seconds, "A sleep"))
    if point.outcome is not None:
        return
    if journal.engine.clock.now() < terms["until"]:
        await journal.suspend(Park(terms["until"]))
    await _commit_outcome(journal, point, "done", None)


async def ask(journal: Journal, point: ReplayPoint, prompt_json: str, timeout: float | None) -> Any:
    """Parks the run until somebody answers the prompt. Returns the answer, or `MISSING` after the timeout."""
    terms = _begin_wait(journal, point, timeout)
    if point.outcome is not None:
        return MISSING if point.outcome.status == "timed_out" else recorded_value(point.outcome)
    if not _has_passed(journal, terms["until"]):
        await journal.suspend(Park(terms["until"], prompt_json, awaits=point.position + 1))
    await _commit_outcome(journal, point, "timed_out", None)
    return MISSING


async def wait_for(
    journal: Journal,
    point: ReplayPoint,
    path: str,
    after_version: int,
    accepts: EventTest | None,
    timeout: float | None,
) -> StoredEvent | None:
    """Returns the path's current fact if it qualifies, or else the first that does and is written by the deadline.

    That fact is returned even if another has replaced it by the time the run wakes. Returns None after the timeout.
    """
    if point.outcome is not None:
        return await awaited_event(journal, point)
    latest = await reads.latest(journal, path)
    seen = latest.version if latest else 0
    # The current fact is a candidate, unless the run's own held writes are about to replace it.
    first = max(after_version, seen if journal.will_write(path) else seen - 1)
    terms = _begin_wait(journal, point, timeout, after=first)
    if journal.will_write(path):
        await journal.commit()
    # Check the deadline before searching. In the other order, an event written between the search and the deadline
    # would be missed, and the wait would wrongly time out.
    has_passed = _has_passed(journal, terms["until"])
    found, seen = await journal.with_retries(lambda: _find_fact(journal, path, terms, accepts))
    if found is None and not has_passed:
        await journal.suspend(Park(terms["until"], path=path, seen=seen))
    if found is not None:
        journal.note_reads([(path, found.version)])
    await _commit_outcome(journal, point, "done" if found else "timed_out", found and reads.reference_to(found))
    return found


def condition_test(journal: Journal, condition: Condition | None, scope: Scope) -> EventTest | None:
    """Returns a function that tests a candidate event against the condition, or None if there is no condition.

    The candidate is `$event`, and the event before it on its path is `$previous`. Other variables come from `scope`.
    """
    if condition is None:
        return None
    others = {root: value for root, value in scope.items() if root != "previous"}

    async def accepts(event: StoredEvent) -> bool:
        before = (event.path, event.version - 1)
        found = await log.versions(journal.engine.database, [before]) if uses_previous(condition) else {}
        return condition.holds({**others, **event_scope(event, found.get(before), others["params"])})

    return accepts


async def awaited_event(journal: Journal, point: ReplayPoint) -> StoredEvent | None:
    """Returns the event with which a recorded wait ended, or None if it timed out or has not ended."""
    if point.outcome is None or point.outcome.status == "timed_out":
        return None
    found = (await reads.replay(journal, {"": recorded_value(point.outcome)}))[""]
    return None if isinstance(found, list) else found


async def _find_fact(
    journal: Journal, path: str, terms: dict[str, Any], accepts: EventTest | None
) -> tuple[StoredEvent | None, int]:
    """Searches the path's history for the first fact that ends the wait. Also returns the last version examined."""
    database, seen = journal.engine.database, terms["after"]
    while keys := log.within_page_bytes(await log.keys_of_path(database, path, seen, 200)):
        for event in await log.load(database, keys):
            in_time = terms["until"] is None or event.at_micros <= terms["until"]
            if in_time and is_fact(event) and (accepts is None or await accepts(event)):
                return event, event.version
        seen = keys[-1].version
    return None, seen


def _begin_wait(journal: Journal, point: ReplayPoint, seconds: float | None, **more: Any) -> dict[str, Any]:
    """Returns the wait's deadline (`until`) and other terms. They are recorded once, so a replay cannot extend them."""
    if point.entry is not None:
        return dict(recorded_value(point.entry))
    until = None if seconds is None else journal.engine.clock.now() + int(parse_seconds(seconds, "A timeout") * SECOND)
    terms = {"until": until, **more}
    journal.hold_entry(point, "waiting", dumps(terms))
    return terms


def _has_passed(journal: Journal, until: int | None) -> bool:
    return until is not None and journal.engine.clock.now() >= until


async def _commit_outcome(journal: Journal, point: ReplayPoint, status: str, value: Any) -> None:
    """Records how the wait ended, and commits at once.

    What the handler does next depends on this outcome, so a late answer or write must not be able to change it.
    """
    journal.hold_entry(point, status, None if value is None else dumps(value), is_outcome=True)
    await journal.commit()
