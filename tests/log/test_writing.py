"""What the model of the log leaves out: causes, limits, and races between connections."""

import asyncio
import json

import pytest

import statelayer
from statelayer import Write


@pytest.fixture
async def other(database_url):
    async with statelayer.connect(database_url) as connected:
        yield connected


async def outcomes(*calls):
    return [getattr(it, "code", "ok") for it in await asyncio.gather(*calls, return_exceptions=True)]


@pytest.mark.parametrize("text", ['{"z":1,"a":[1.0,"\\u0000"]}', "9" * 1000, "null", '"😀"', "1e+100", "-0.0"])
async def test_a_value_comes_back_as_it_went_in(state, other, text):
    await state.write("/tasks/T/value", json.loads(text))
    assert json.dumps((await other.read("/tasks/T/value")).value, ensure_ascii=False, separators=(",", ":")) == text


async def test_a_refused_caller_uses_no_seq_and_harms_none_who_share_its_commit(state):
    assert await outcomes(
        state.write("/tasks/T/a", 1),
        state.write("/tasks/T/b", 1, expected_version=3),
        state.write("/tasks/T/c", "\ud800"),
        state.write("/tasks/T/d", 1, actor="a\0b"),
        state.write("/tasks/T/$runs/e", 1),
        state.write("/tasks/T/agents/a/results/f", 1),
        state.write("/tasks/T/g", 1, caused_by="0194aaaa-0000-7000-8000-000000000000"),
        state.write("/tasks/T/h", 1),
    ) == ["ok", "version_conflict", "invalid_value", "invalid_request", "forbidden", "forbidden", "unknown_cause", "ok"]
    assert [(event.seq, event.path) for event in await state.events("/tasks/T")] == [
        (1, "/tasks/T/a"),
        (2, "/tasks/T/h"),
    ]


async def test_depth_and_root_come_from_the_cause_across_namespaces(state):
    root = await state.write("/tasks/T/a", 1)
    child = await state.write("/tasks/U/b", 1, caused_by=root.id)
    grandchild = await state.write("/ops/log/c", 1, caused_by=child.id)
    await state.write("/tasks/T/cousin", 1, caused_by=root.id)
    assert (grandchild.depth, grandchild.root_id) == (2, root.id)
    assert (await state.trace_causation(event_id=child.id)).events == [root, child, grandchild]


async def test_blind_writers_on_two_connections_never_conflict_and_leave_no_gap(state, other):
    await asyncio.gather(*(it.merge("/tasks/T/tally", {f"{n}": n}) for n, it in enumerate([state, other] * 50)))
    events = await state.events("/tasks/T")
    assert [(event.seq, event.version, len(event.value)) for event in events] == [(n, n, n) for n in range(1, 101)]
    assert [event.at for event in events] == sorted(event.at for event in events)


async def test_of_two_writes_that_each_forbid_the_other_one_wins(state, other):
    def unless(connection, path, rival):
        return connection.write(path, 1, guards=[{"path": rival, "exists": False}])

    for n in range(60):
        a, b = f"/release/{n}/it", f"/refund/{n}/it"
        assert sorted(await outcomes(unless(state, a, b), unless(other, b, a))) == ["guard_failed", "ok"]


async def test_batches_that_cross_namespaces_in_opposite_orders_do_not_deadlock(state, other):
    def batch(connection, names):
        return connection.write_many([Write(f"/tasks/{name}/x", 1) for name in names])

    assert set(await outcomes(*(it for _ in range(25) for it in (batch(state, "ABC"), batch(other, "CBA"))))) == {"ok"}
    assert [it.seq for it in await state.namespaces("/tasks/*")] == [50, 50, 50]


async def test_an_idempotency_key_belongs_to_an_actor_in_a_namespace_and_comes_before_versions(state, other):
    def charge(connection=state, path="/tasks/T/charge", cents=5, actor="a"):
        return connection.write(path, cents, expected_version=0, idempotency_key="k", actor=actor)

    first, again = await asyncio.gather(charge(), charge(other))
    assert first == again == await charge()
    assert await outcomes(charge(cents=6), charge(actor="b"), charge(path="/tasks/U/charge")) == [
        "idempotency_mismatch",
        "version_conflict",
        "ok",
    ]


async def test_a_definition_binds_every_later_write_on_any_connection(state, other):
    for n in range(10):
        await other.write("/tasks/T/warm", n)
        await state.define("policies", f"p{n}", {"pattern": f"/tasks/T/{n}", "writers": ["nobody"]})
        assert await outcomes(other.write(f"/tasks/T/{n}", 1)) == ["forbidden"]
        await state.undefine("policies", f"p{n}")
        assert await outcomes(other.write(f"/tasks/T/{n}", 1)) == ["ok"]


async def test_lists_are_in_byte_order_and_a_pattern_never_leaks_into_a_neighbour(state):
    paths = ["/t/T1/B", "/t/T1/_", "/t/T1/a", "/t/T1/a b", "/t/T1/a/b", "/t/T1/é", "/t/T1/😀"]
    await state.write_many([Write(path, 1) for path in [*paths[::-1], "/t/T10/a", "/t/t1/a", "/t/T_/a", "/t/T1%/a"]])
    assert [fact.path for fact in await state.facts("/t/T1/**")] == paths
    page, seen = await state.facts("/t/T1/**", limit=2), []
    while (seen := seen + page) and page.next:
        page = await state.facts("/t/T1/**", limit=2, cursor=page.next)
    assert [fact.path for fact in seen] == paths


async def test_a_slow_watcher_gets_every_event_once_and_holds_no_connection(database_url, other):
    async with statelayer.connect(database_url, pool_size=1) as state:
        watches = [state.watch("/tasks/T") for _ in range(5)]
        await other.write_many([Write(f"/tasks/T/{n}", n) for n in range(450)])
        assert [(await anext(watch)).seq for watch in watches] == [1] * 5
        await asyncio.gather(*(it.write("/tasks/T/more", 1) for it in [state, other] * 25))
        assert (await state.read("/tasks/T/more")).version == 50
        assert [(await anext(watches[0])).seq for _ in range(499)] == list(range(2, 501))
        for watch in watches:
            await watch.aclose()
