"""A short fault run, and the proof that its checker can fail. `make faults` is the full one."""

import sys

import pytest

from faults.checker import early_ends, limits
from faults.injecting import ON_OWN_POSTGRES, ON_SQLITE
from faults.trial import Plan, run
from tests.rig import pooler
from tests.rig.needs import need
from tests.rig.postgres import find_programs

pytestmark = [pytest.mark.timeout(400)]


@pytest.fixture(autouse=True)
def on_linux():
    need(sys.platform == "linux", "Linux")


@pytest.mark.parametrize(("database", "kinds"), [("postgres", ON_OWN_POSTGRES), ("sqlite", ON_SQLITE)])
async def test_each_kind_of_fault_breaks_no_promise(database, kinds, tmp_path):
    need(database == "sqlite" or find_programs(), "PostgreSQL")
    result = await run(Plan(database, faults=len(kinds), operations=2000, poison_runs=1), tmp_path)
    assert result.violations == []
    assert result.history.poisoned_workers and any("stale_question" in it.codes for it in result.history.answers)
    assert set(result.faults) == set(kinds) and result.outcomes["done"] > 1000 and result.stored.runs
    assert {"ok", "rolled_back"} <= {it.code for it in result.history.transactions}
    assert any(it.subscription_id == "reward" for it in result.stored.runs)
    assert any(cents for sample in result.history.samples for _, cents, _ in sample)
    assert [len(it) for it in result.history.followed.values()] == [len(result.stored.events)] * 3
    assert result.history.resets and result.history.indexed.facts
    assert database == "sqlite" or any(it.open_seconds for it in result.history.transactions)
    assert limits.CONCURRENCY in {len(runs) for _, runs in limits.holders_at_each_grant(result.stored)}
    assert limits.full_windows(result.stored)
    assert any(it.attempt > 1 for starts in limits.starts_by_seller(result.stored).values() for it in starts)
    assert any(map(early_ends.is_debounced, result.stored.runs))
    assert any(map(early_ends.is_cancelled_by_a_fact, result.stored.runs))


@pytest.mark.plain_postgres
async def test_behind_pgbouncer_no_promise_is_broken(postgres_url, tmp_path):
    need(pooler.PROGRAM, "PgBouncer")
    with pooler.pooled(postgres_url) as url:
        result = await run(Plan(url, faults=3, operations=800, kinds=["cut", "drop_replies", "stall"]), tmp_path)
    assert result.violations == [] and result.stored.runs


@pytest.mark.parametrize(
    ("without", "kinds", "faults", "broken"),
    [
        ("lease", ["stop_worker", "stop_api"], 6, "effects"),
        ("version", ["skew_clock"], 0, "version"),
        ("outbox", ["kill_api"], 3, "match"),
        ("question", ["skew_clock"], 4, "misdirected"),
        ("key", ["skew_clock"], 4, "repeat"),
        ("order", ["skew_clock"], 6, "race"),
        ("within", ["skew_clock"], 4, "rollback"),
        ("transaction", ["skew_clock"], 4, "sample"),
        ("ticket", ["skew_clock"], 2, "sequence"),
        ("late", ["skew_clock"], 2, "skipped"),
        ("cursor", ["skew_clock"], 2, "projection"),
        ("flow", ["skew_clock"], 2, "concurrency rate debounce cancel"),
    ],
)
async def test_the_checker_fails_when_a_safeguard_is_taken_out(without, kinds, faults, broken, tmp_path):
    need(find_programs(), "PostgreSQL")
    result = await run(Plan("postgres", faults, operations=800 + 300 * faults, kinds=kinds, without=without), tmp_path)
    assert set(broken.split()) <= {violation.partition(":")[0] for violation in result.violations}
