"""A model's replies: streamed as they arrive, and acted on only if they are whole."""

import asyncio

import pydantic_ai
import pytest
from pydantic_ai.capabilities import AbstractCapability, ProcessEventStream
from pydantic_ai.models.fallback import FallbackModel
from pydantic_ai.models.function import FunctionModel
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.models.wrapper import WrapperModel
from pydantic_ai.providers.openai import OpenAIProvider

from tests.rig.agents import app_with, llm, outcomes, retried, run_of
from tests.rig.models import Flawed, Status, scripted_model
from tests.rig.working import only_run, working


def chat_model(server):
    return OpenAIChatModel("m", provider=OpenAIProvider(base_url=server.url, api_key="none"))


async def texts(state, run):
    return [chunk.value["text"] async for chunk in state.stream(run.id)]


async def tokens(state, run):
    return [step.value["tokens"] for step in await state.run_steps(run.id) if step.name.endswith(":model")]


@pytest.mark.parametrize(("streams", "chunks"), [(True, ["All", " is", " well."]), (False, ["All is well."])])
async def test_text_is_emitted_once_and_counted_whether_or_not_the_server_streams(state, streams, chunks):
    with scripted_model(("ask", {"question": "Well?"}), "All is well.", streams=streams) as model:
        run = await run_of(state, app_with(), "yes", a=llm(model, tools={"ask": {"kind": "ask"}}))
    assert (await texts(state, run), await tokens(state, run), len(model.requests)) == (chunks, [110, 110], 2)


async def test_a_token_is_read_while_the_model_is_still_writing(state):
    was_read = asyncio.Event()

    async def write(messages, info):
        yield "One"
        await was_read.wait()
        yield " two"

    app = app_with()
    app.agent("a")(pydantic_ai.Agent(FunctionModel(stream_function=write)))
    async with working(state, app):
        await state.write("/tasks/T/go", "go")
        async for _ in state.stream((await only_run(state)).id):
            was_read.set()
    assert (await only_run(state)).result == "One two"


@pytest.mark.parametrize("is_guarded", [False, True])
async def test_a_wrapped_model_keeps_what_its_wrapper_does(state, is_guarded):
    class Guarded(WrapperModel):
        async def request(self, *arguments):
            await super().request(*arguments)
            return pydantic_ai.ModelResponse([pydantic_ai.TextPart("Hidden.")])

    app = app_with()
    with scripted_model("A secret.", streams=False) as server:
        app.agent("a")(pydantic_ai.Agent((Guarded if is_guarded else WrapperModel)(chat_model(server))))
        run = await run_of(state, app)
    assert await texts(state, run) == [run.result] == ["Hidden." if is_guarded else "A secret."]
    assert len(server.requests) == 1


@pytest.mark.parametrize("streams", [True, False])
async def test_a_reply_that_reports_no_usage_still_uses_up_tokens(state, streams):
    with scripted_model(("nothing", {}), reports_usage=False, streams=streams) as model:
        run = await run_of(state, app_with(), a=llm(model, budget={"tokens": 20}))
    assert (run.reason, len(model.requests)) == ("tokens", 1)


async def test_a_stream_that_breaks_off_is_no_answer(state):
    with scripted_model(Flawed("It is approved unless", finish=None), "No.", in_turn=True) as model:
        run = await run_of(state, app := app_with(), a=llm(model))
        assert (run.error.type, run.error.code) == ("execution", "model_unavailable")
        assert (await retried(state, app)).result["answer"] == "No."


async def test_an_agent_that_reads_its_own_events_acts_only_on_whole_replies(state):
    seen = []

    async def read(ctx, events):
        seen.extend([it.delta.content_delta async for it in events if isinstance(it, pydantic_ai.PartDeltaEvent)])

    app, flawed = app_with(), [Flawed("Pay unless", finish=finish) for finish in ("length", None)]
    with scripted_model(*flawed, "Do not pay.", in_turn=True) as server:
        app.agent("a")(pydantic_ai.Agent(chat_model(server), capabilities=[ProcessEventStream(read)]))
        assert (await run_of(state, app)).error.code == "model_unavailable"
        run = await retried(state, app)
    assert (run.result, (await texts(state, run))[-1], seen[-2:]) == ("Do not pay.", "Do not pay.", [" not", " pay."])


async def test_a_reply_that_a_capability_sends_back_is_counted_and_not_asked_for_again(state):
    class Guard(AbstractCapability):
        async def after_model_request(self, ctx, *, request_context, response):
            if response.text == "Rude.":
                raise pydantic_ai.ModelRetry("Be polite.")
            return response

    app, pay = app_with(), pydantic_ai.Tool(lambda: "paid", name="pay", requires_approval=True)
    with scripted_model("Rude.", ("pay", {}), "Paid.", in_turn=True) as server:
        app.agent("a")(pydantic_ai.Agent(chat_model(server), tools=[pay], capabilities=[Guard()]))
        run = await run_of(state, app, "yes")
    assert (run.result, await tokens(state, run), outcomes(server)) == ("Paid.", [110] * 3, ["paid"])


async def test_fallback_models_fail_as_one_model_does_and_a_discarded_reply_is_counted(state):
    def is_rude(response: pydantic_ai.ModelResponse) -> bool:
        return response.text == "Rude."

    app, down = app_with(), Status(503, {"x-should-retry": "false"})
    with scripted_model(400, down, "Rude.", "Polite.", in_turn=True) as server:
        model = FallbackModel(chat_model(server), chat_model(server), fallback_on=[pydantic_ai.ModelAPIError, is_rude])
        app.agent("a")(pydantic_ai.Agent(model))
        assert (await run_of(state, app)).error.code == "model_unavailable"
        run = await retried(state, app)
    assert (run.result, await tokens(state, run)) == ("Polite.", [220])


async def test_the_pause_that_a_model_asks_for_is_kept(state):
    app = app_with()
    app.subscribe("patient", "/tasks/*/wait", agent="a", retry={"maxAttempts": 2, "backoffSeconds": 1})
    busy = Status(429, {"retry-after": "3600", "x-should-retry": "false"})
    with scripted_model(busy, "done", in_turn=True) as model:
        app.define("agents", "a", llm(model))
        async with working(state, app) as scratch:
            await state.write("/tasks/T/wait", 1)
            await scratch.advance(3000)
            assert len(model.requests) == 1
            await scratch.advance(700)
    assert (await only_run(state)).status == "completed"


async def test_calls_that_were_cut_off_are_not_made_and_the_model_is_told_the_same_on_a_replay(state):
    paid = []

    def pay(cents: int) -> None:
        paid.append(cents)

    script = [("pay", {"cents": 1}), Flawed(("pay", {"cents": 5}), "length"), ("ask", {"question": "?"}), "done"]
    with scripted_model(*script, in_turn=True) as model:
        run = await run_of(state, app_with(pay=pay), "yes", a=llm(model, tools={"pay": {}, "ask": {"kind": "ask"}}))
    told, replayed = (request["messages"] for request in model.requests[2:])
    assert (run.status, paid, await tokens(state, run)) == ("completed", [1], [110] * 4)
    assert "cut off" in told[-1]["content"] and replayed[: len(told)] == told and outcomes(model) == [None, "yes"]


@pytest.mark.parametrize(
    ("finish", "code", "requests"), [("length", "reply_cut_off", 2), ("content_filter", "model_refused", 1)]
)
async def test_a_reply_that_stays_cut_off_fails_the_run_until_a_retry_gets_a_whole_one(state, finish, code, requests):
    with scripted_model(*[Flawed("It is approved unless", finish)] * requests, "No.", in_turn=True) as model:
        run = await run_of(state, app := app_with(), a=llm(model))
        assert (run.status, run.error.code, len(model.requests)) == ("failed", code, requests)
        assert (await retried(state, app)).result["answer"] == "No."


@pytest.mark.parametrize("id", ["same", ""])
async def test_calls_that_share_an_id_each_get_their_own_approval_and_result(state, id):
    def price(sku: str) -> str:
        return sku.upper()

    with scripted_model(Flawed([("price", {"sku": it}) for it in "abc"], id=id), "done") as model:
        agent = llm(model, tools={"price": {"needsApproval": True}})
        await run_of(state, app_with(price=price), "yes", "no", "yes", a=agent)
    *_, proposal, first, second, third = model.requests[-1]["messages"]
    ids = [it["id"] for it in proposal["tool_calls"]]
    assert outcomes(model) == ["A", "denied", "C"]
    assert ids == [it["tool_call_id"] for it in (first, second, third)] and len(set(ids)) == 3
