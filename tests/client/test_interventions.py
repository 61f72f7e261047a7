"""Resuming, cancelling and retrying in each form of the client, over a bad network, and against release 0.1."""

import dataclasses

import httpx
import pytest

import statelayer
from tests.client.servers import proxying
from tests.rig.remote import remote
from tests.rig.working import nodes, only_run, working

ASKS = [
    {"id": "accept", "ask": {"prompt": "Accept the delivery?", "timeoutSeconds": 3600}},
    {"id": "release", "ask": {"prompt": "Release the escrow?"}},
]
RUN = "01900000-0000-7000-8000-000000000000"
RELEASED_RUN = {"id": RUN, "status": "pending", "interventions": [{"kind": "resume", "value": "yes"}]}


@pytest.fixture
async def scratch(embedded):
    async with working(embedded, nodes(statelayer.App(), "w", "/tasks/*/go", *ASKS)) as started:
        await embedded.write("/tasks/T/go", 1)
        await started.run_until_idle()
        yield started


async def test_every_form_names_a_question_and_raises_the_same_error(form, embedded, scratch):
    run = await only_run(form)
    assert run == await only_run(embedded) and run.question_id and run.deadline
    [act] = (await form.resume(run.id, "yes", question_id=run.question_id, idempotency_key="k")).interventions
    await scratch.run_until_idle()
    again = await form.resume(run.id, "yes", question_id=run.question_id, idempotency_key="k")
    assert again.prompt == "Release the escrow?"
    with pytest.raises(statelayer.StaleQuestion) as raised:
        await form.resume(run.id, "yes", question_id=run.question_id)
    stale = raised.value
    assert (stale.status, stale.code, stale.fields["questionId"]) == (409, "stale_question", run.question_id)
    assert (stale.answered_by, stale.answered_at) == (act.actor, act.at)


async def test_the_header_and_the_field_are_one_key_and_no_body_is_needed(embedded, server_url, scratch):
    url = f"{server_url}/v1/runs/{(await only_run(embedded)).id}"
    async with httpx.AsyncClient(trust_env=False) as http:
        for verb, body in [("resume", {"value": "yes"}), ("cancel", None), ("retry", None)]:
            for header in (verb, f'"{verb}"'):
                reply = await http.post(f"{url}/{verb}", json=body, headers={"Idempotency-Key": header})
                assert reply.status_code == 200
                await scratch.run_until_idle()
            assert (await http.post(f"{url}/{verb}", json={**(body or {}), "idempotencyKey": verb})).status_code == 200
        reused = await http.post(f"{url}/cancel", headers={"Idempotency-Key": "resume"})
        assert (reused.status_code, reused.json()["code"]) == (422, "idempotency_mismatch")
    assert [act.kind for act in (await only_run(embedded)).interventions] == ["resume", "cancel", "retry"]


async def test_an_intervention_whose_reply_is_lost_is_sent_again_and_acts_once(embedded, server_url, scratch):
    id = (await only_run(embedded)).id
    async with proxying(server_url) as proxy, statelayer.connect(proxy.url) as client:
        for call in (client.resume(id, "yes"), client.cancel(id), client.retry(id)):
            proxy.replies_to_lose = 2
            await call
    await scratch.run_until_idle()
    run = await only_run(embedded)
    assert (proxy.requests, run.prompt) == (9, "Release the escrow?")
    assert [act.kind for act in run.interventions] == ["resume", "cancel", "retry"]


class Released:
    """Replies as release 0.1 does. `bodies` is what it was sent, and `lost` numbers the replies that a proxy loses."""

    def __init__(self, *lost):
        self.bodies, self._lost = [], lost

    def __call__(self, call):
        self.bodies.append(body := call.json)
        if len(self.bodies) in self._lost:
            return 502, {}
        for name in (name for name in body if name != "value"):
            detail = f"There is no field {name!r}. This route takes none."
            return 422, {"status": 422, "code": "invalid_request", "detail": detail}
        return 200, RELEASED_RUN


@pytest.mark.parametrize(("verb", "body"), [("resume", {"value": None}), ("cancel", {}), ("retry", {})])
async def test_a_released_server_gets_one_attempt_without_the_key(verb, body):
    with remote(released := Released(4)) as server:
        async with statelayer.connect(server.url) as client:
            run = await getattr(client, verb)(RUN)
            with pytest.raises(statelayer.OutcomeUnknown, match="look before you repeat"):
                await getattr(client, verb)(RUN)
    assert (run.question_id, run.deadline, run.warnings, run.interventions[0].question_id) == (None, None, [], None)
    assert released.bodies[1::2] == [body, body] and len(released.bodies) == 4


@pytest.mark.parametrize(("option", "name"), [("question_id", "questionId"), ("idempotency_key", "idempotencyKey")])
async def test_what_the_caller_gave_is_never_dropped_for_a_released_server(option, name):
    with remote(released := Released()) as server:
        async with statelayer.connect(server.url) as client:
            with pytest.raises(statelayer.InvalidRequest, match=f"too old to take {name}"):
                await client.resume(RUN, "yes", **{option: "given"})
    assert [body[name] for body in released.bodies] == ["given"]


async def test_the_key_is_not_dropped_once_a_newer_server_may_have_acted():
    with remote(released := Released(1)) as server:
        async with statelayer.connect(server.url) as client:
            with pytest.raises(statelayer.OutcomeUnknown, match="look before you repeat"):
                await client.resume(RUN, "yes")
    assert ["idempotencyKey" in body for body in released.bodies] == [True, True]


def test_a_run_can_be_built_from_the_released_fields_alone():
    released = [field.name for field in dataclasses.fields(statelayer.Run)][:17]
    assert released[-1] == "ended_at"
    run = statelayer.Run(*released)
    assert (run.question_id, run.deadline, run.warnings) == (None, None, [])
