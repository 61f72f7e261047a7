"""`decide` is a pure function from a snapshot and proposals to a plan, so these tests need no database."""

import copy

import pytest

import statelayer
from statelayer.model.decisions.appends import Append
from statelayer.model.decisions.change_set import CommitSeed
from statelayer.model.decisions.decide import decide
from statelayer.model.decisions.hash_chain import Author
from statelayer.model.decisions.lookups import LatestEvent, ReceiptOf
from statelayer.model.decisions.plan import HeadRead
from statelayer.model.decisions.rows import HeadRow, Receipt
from statelayer.model.decisions.snapshot import Head, NamespaceState, Snapshot
from statelayer.model.events import StoredEvent
from statelayer.model.rules import Rules
from statelayer.model.writes import check_request, own_change
from statelayer.settings import Settings

SEED = CommitSeed(now=1_700_000_000_000_000, stamp=1001, secret=b"s" * 32)


def write(*paths, expected_version=None, guards=None, key=None):
    changes = [own_change(path, 1, expected_version) for path in paths]
    return Append(Author("a", "api"), check_request(Settings(), changes, guards, key))


def snapshot(**revisions):
    """Each named task has three events, none of which is known."""
    states = {f"/tasks/{task}": NamespaceState(it, Head(seq=3), is_complete=False) for task, it in revisions.items()}
    return Snapshot(Rules(), Settings(), states, {})


def test_the_same_arguments_give_the_same_plan_and_are_left_unchanged():
    known, proposals = snapshot(A=7), [write("/tasks/A/x", key="k"), write("/tasks/B/x"), write("/tasks/A/x")]
    before = copy.deepcopy(known.namespaces)
    plan = decide(known, proposals, SEED)
    assert plan == decide(known, proposals, SEED) and known.namespaces == before
    events = list(plan.rows.appended(StoredEvent))
    assert [(it.namespace, it.seq, it.version) for it in events] == [
        ("/tasks/A", 4, 1),
        ("/tasks/B", 1, 1),
        ("/tasks/A", 5, 2),
    ]
    assert len({it.salt for it in events}) == 3
    assert [it.id for it in decide(known, proposals, SEED._replace(secret=b"t")).rows.appended(StoredEvent)] != [
        it.id for it in events
    ]
    assert [(it.namespace, it.previous_revision, it.head.seq) for it in plan.rows.upserted(HeadRow)] == [
        ("/tasks/A", 7, 5),
        ("/tasks/B", None, 1),
    ]
    assert set(plan.assumed_absent) == {
        ("/tasks/A", LatestEvent("/tasks/A", "/tasks/A/x")),
        ("/tasks/A", ReceiptOf("/tasks/A", "a", "k")),
    }


def test_a_plan_cannot_be_changed():
    plan = decide(snapshot(), [write("/tasks/A/x")], SEED)
    with pytest.raises(AttributeError):
        plan.outcomes = ()
    for mapping in (plan.units, plan.rows.appended_by_type, plan.rows.by_lookup(HeadRow)):
        with pytest.raises(TypeError):
            mapping["new"] = ()


def test_a_refused_batch_leaves_no_row_and_no_gap():
    batch = Append(
        Author("a", "api"),
        check_request(Settings(), [own_change("/tasks/A/y", 1), own_change("/tasks/B/y", 1, 5)], None, "k"),
    )
    plan = decide(snapshot(), [write("/tasks/A/x"), batch, write("/tasks/A/z")], SEED)
    assert isinstance(plan.outcomes[1].error, statelayer.VersionConflict)
    assert [(it.path, it.seq) for it in plan.rows.appended(StoredEvent)] == [("/tasks/A/x", 1), ("/tasks/A/z", 2)]
    assert (list(plan.units), list(plan.rows.upserted(Receipt))) == (["/tasks/A"], [])


def test_batches_join_namespaces_into_a_unit_and_a_shared_read_does_not():
    guards = [{"path": "/tasks/shared/x", "exists": False}]
    batches = [write("/tasks/C/x", "/tasks/D/x"), write("/tasks/A/x", "/tasks/B/x"), write("/tasks/B/y", "/tasks/D/y")]
    plan = decide(snapshot(shared=9), [*batches, *(write(f"/tasks/{it}/x", guards=guards) for it in "EF")], SEED)
    assert plan.units == {f"/tasks/{task}": f"/tasks/{unit}" for task, unit in zip("ABCDEF", "AAAAEF", strict=True)}
    assert sorted(plan.heads_read) == [HeadRead(f"/tasks/{it}", "/tasks/shared", 9) for it in "EF"]
    assert plan.namespaces_except({"/tasks/A", "/tasks/F"}) == {"/tasks/E"}


def test_a_unit_that_needs_a_scan_is_left_out_and_the_rest_is_planned():
    guards = [{"pattern": "/tasks/A/**", "unchangedSinceSeq": 1}]
    plan = decide(snapshot(A=7), [write("/tasks/A/x", guards=guards), write("/tasks/A/y"), write("/tasks/B/x")], SEED)
    assert (plan.left_out, list(plan.units), plan.assumed_absent) == ({"/tasks/A"}, ["/tasks/B"], ())
    assert [it.path for it in plan.rows.appended(StoredEvent)] == ["/tasks/B/x"]
