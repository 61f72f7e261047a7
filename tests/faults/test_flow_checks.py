"""Small histories that each keep or break one promise about the flow of runs."""

from collections import Counter

import pytest

from faults.checker import FLOW_CHECKS, runs, violations_in
from faults.checker.history import History
from faults.checker.stored import Event, LeaseChange, Run, Stored

DRAFT, BID, WITHDRAWAL = "/desks/K/drafts/D", "/auctions/U/bids/B", "/auctions/U/withdrawals/B"
DEBOUNCED, CANCELLED = ("suppressed", "debounced"), ("cancelled", "cancel_on")


class Scene:
    def __init__(self):
        self.events, self.runs, self.leases, self.counts = [], [], [], Counter()

    def write(self, path, by=None):
        namespace = "/".join(path.split("/")[:3])
        self.counts.update([namespace, path])
        id, seq, version = f"E{len(self.events)}", self.counts[namespace], self.counts[path]
        self.events.append(Event(id, namespace, seq, path, version, 1, by and by.id, by and by.event_id, 0))
        return self.events[-1]

    def run(self, subscription, path, status="completed", reason=None, attempt=1, error=None):
        self.runs.append(Run(f"R{len(self.runs)}", self.write(path).id, subscription, status, attempt, error, reason))
        return self.runs[-1]

    def parcel(self, subscription, seller="S0", **fields):
        """Each is in a namespace of its own, so only its seller ties it to the others."""
        return self.run(subscription, f"/shops/H{len(self.runs)}/parcels/{seller}/P", **fields)

    def grant(self, run, ms=0, attempt=1, logged_ms=None):
        logged_at = 1000 * (ms if logged_ms is None else logged_ms)
        self.leases.append(LeaseChange(run.id, attempt, True, 1000 * ms, logged_at))

    def drop(self, run):
        self.leases.append(LeaseChange(run.id, 1, False, 0, 0))

    def broken(self, *more_checks):
        stored = Stored(self.events, self.runs, leases=self.leases)
        return {it.partition(":")[0] for it in violations_in(History(), stored, [*FLOW_CHECKS, *more_checks])}

    def broken_with_effects(self):
        return self.broken(runs.one_run_for_each_match, runs.each_run_wrote_once)


@pytest.fixture
def scene():
    return Scene()


@pytest.mark.parametrize(("third", "broken"), [("S0", {"concurrency"}), ("S1", set())])
def test_a_third_lease_is_caught_only_for_the_same_key(scene, third, broken):
    for seller in ("S0", "S0", third):
        scene.grant(scene.parcel("pack", seller))
    assert scene.broken() == broken


def test_a_dropped_lease_frees_its_place_and_going_on_after_a_wait_takes_one(scene):
    first, second, third = (scene.parcel("pack") for _ in range(3))
    scene.grant(first)
    scene.grant(second)
    scene.drop(first)
    scene.grant(third)
    assert scene.broken() == set()
    scene.grant(first)
    assert scene.broken() == {"concurrency"}


@pytest.mark.parametrize(
    ("times", "broken"),
    [
        ([0, 1, 2, 500, 501, 502], set()),
        ([0, 1, 2, 499], {"rate"}),
        ([0, 498, 499, 500, 501], {"rate"}),  # No window that starts at a multiple of its length has more than three.
        ([5, 3, 4, 503, 504], set()),  # The first was dated by a process whose estimate was ahead of the others'.
    ],
)
def test_a_fourth_start_in_any_window_is_caught(scene, times, broken):
    for ms in times:
        scene.grant(scene.parcel("ship"), ms)
    assert scene.broken() == broken


def test_each_key_has_its_own_rate(scene):
    for seller in ("S0", "S1") * 3:
        scene.grant(scene.parcel("ship", seller))
    assert scene.broken() == set()


@pytest.mark.parametrize(("attempt", "broken"), [(1, set()), (2, {"rate"})])
def test_a_new_attempt_is_a_start_and_going_on_after_a_wait_is_not(scene, attempt, broken):
    for _ in range(3):
        scene.grant(run := scene.parcel("ship"))
    scene.drop(run)
    scene.grant(run, 100, attempt)
    assert scene.broken() == broken


@pytest.mark.parametrize(("early_logged", "last_leased"), [(490, 500), (0, 498)], ids=["stalled", "estimate behind"])
def test_a_slow_commit_or_a_late_estimate_is_no_violation(scene, early_logged, last_leased):
    for _ in range(3):
        scene.grant(scene.parcel("ship"), 0, logged_ms=early_logged)
    scene.grant(scene.parcel("ship"), last_leased, logged_ms=501)
    assert scene.broken() == set()


@pytest.mark.parametrize("hours", [1, -2])
def test_a_start_that_a_skewed_clock_dated_is_caught(scene, hours):
    scene.grant(scene.parcel("ship"), hours * 3_600_000, logged_ms=0)
    assert scene.broken() == {"clock"}


def test_an_attempt_that_the_triggers_missed_is_caught(scene):
    scene.grant(scene.parcel("ship", attempt=2), attempt=1)
    assert scene.broken() == {"unleased"}


@pytest.fixture
def debounced(scene):
    """The run of a draft's first save. That of the second has completed."""
    first = scene.run("render", DRAFT, *DEBOUNCED)
    scene.write(f"{DRAFT}/pages/2", by=scene.run("render", DRAFT))
    return first


def test_a_run_that_a_later_event_replaced_breaks_no_promise(scene, debounced):
    assert scene.broken_with_effects() == set()


def test_a_last_event_that_was_debounced_is_caught_even_if_another_path_has_a_later_one(scene, debounced):
    scene.run("render", DRAFT, *DEBOUNCED)
    scene.write(f"{DRAFT}2/pages/1", by=scene.run("render", f"{DRAFT}2"))
    assert scene.broken_with_effects() == {"debounce"}


@pytest.mark.parametrize("state", [("pending", None), ("suppressed", "max_depth"), CANCELLED])
def test_a_last_event_that_did_not_run_for_another_reason_is_caught(scene, debounced, state):
    scene.run("render", DRAFT, *state)
    assert scene.broken_with_effects() == {"drain"}


def test_a_debounced_match_that_has_no_run_is_caught(scene, debounced):
    scene.runs.remove(debounced)
    assert scene.broken_with_effects() == {"match"}


def test_a_debounced_run_that_wrote_is_caught(scene, debounced):
    scene.write(f"{DRAFT}/pages/1", by=debounced)
    assert scene.broken_with_effects() == {"effects"}


def test_a_debounced_run_with_an_error_fact_is_caught(scene, debounced):
    scene.write(f"/desks/K/workflows/render/errors/{debounced.event_id}")
    assert scene.broken_with_effects() == {"debounce"}


@pytest.mark.parametrize(
    ("state", "later", "broken"),
    [
        (CANCELLED, [WITHDRAWAL], set()),
        (CANCELLED, ["note", WITHDRAWAL], set()),
        (("completed",), ["note", "reminder", WITHDRAWAL], set()),
        (("completed",), ["note", f"{WITHDRAWAL}2", "reminder"], set()),
        (("completed",), ["note", WITHDRAWAL, "reminder"], {"cancel"}),
        (CANCELLED, [WITHDRAWAL, "note"], {"cancel"}),
        (CANCELLED, ["note", f"{WITHDRAWAL}2"], {"cancel"}),
        (CANCELLED, ["note", "reminder", WITHDRAWAL], {"effects"}),
    ],
)
def test_a_withdrawal_must_stop_its_own_run_at_once(scene, state, later, broken):
    run = scene.run("remind", BID, *state)
    for name in later:
        scene.write(name) if name.startswith("/") else scene.write(f"{BID}/{name}", by=run)
    assert scene.broken_with_effects() == broken


def test_a_withdrawal_that_came_before_the_bid_must_not_cancel_it(scene):
    scene.write(WITHDRAWAL)
    scene.run("remind", BID, *CANCELLED)
    assert scene.broken_with_effects() == {"cancel"}
