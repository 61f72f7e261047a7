"""A namespace that another transaction has locked, or that holds huge values, delays only its own writers.

Each test awaits the other writers while the lock is still held, so it would time out if they waited too.
"""

import asyncio

import pytest

import statelayer
from statelayer import Write
from statelayer.store.postgres import locks
from tests.rig.locks import heads_locked, holding
from tests.rig.needs import need
from tests.rig.pooler import PROGRAM, pooled
from tests.rig.processes import eventually


@pytest.fixture(params=["direct", "pooled"])
def url(request, postgres_url):
    if request.param == "direct":
        yield postgres_url
        return
    need(PROGRAM, "PgBouncer")
    if "?" in postgres_url:
        pytest.skip("the database under test is already behind a pooler, or is Citus")
    with pooled(postgres_url) as through_pooler:
        yield through_pooler


@pytest.fixture
async def state(url):
    async with statelayer.connect(url, database_timeout_seconds=60) as connected:
        await connected.write("/tasks/locked/n", 0)
        yield connected


def start(*writes):
    return [asyncio.create_task(write) for write in writes]


async def is_set_aside(state, namespace):
    await asyncio.to_thread(eventually, lambda: state.engine.committer._queue.blocked_among([namespace]))


@pytest.mark.parametrize("namespace", ["/tasks/locked", "/tasks/uncommitted"])
async def test_writes_of_the_same_group_and_later_ones_pass_a_locked_namespace(state, postgres_url, namespace):
    async with heads_locked(postgres_url, namespace):
        waiting = start(*(state.write(f"{namespace}/list", n) for n in range(30)))
        await asyncio.gather(*(state.write(f"/tasks/T{n}/a", n) for n in range(30)))
        await is_set_aside(state, namespace)
        assert (await state.write("/tasks/T0/a", "later", expected_version=1)).version == 2
        assert not any(write.done() for write in waiting)
    assert [(event.version, event.value) for event in await asyncio.gather(*waiting)] == [(n + 1, n) for n in range(30)]
    assert (await state.verify(namespace)).ok


async def test_a_waiting_batch_does_not_hold_up_its_other_namespace(state, postgres_url):
    async with heads_locked(postgres_url, "/tasks/locked"):
        [first] = start(state.write_many([Write("/tasks/free/first", 1), Write("/tasks/locked/first", 1)]))
        await is_set_aside(state, "/tasks/locked")
        [second] = start(state.write_many([Write("/tasks/free/second", 2), Write("/tasks/locked/second", 2)]))
        await asyncio.sleep(0)
        assert (await state.write("/tasks/free/alone", 3)).seq == 1
    assert [[event.seq for event in await batch] for batch in (first, second)] == [[2, 2], [3, 3]]


async def test_a_write_whose_policy_reads_a_locked_namespace_waits_alone(state, postgres_url):
    reads = {"limit": "/tasks/locked/n"}
    policy = {"pattern": "/orders/*/pay", "stateReads": reads, "condition": "$reads.limit.value eq 0"}
    await state.define("policies", "p", policy)
    async with heads_locked(postgres_url, "/tasks/locked"):
        [paying] = start(state.write("/orders/O/pay", 1))
        await is_set_aside(state, "/tasks/locked")
        assert (await state.write("/orders/O/note", 1)).seq == 1
    assert (await paying).seq == 2


async def test_many_locked_namespaces_hold_up_neither_writes_nor_definitions_nor_redactions(state, postgres_url):
    namespaces = [f"/tasks/L{n}" for n in range(8)]
    await state.write_many([Write(f"{it}/n", 0) for it in [*namespaces, "/people/P"]])
    async with heads_locked(postgres_url, *namespaces):
        waiting = start(*(state.write(f"{it}/n", 1) for it in namespaces))
        for namespace in namespaces:
            await is_set_aside(state, namespace)
        await state.define("policies", "p", {"pattern": "/other/*/x", "writers": ["platform:*"]})
        await state.redact("/people/P/n", reason="asked")
        assert (await state.write("/people/P/n", 1)).version == 2
    assert [event.version for event in await asyncio.gather(*waiting)] == [2] * 8


async def test_a_due_run_in_a_locked_namespace_does_not_hold_up_the_claims_of_others(state, postgres_url):
    await state.define("agents", "a", {"kind": "pull"})
    action = {"type": "execute_agent", "agentId": "a"}
    await state.define("subscriptions", "s", {"pattern": "/tasks/*/go", "action": action})
    for task in ("locked", "free"):
        await state.write(f"/tasks/{task}/go", 1)
    async with heads_locked(postgres_url, "/tasks/locked"):
        assert [claim.event.namespace for claim in await state.claim("a")] == ["/tasks/free"]
    assert [claim.event.namespace for claim in await state.claim("a", wait=30)] == ["/tasks/locked"]


async def test_a_change_of_definitions_that_must_wait_lets_writes_through(state, postgres_url):
    async with holding(postgres_url, locks.lock_definitions(exclusive=False)):
        [defining] = start(state.define("policies", "p", {"pattern": "/other/*/x", "writers": ["platform:*"]}))
        await is_set_aside(state, "/$system/policies")
        assert [(await state.write("/tasks/T/n", n)).version for n in range(5)] == [1, 2, 3, 4, 5]
        assert not defining.done()
    assert (await defining)["version"] == 1


async def test_a_wait_that_is_too_long_names_the_namespace_and_writes_nothing(url, postgres_url):
    async with statelayer.connect(url, database_timeout_seconds=1) as state:
        await state.write("/tasks/locked/n", 0)
        async with heads_locked(postgres_url, "/tasks/locked"):
            failures = await asyncio.gather(
                *(state.write("/tasks/locked/n", n) for n in (1, 2)), return_exceptions=True
            )
        for failure in failures:
            assert isinstance(failure, statelayer.Unavailable) and "'/tasks/locked' locked" in failure.detail
        assert (await state.write("/tasks/locked/n", 3)).version == 2


async def test_a_blocked_namespace_cannot_fill_the_queue_for_others(postgres_url):
    async with statelayer.connect(postgres_url, max_queued_writes=10) as state:
        refuse_if_overloaded = state.engine.committer.refuse_if_overloaded
        async with heads_locked(postgres_url, "/tasks/locked"):
            waiting = start(*(state.write("/tasks/locked/n", n) for n in range(5)))
            await is_set_aside(state, "/tasks/locked")
            with pytest.raises(statelayer.Unavailable, match="STATELAYER_MAX_QUEUED_WRITES"):
                refuse_if_overloaded(["/tasks/free", "/tasks/locked"])
            refuse_if_overloaded(["/tasks/free"])
        assert len(await asyncio.gather(*waiting)) == 5


@pytest.mark.parametrize(("documents", "cache_bytes"), [(1, 2**25), (20, 2**25), (20, 0)])
async def test_small_writes_overtake_merges_into_large_values(database_url, documents, cache_bytes):
    async with statelayer.connect(database_url, cache_bytes=cache_bytes) as state:
        for n in range(documents):
            await state.write(f"/tasks/big{n}/document", {"text": "x" * 600_000})
        merges = start(*(state.merge(f"/tasks/big{n % documents}/document", {"n": n}) for n in range(40)))
        await asyncio.sleep(0)
        await state.write("/tasks/small/n", 1)
        assert sum(merge.done() for merge in merges) < 20
        merged = await asyncio.gather(*merges)
        assert {len(it.value["text"]) for it in merged} == {600_000}
        assert [(it.version, it.value["n"]) for it in merged] == [(n // documents + 2, n) for n in range(40)]
