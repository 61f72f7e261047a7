"""The order of operations. Versions give the only order that a path can have had, so none is searched for."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

from faults.checker.history import History, Operation
from faults.checker.stored import Stored, operation_of


def each_path_is_linearizable(history: History, stored: Stored) -> Iterator[str]:
    """Version v is written at place 2v and seen at 2v + 1. Nothing may have ended before one placed earlier began."""
    placed: dict[str, list[tuple[int, Operation]]] = defaultdict(list)
    for operation in history.operations:
        for event in stored.by_operation.get(operation.id, []):
            placed[event.path].append((2 * event.version, operation))
        for path, version in _seen_by(operation):
            placed[path].append((2 * version + 1, operation))
            yield from _was_there(operation, path, version, stored)
    for path, operations in placed.items():
        latest_start, latest = -math.inf, None
        for _, operation in sorted(operations, key=lambda it: (it[0], it[1].start)):
            if operation.deadline < latest_start:
                yield f"linearizable: on {path}, {operation} ended before {latest} began"
            if operation.start > latest_start:
                latest_start, latest = operation.start, operation


def _seen_by(operation: Operation) -> Iterator[tuple[str, int]]:
    """A refusal is a read: it tells the version that it found."""
    if operation.kind == "read" and operation.code in ("ok", "not_found"):
        yield operation.paths[0], operation.reply.get("version", 0)
    elif operation.outcome == "refused" and operation.code in ("version_conflict", "guard_failed"):
        yield operation.reply["path"], operation.reply["actualVersion"]


def _was_there(operation: Operation, path: str, version: int, stored: Stored) -> Iterator[str]:
    events = stored.by_path.get(path, [])
    if version > len(events) or (operation.code == "ok" and operation.reply["id"] != events[version - 1].id):
        yield f"linearizable: {operation} saw what is not in the log"
    if operation.kind == "write" and version == (operation.guard[1] if operation.guard else operation.expected):
        yield f"linearizable: {operation} was refused for the very version that it asked for"


def writes_have_one_order(history: History, stored: Stored) -> Iterator[str]:
    """One order fits every namespace's log, every guard, and real time. So batches are whole and guards held."""
    graph: TopologicalSorter[object] = TopologicalSorter()
    for events in stored.by_namespace.values():
        for before, after in pairwise(id for event in events if (id := operation_of(event)) is not None):
            if before != after:
                graph.add(after, before)
    committed = [operation for operation in history.operations if operation.id in stored.by_operation]
    for operation in committed:
        if operation.guard:
            events, version = stored.by_path.get(operation.guard[0], []), operation.guard[1]
            if version > len(events):
                yield f"guard: {operation} passed on a version that never was"
            elif version:
                graph.add(operation.id, operation_of(events[version - 1]))
            if version < len(events):
                graph.add(operation_of(events[version]), operation.id)
    _add_real_time(graph, committed)
    try:
        graph.prepare()
    except CycleError as error:
        yield f"order: these writes must each come before the next: {[it for it in error.args[1] if type(it) is int]}"


def _add_real_time(graph: TopologicalSorter[object], operations: list[Operation]) -> None:
    """Through a chain of the moments at which they ended, which takes one edge for each and not one for each pair."""
    ends = sorted({operation.deadline for operation in operations})
    for earlier, later in pairwise(ends):
        graph.add(("ended", later), ("ended", earlier))
    for operation in operations:
        graph.add(("ended", operation.deadline), operation.id)
        if before := bisect_left(ends, operation.start):
            graph.add(operation.id, ("ended", ends[before - 1]))
