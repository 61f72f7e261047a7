"""An answer belongs to one question, and a resume, a cancel or a retry that is sent again acts once."""

import asyncio
from datetime import timedelta

import pytest

import statelayer
from statelayer.model.access import Caller
from statelayer.model.patterns import parse_pattern
from tests.rig.working import nodes, only_run, working


def acting_as(state, actor):
    return state.acting_as(Caller(actor, read=(parse_pattern("/**"),)))


async def refusal(call, kind=statelayer.StaleQuestion):
    with pytest.raises(kind) as raised:
        await call
    return raised.value


@pytest.fixture
async def asking(state, app, on_go):
    """A worker, and a run of two questions that is parked on the first, which times out after an hour."""

    @on_go(operators=["buyer:*"])
    async def deliver(run):
        return [await run.ask("Accept the delivery?", timeout=3600), await run.ask("Release the escrow?")]

    async with working(state, app) as scratch:
        await state.write("/tasks/T/go", 1)
        await scratch.run_until_idle()
        scratch.first = await only_run(state)

        async def settled():
            await scratch.run_until_idle()
            return await state.run(scratch.first.id)

        scratch.settled = settled
        yield scratch


async def test_a_late_answer_is_told_who_answered_and_does_not_answer_the_next_question(state, asking):
    first, late = asking.first, acting_as(state, "buyer:2")
    [act] = (await acting_as(state, "buyer:1").resume(first.id, "yes", question_id=first.question_id)).interventions
    second = await asking.settled()
    assert act.question_id == first.question_id != second.question_id

    stale = await refusal(late.resume(first.id, "yes", question_id=first.question_id))
    assert (stale.outcome, stale.answered_by, stale.answered_at) == ("answered", "buyer:1", act.at)
    assert "buyer:1" in stale.detail and act.to_dict()["at"] in stale.detail
    assert await asking.settled() == second

    await late.resume(first.id, "no")
    done = await asking.settled()
    assert (done.result, done.question_id) == (["yes", "no"], None)
    assert (await refusal(late.resume(first.id, 1, question_id=second.question_id))).answered_by == "buyer:2"
    logged = await state.history(f"/tasks/T/$runs/{first.id}")
    assert [event.value["questionId"] for event in logged] == [first.question_id, second.question_id]


async def test_of_racing_answers_to_one_question_one_is_taken(state, asking, database_url):
    first = asking.first
    async with statelayer.connect(database_url) as other:
        calls = [it.resume(first.id, "yes", question_id=first.question_id) for it in (state, other) * 4]
        results = await asyncio.gather(*calls, return_exceptions=True)
    assert sorted(type(it).__name__ for it in results) == ["Run", *["StaleQuestion"] * 7]
    assert (await asking.settled()).prompt == "Release the escrow?"


async def test_a_question_that_timed_out_was_withdrawn_or_never_was_says_so(state, asking):
    first = asking.first
    assert timedelta(0) <= first.deadline - first.started_at - timedelta(hours=1) < timedelta(minutes=1)
    await asking.advance(3600)
    second = await asking.settled()
    assert second.deadline is None
    await state.cancel(first.id)
    for id, outcome, words in [
        (first.question_id, "timed_out", "timed out"),
        (second.question_id, "withdrawn", "withdrawn"),
        ("another", "unknown", "no question with the id 'another'"),
    ]:
        stale = await refusal(state.resume(first.id, "yes", question_id=id))
        assert (stale.outcome, stale.answered_by, stale.answered_at) == (outcome, None, None)
        assert words in stale.detail and "is cancelled" in stale.detail


async def test_an_answer_that_was_recorded_without_its_question_is_still_found(state, asking, sql):
    """Release 0.1 recorded answers so."""
    first = asking.first
    await acting_as(state, "buyer:1").resume(first.id, "yes")
    await asking.settled()
    sql("UPDATE state_outbox SET interventions = replace(interventions, 'questionId', 'other')")
    assert (await state.run(first.id)).interventions[0].question_id is None
    assert (await refusal(state.resume(first.id, "yes", question_id=first.question_id))).answered_by == "buyer:1"


async def test_only_those_who_may_resume_see_the_question(state, asking):
    first, seller = asking.first, acting_as(state, "seller:1")
    assert await acting_as(state, "buyer:1").run(first.id) == first == (await state.trace_causation("T")).runs[0]
    for run in (await seller.run(first.id), await only_run(seller), (await seller.trace_causation("T")).runs[0]):
        assert (run.status, run.question_id, run.deadline) == ("needs_input", None, None)
    await refusal(seller.resume(first.id, 1, question_id="another"), statelayer.Forbidden)


async def test_the_questions_of_a_workflow_and_of_the_agents_that_it_calls_are_told_apart(state, app):
    @app.agent("clerk")
    async def clerk(run):
        return await run.ask("Sure?", timeout=600)

    calls = [{"id": id, "agent": {"agentId": "clerk"}} for id in "ab"]
    nodes(app, "w", "/tasks/*/go", {"id": "own", "ask": {"prompt": "Sure?", "timeoutSeconds": 60}}, *calls)
    seen = []
    async with working(state, app) as scratch:
        await state.write("/tasks/T/go", 1)
        await scratch.run_until_idle()
        for seconds in (60, 600, 600):
            seen.append(run := await only_run(state))
            assert seconds - 30 < (run.deadline - scratch.now).total_seconds() <= seconds
            await scratch.advance(seconds)
    assert len({run.question_id for run in seen}) == 3
    for run in seen:
        assert (await refusal(state.resume(run.id, 1, question_id=run.question_id))).outcome == "timed_out"


async def test_a_question_keeps_its_id_and_its_deadline_when_the_run_wakes_for_another_wait(state, app, on_go):
    @on_go()
    async def both(run):
        return await asyncio.gather(run.ask("Accept?", timeout=3600), run.sleep(60))

    async with working(state, app) as scratch:
        await state.write("/tasks/T/go", 1)
        await scratch.run_until_idle()
        before = await only_run(state)
        assert before.deadline - scratch.now > timedelta(minutes=59)
        await scratch.advance(60)
        assert await only_run(state) == before
        await state.resume(before.id, "yes", question_id=before.question_id)
    assert (await only_run(state)).result == ["yes", None]


async def test_an_answer_waits_for_a_run_that_is_awake_while_its_question_is_open(asking, database_url, sql):
    first = asking.first
    sql("UPDATE state_outbox SET status = 'pending'")
    async with statelayer.connect(database_url, database_timeout_seconds=0.5) as hasty:
        busy = await refusal(hasty.resume(first.id, "yes", question_id=first.question_id), statelayer.InvalidState)
    assert type(busy) is statelayer.InvalidState and "Send it again" in busy.detail

    async with statelayer.connect(database_url) as patient:
        commit, refused = patient.engine.committer.commit, asyncio.Event()

        async def noting_refusals(proposal):
            try:
                return await commit(proposal)
            finally:
                refused.set()

        patient.engine.committer.commit = noting_refusals
        answer = asyncio.create_task(patient.resume(first.id, "yes", question_id=first.question_id))
        await refused.wait()
        sql("UPDATE state_outbox SET status = 'needs_input'")
        assert [act.value for act in (await answer).interventions] == ["yes"]


@pytest.mark.parametrize("names_its_question", [False, True])
async def test_a_repeat_acts_no_more_and_gets_the_run_as_it_now_is(state, asking, database_url, names_its_question):
    first = asking.first
    options = {"idempotency_key": "k", "question_id": first.question_id if names_its_question else None}
    async with statelayer.connect(database_url) as other:
        await asyncio.gather(*(it.resume(first.id, {"ok": 10**25}, **options) for it in (state, other) * 4))
    second = await asking.settled()
    assert await state.resume(first.id, {"ok": 10**25}, **options) == second == await asking.settled()
    assert (second.prompt, len(second.interventions)) == ("Release the escrow?", 1)


async def test_a_repeated_cancel_does_not_undo_a_retry_nor_the_other_way_round(state, asking):
    id = asking.first.id
    await asyncio.gather(*(state.cancel(id, idempotency_key="c") for _ in range(3)))
    await asyncio.gather(*(state.retry(id, idempotency_key="r") for _ in range(3)))
    again = await asking.settled()
    assert await state.cancel(id, idempotency_key="c") == again and again.deadline
    await state.cancel(id)
    ended = await state.retry(id, idempotency_key="r")
    assert (ended.status, [act.kind for act in ended.interventions]) == ("cancelled", ["cancel", "retry", "cancel"])


async def test_a_key_is_for_one_request_of_one_actor(state, asking):
    first = asking.first
    await state.write("/tasks/T/note", 1, idempotency_key="written")
    await state.resume(first.id, "yes", idempotency_key="k")
    second = await asking.settled()
    other = await only_run(state, event_id=(await state.write("/tasks/T/go", 2)).id)
    for call in (
        state.resume(first.id, "no", idempotency_key="k"),
        state.resume(first.id, "yes", question_id=second.question_id, idempotency_key="k"),
        state.resume(other.id, "yes", idempotency_key="k"),
        state.cancel(first.id, idempotency_key="k"),
        state.cancel(first.id, idempotency_key="written"),
        state.write("/tasks/T/note", 1, idempotency_key="k"),
    ):
        await refusal(call, statelayer.IdempotencyMismatch)
    await acting_as(state, "buyer:1").resume(first.id, "no", idempotency_key="k")
    assert (await asking.settled()).result == ["yes", "no"]


async def test_a_refused_request_does_not_use_up_its_key(state, asking):
    await refusal(state.retry(asking.first.id, idempotency_key="k"), statelayer.InvalidState)
    assert (await state.cancel(asking.first.id, idempotency_key="k")).status == "cancelled"


async def test_a_key_and_a_question_outlast_a_redaction(state, asking, sql):
    first = asking.first
    await state.resume(first.id, "a secret", question_id=first.question_id, idempotency_key="k")
    second = await asking.settled()
    await state.redact("/tasks/T/go", reason="asked")
    assert [tuple(row) for row in sql("SELECT fingerprint FROM state_receipts WHERE key = 'k'")] == [(None,)]

    again = await state.resume(first.id, "a secret", question_id=first.question_id, idempotency_key="k")
    assert (again.question_id, len(again.interventions)) == (second.question_id, 1)
    await refusal(state.cancel(first.id, idempotency_key="k"), statelayer.IdempotencyMismatch)
    answer_to_the_next = state.resume(first.id, 1, question_id=second.question_id, idempotency_key="k")
    await refusal(answer_to_the_next, statelayer.IdempotencyMismatch)
    assert (await refusal(state.resume(first.id, 1, question_id=first.question_id))).outcome == "answered"


async def test_a_malformed_id_or_key_is_refused_by_name(state, asking):
    for bad in ("", 7, "a\n", "x" * 256):
        with pytest.raises(statelayer.InvalidRequest, match="questionId"):
            await state.resume(asking.first.id, 1, question_id=bad)
        with pytest.raises(statelayer.InvalidRequest, match="idempotencyKey"):
            await state.cancel(asking.first.id, idempotency_key=bad)
    assert await asking.settled() == asking.first
