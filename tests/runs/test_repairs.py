"""`retry_many` and `cancel_many`."""

import asyncio

import pytest

import statelayer
from statelayer.model.access import Caller
from statelayer.model.patterns import parse_pattern
from statelayer.operations import repairs
from statelayer.testing import Scratch
from tests.archives.archiving import archive
from tests.rig.locks import heads_locked
from tests.rig.outages import define, fail_all, failing, ids, pending
from tests.rig.working import only_run, working


@pytest.fixture
def small_pages(monkeypatch):
    monkeypatch.setattr(repairs, "_RUNS_PER_PAGE", 2)


def counts(reply):
    return reply.matched, reply.changed, reply.next


async def walk(one_page, between=lambda: asyncio.sleep(0), **arguments):
    pages = [await one_page(**arguments)]
    while pages[-1].next:
        await between()
        pages.append(await one_page(**arguments, cursor=pages[-1].next))
    return pages


async def test_an_outage_is_retried_in_one_call_and_each_run_records_who_did_it(state):
    await define(state, "a")
    outage, others = await failing(state, "a", 200), await failing(state, "a", 1, "refused")
    ops = state.acting_as(Caller("ops", admin=True))

    assert counts(await ops.retry_many(error_code="http_503", dry_run=True)) == (200, 0, None)
    assert counts(await ops.retry_many(error_code="http_503", ended_since="1h")) == (200, 200, None)
    assert (await ids(state, status="pending"), await ids(state, status="failed")) == (outage, others)
    run = await state.run(outage[0])
    assert [(it.kind, it.actor) for it in run.interventions] == [("retry", "ops")]
    logged = await state.read(f"{run.namespace}/$runs/{run.id}")
    assert (logged.actor, logged.caused_by, logged.value["kind"]) == ("ops", run.event_id, "retry")
    assert (await state.verify(run.namespace)).ok


async def test_each_takes_only_the_statuses_that_it_can_change(state, sql):
    await define(state, "a")
    failed, debounced, suppressed = await failing(state, "a", 3)
    sql(f"UPDATE state_runs SET status = 'suppressed', reason = 'debounced' WHERE id = '{debounced}'")
    sql(f"UPDATE state_runs SET status = 'suppressed' WHERE id = '{suppressed}'")
    await pending(state, "a", 2)
    await state.claim("a")

    assert counts(await state.cancel_many(subscription_id="a")) == (2, 2, None)
    assert counts(await state.retry_many(subscription_id="a")) == (1, 1, None)
    assert await ids(state, status="pending") == [failed]
    assert counts(await state.retry_many(status="cancelled,suppressed")) == (3, 3, None)
    assert await ids(state, status="suppressed") == [debounced]


async def test_a_request_that_could_never_be_meant_is_refused(state, small_pages):
    await define(state, "a")
    await failing(state, "a", 3)
    cursor = (await state.retry_many(subscription_id="a", dry_run=True)).next
    for refused, said in [
        (state.retry_many(dry_run=True, idempotency_key="k"), "at least one filter"),
        (state.cancel_many(), "at least one filter"),
        (state.cancel_many(status=[]), "at least one"),
        (state.cancel_many(subscription_id=""), "subscriptionId must be"),
        (state.retry_many(status="failed,completed"), "cannot retry a run that is completed"),
        (state.cancel_many(status="failed"), "cannot cancel a run that is failed"),
        (state.cancel_many(ended_since="1h"), "endedSince finds only"),
        (state.retry_many(status="failed", idempotency_key=""), "idempotencyKey must be"),
        (state.retry_many(subscription_id="a", cursor=cursor), "cursor"),
        (state.retry_many(subscription_id="b", dry_run=True, cursor=cursor), "cursor"),
        (state.cancel_many(subscription_id="a", dry_run=True, cursor=cursor), "cursor"),
    ]:
        with pytest.raises(statelayer.InvalidRequest, match=said):
            await refused


async def test_an_operator_cancels_and_counts_only_their_own_runs(state, small_pages):
    await define(state, "mine", operators=["sam"])
    await define(state, "theirs")
    await pending(state, "mine", 3)
    await pending(state, "theirs", 3)
    readable = tuple(map(parse_pattern, ["/mine/0/**", "/mine/1/**", "/theirs/**"]))
    sam = state.acting_as(Caller("sam", read=readable))

    assert counts(await sam.cancel_many(status="pending")) == (2, 2, None)
    assert [run.namespace for run in await state.runs(status="cancelled")] == ["/mine/0", "/mine/1"]
    with pytest.raises(statelayer.Forbidden):
        await sam.retry_many(status="cancelled")


async def test_the_pages_end_although_runs_fail_again_and_new_ones_arrive(state, small_pages):
    await define(state, "a")
    first = await failing(state, "a", 5)

    async def more_trouble():
        await Scratch(state).advance(1)
        await failing(state, "a", 3)

    assert [page.changed for page in await walk(state.retry_many, more_trouble, status="failed")] == [2, 2, 1]
    assert [run.id for run in await state.runs() if run.interventions] == first


async def test_a_repeat_under_the_key_does_only_what_the_first_request_left(state, small_pages):
    await define(state, "a")
    first = await failing(state, "a", 5)
    request = {"ended_since": "1h", "idempotency_key": "k"}
    cursor = (await state.retry_many(**request)).next
    await state.retry_many(**request, cursor=cursor)
    await Scratch(state).advance(7200)
    await failing(state, "a", 2)

    assert sum(page.changed for page in await walk(state.retry_many, **request)) == 1
    await fail_all(state, "a")
    for again in (None, cursor):
        assert counts(await state.retry_many(**request, cursor=again)) == (0, 0, None)
    assert {run.id: len(run.interventions) for run in await state.runs() if run.interventions} == dict.fromkeys(
        first, 1
    )
    for other in (
        state.retry_many(ended_since="2h", idempotency_key="k"),
        state.cancel_many(since="1h", idempotency_key="k"),
    ):
        with pytest.raises(statelayer.IdempotencyMismatch):
            await other


async def test_a_repeated_cancel_leaves_the_runs_that_have_been_retried_since(state, small_pages):
    await define(state, "a")
    await pending(state, "a", 3)
    request = {"status": "pending", "idempotency_key": "k"}
    await state.cancel_many(**request)
    await state.retry_many(status="cancelled")
    assert [page.changed for page in await walk(state.cancel_many, **request)] == [0, 1]
    await state.retry_many(status="cancelled")
    assert counts(await state.cancel_many(**request)) == (0, 0, None)


@pytest.mark.parametrize("key", [None, "k"])
async def test_of_two_requests_at_once_only_one_changes_each_run(state, database_url, key):
    await define(state, "a")
    await failing(state, "a", 20)
    async with statelayer.connect(database_url) as other:
        both = await asyncio.gather(*(it.retry_many(status="failed", idempotency_key=key) for it in (state, other)))
    assert sum(reply.changed for reply in both) == 20
    assert [len(run.interventions) for run in await state.runs()] == [1] * 20


async def test_a_run_that_changes_after_it_was_found_is_left_alone(state, monkeypatch):
    await define(state, "a")
    again, retried, untouched = await failing(state, "a", 3, namespace="one")
    bare_events_of = repairs.runs.bare_events_of

    async def meanwhile(*arguments):
        await state.retry(again)
        await fail_all(state, "a")
        await state.retry(retried)
        return await bare_events_of(*arguments)

    monkeypatch.setattr(repairs.runs, "bare_events_of", meanwhile)
    assert counts(await state.retry_many(status="failed")) == (3, 1, None)
    assert await ids(state, status="pending") == [retried, untouched]


async def test_a_lane_is_retried_in_the_order_of_its_events(state, small_pages):
    await define(state, "a", orderBy="namespace")
    in_order = await failing(state, "a", 5, namespace="one")
    await walk(state.retry_many, status="failed")
    assert await fail_all(state, "a") == in_order


async def test_a_long_lane_is_cancelled_and_the_run_behind_it_goes_next(state):
    await define(state, "a", orderBy="namespace")
    await pending(state, "a", 1001, namespace="one")
    await state.claim("a")
    assert (await state.cancel_many(namespace="/a/one")).changed == 1000
    assert [claim.event.value for claim in await state.claim("a", limit=5)] == [1000]


async def test_a_called_run_goes_along_with_its_caller(state, app, on_go):
    app.define("agents", "far", {"kind": "pull"})

    @on_go()
    async def handler(run):
        return await run.call("far", 1)

    async with working(state, app) as scratch:
        await state.write("/tasks/T/go", 1)
        await scratch.run_until_idle()
        await fail_all(state, "far")
        await scratch.run_until_idle()
        assert counts(await state.retry_many(error_code="http_503")) == (1, 1, None)
        await scratch.run_until_idle()
        assert [(run.status, run.attempt) for run in await state.runs()] == [("waiting", 2), ("pending", 2)]
        assert counts(await state.cancel_many(namespace="/tasks/T")) == (2, 2, None)
        assert (await only_run(state, subscription_id="$call:far")).reason == "caller_gone"


async def test_a_called_run_is_not_retried_once_its_caller_has_gone_on_without_it(state, app, on_go):
    app.define("agents", "far", {"kind": "pull"})

    @on_go()
    async def handler(run):
        try:
            return await run.call("far", 1)
        except statelayer.CallFailed:
            return "booked with another carrier"

    async with working(state, app) as scratch:
        await state.write("/tasks/T/go", 1)
        await scratch.run_until_idle()
        await fail_all(state, "far")
        await scratch.run_until_idle()
        assert counts(await state.retry_many(error_code="http_503")) == (0, 0, None)
        assert [run.status for run in await state.runs()] == ["completed", "failed"]
        with pytest.raises(statelayer.InvalidRequest, match="along with its caller"):
            await state.retry_many(subscription_id="$call:far")


async def test_an_archived_namespace_is_counted_or_refused(state, tmp_path):
    await define(state, "a")
    await failing(state, "a", 2)
    await archive(state, tmp_path, "/a/0")
    reply = await state.retry_many(status="failed")
    assert (reply.changed, reply.archived) == (1, 1)
    with pytest.raises(statelayer.Archived):
        await state.retry_many(namespace="/a/0")


async def test_a_locked_namespace_is_named_and_keeps_its_order_while_the_rest_is_done(postgres_url, small_pages):
    async with statelayer.connect(postgres_url) as state:
        await define(state, "a", orderBy="namespace")
        locked = await failing(state, "a", 1, namespace="locked")
        await failing(state, "a", 2)
        locked += await failing(state, "a", 1, namespace="locked")
        request = {"status": "failed", "idempotency_key": "k"}
        connecting = statelayer.connect(postgres_url, database_timeout_seconds=1)
        async with connecting as hasty, heads_locked(postgres_url, "/a/locked"):
            first = await hasty.retry_many(**request)
        assert (first.changed, first.unavailable) == (1, ["/a/locked"])
        assert counts(await state.retry_many(**request, cursor=first.next)) == (2, 1, None)
        assert await ids(state, status="failed") == locked
        assert counts(await state.retry_many(**request)) == (2, 2, None)


async def test_a_key_and_the_index_of_codes_survive_an_export(state, tmp_path):
    await define(state, "a")
    await failing(state, "a", 1)
    await state.retry_many(status="failed", idempotency_key="k")
    failed = await fail_all(state, "a")
    async with statelayer.connect(f"sqlite:///{tmp_path}/copy.db") as copy:
        await copy.import_lines(state.export_lines())
        assert counts(await copy.retry_many(status="failed", idempotency_key="k")) == (0, 0, None)
        assert await ids(copy, error_code="http_503") == failed
        assert (await copy.verify("/$system/repairs")).ok and (await copy.verify_feed()).ok
