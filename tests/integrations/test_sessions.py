"""Tests of conversations with several tasks."""

import asyncio

import pytest

import statelayer
from statelayer.integrations.sessions import Response, Sessions
from tests.api.calling import until
from tests.rig.working import working


@pytest.fixture
async def desk(state):
    """Sessions whose resolver returns each message as the proposal. `summaries` collects what it was shown."""
    app, summaries = statelayer.App(), []

    @app.workflow("form")
    async def form(run):
        answers = [await run.ask("name?"), await run.ask("city?")]
        return {"response": "done", "inner": answers}

    def resolve(message, summary):
        summaries.append(summary)
        return message

    sessions = Sessions(app, {"signup": "form", "move": "form"}, resolve)
    async with working(state, app):

        def send(action, message_id=None, through=state, **fields):
            return sessions.send(through, "C", {"action": action, **fields}, message_id=message_id)

        send.summaries = summaries
        yield send


async def test_a_paused_task_keeps_its_place_and_the_client_sees_only_responses(desk):
    assert await desk("create", task_type="signup") == Response("needs_input", "name?", "signup-1", "signup")
    assert (await desk("continue")).text == "city?"
    assert await desk("switch", task_type="move") == Response("needs_input", "name?", "move-3", "move")
    assert (await desk("resume", task_id="signup-1")).text == "city?"
    assert desk.summaries[-1] == {
        "active": {"id": "move-3", "type": "move", "question": "name?"},
        "paused": [{"id": "signup-1", "type": "signup", "question": "city?"}],
        "types": ["signup", "move"],
    }
    assert await desk("continue") == Response("completed", "done", "signup-1", "signup")
    assert (await desk("cancel", task_id="move-3")).status == "cancelled"
    assert (await desk("continue")).status == "refused"
    assert desk.summaries[-1] == {"active": None, "paused": [], "types": ["signup", "move"]}


async def test_a_proposal_that_is_malformed_or_not_allowed_commits_nothing(desk, state):
    await desk("create", task_type="signup")
    before = await state.events("/sessions/C")
    for action, fields in [
        ("create", {"task_type": "move"}),
        ("switch", {"task_type": "../admin"}),
        ("resume", {}),
        ("resume", {"task_id": "move-9"}),
        ("continue", {"verified": True}),
        ("refund everything", {}),
    ]:
        assert (await desk(action, **fields)).status == "refused"
    assert await state.events("/sessions/C") == before


async def test_racing_messages_are_taken_in_turn_and_a_repeat_is_not_taken_twice(desk, state):
    first = await asyncio.gather(desk("create", task_type="signup"), desk("create", task_type="move"))
    assert sorted(response.status for response in first) == ["needs_input", "refused"]
    repeats = await asyncio.gather(*(desk("continue", message_id="m") for _ in range(3)))
    assert [response.text for response in (*repeats, await desk("continue", message_id="m"))] == ["city?"] * 4
    assert len((await state.runs(status="needs_input"))[0].interventions) == 1


class Overtaken:
    """Wraps a connection to force a race: `rival` runs to completion just before the call with the given number."""

    def __init__(self, state, number, rival):
        self.state, self.calls_left, self.rival, self.rivals_response = state, number, rival, None

    def __getattr__(self, name):
        async def call(*args, **options):
            self.calls_left -= 1
            if self.calls_left == 0:
                self.rivals_response = await self.rival()
            return await getattr(self.state, name)(*args, **options)

        return call


@pytest.mark.parametrize("call", range(1, 7))
async def test_a_message_that_its_own_repeat_overtakes_gets_the_same_response(desk, state, call):
    await desk("create", task_type="signup")
    await desk("continue")
    slow = Overtaken(state, call, lambda: desk("continue", message_id="m"))
    response = await desk("continue", message_id="m", through=slow)
    assert response == slow.rivals_response == Response("completed", "done", "signup-1", "signup")


async def test_a_refusal_that_another_message_has_outdated_is_decided_again(desk, state):
    slow = Overtaken(state, 2, lambda: desk("create", task_type="signup"))
    assert (await desk("continue", through=slow)).text == "city?"


async def test_a_conversation_goes_on_after_a_redaction(desk, state):
    await desk("create", "m", task_type="signup")
    await state.redact("/sessions/C/turns/m/response", reason="asked")
    assert (await desk("create", "m", task_type="signup")).status == "refused"
    assert (await desk("continue")).text == "city?"
    await state.redact("/sessions/C", reason="asked")
    assert (await desk("create", task_type="move")).text == "name?"


async def test_a_message_answers_only_the_question_that_its_conversation_showed(desk, state):
    await desk("create", task_type="signup")
    await desk("switch", task_type="move")
    await desk("resume", task_id="signup-1")
    await desk("cancel", task_id="move-2")
    [task] = await state.runs(status="needs_input")
    await state.resume(task.id, "given by a clerk")
    await until(lambda: state.runs(status="needs_input"))

    assert await desk("continue") == Response("needs_input", "city?", "signup-1", "signup")
    assert (await desk("continue")).status == "completed"
    assert (await state.run(task.id)).result["inner"] == ["given by a clerk", {"action": "continue"}]
