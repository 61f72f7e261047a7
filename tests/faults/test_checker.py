"""Small histories that each break one promise."""

import pytest

from faults.checker import violations_in
from faults.checker.history import History, Operation
from faults.checker.stored import Event, Stored

A, B = "/registers/A/r1", "/registers/B/r1"


def event(path, version, by):
    return Event(f"{path}@{version}", path[:12], version, path, version, by, None, None, 0)


def write(id, start, end, *events, outcome="done", **terms):
    reply = {"events": [it._asdict() for it in events]}
    return Operation(
        id, "write", [it.path for it in events], start=start, end=end, outcome=outcome, code="ok", reply=reply, **terms
    )


def read(start, end, seen):
    return Operation(99, "read", [seen.path], start=start, end=end, outcome="done", code="ok", reply=seen._asdict())


a1, a2, b1, b1_by_1 = event(A, 1, 1), event(A, 2, 2), event(B, 1, 2), event(B, 1, 1)


@pytest.mark.parametrize(
    ("operations", "events", "broken"),
    [
        ([write(1, 0, 1, a1), write(2, 2, 5, a2), read(3, 4, a1)], [a1, a2], set()),
        ([write(1, 0, 1, a1, outcome="unknown")], [], set()),
        ([write(1, 0, 1, a1)], [], {"lost"}),
        ([write(1, 0, 1, a1, outcome="refused")], [a1], {"refused"}),
        ([write(1, 0, 1, a1, outcome="unknown")], [a1, event(A, 2, 1)], {"once"}),
        ([write(1, 0, 1, a1, b1_by_1, outcome="unknown")], [a1], {"once"}),
        ([write(2, 0, 1, a2)], [a2], {"gap"}),
        ([write(1, 0, 1, a1), write(2, 2, 3, a2), read(4, 5, a1)], [a1, a2], {"linearizable"}),
        ([write(1, 2, 3, a1), write(2, 0, 1, a2)], [a1, a2], {"linearizable", "order"}),
        ([write(1, 0, 1, a1, guard=(B, 0)), write(2, 0, 1, b1, guard=(A, 0))], [a1, b1], {"order"}),
    ],
)
def test_the_checker_names_what_is_broken(operations, events, broken):
    assert {it.partition(":")[0] for it in violations_in(History(operations), Stored(events, []))} == broken


@pytest.mark.parametrize("seen", [[a1], [a2, a1], [a1, a1, a2]])
def test_a_watcher_that_misses_reorders_or_repeats_is_caught(seen):
    history = History([write(1, 0, 1, a1), write(2, 2, 3, a2)], {a1.namespace: [(it.seq, it.id) for it in seen]})
    assert [it.partition(":")[0] for it in violations_in(history, Stored([a1, a2], []))] == ["watch"]
