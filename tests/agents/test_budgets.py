"""A budget bounds a run together with the agents that it calls, and the models in its graph."""

import asyncio
import operator
import threading
from contextlib import suppress
from typing import Annotated, TypedDict

import pydantic_ai
import pytest
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langchain_core.tools import tool
from langgraph.graph import END, START, StateGraph
from langgraph.types import interrupt
from pydantic_ai.models.function import FunctionModel

from statelayer.integrations.langgraph import current_run
from statelayer_workers import Worker
from tests.rig.agents import app_with, delegate, llm, outcomes, retried, run_of
from tests.rig.models import scripted_model
from tests.rig.working import only_run

PRICES = {"input": 100, "output": 100}


def add(a: int) -> int:
    return a + 1


def working_for(turns):
    return scripted_model(lambda turn: ("add", {"a": turn}) if turn < turns - 1 else "done")


@pytest.mark.parametrize(
    ("budget", "reason", "requests"),
    [
        ({"decisions": 3}, "decisions", 2),
        ({"toolCalls": 2}, "tool_calls", 2),
        ({"tokens": 300}, "tokens", 2),
        ({"cost": 0.03, "prices": PRICES}, "cost", 2),
    ],
)
async def test_a_callers_budget_stops_an_agent_two_calls_down_and_a_retry_goes_on(state, budget, reason, requests):
    app = app_with(add=add)

    @app.agent("middle")
    async def middle(run):
        return await run.call("low", run.input)

    with scripted_model(("middle", {"request": "Go."}), "done") as top, working_for(4) as low:
        agent = llm(top, tools={"middle": delegate("middle")})
        run = await run_of(state, app, a={**agent, "budget": budget}, low=llm(low, tools={"add": {}}))
        assert (run.status, run.reason, len(top.requests), len(low.requests)) == ("exhausted", reason, 1, requests)
        assert (await retried(state, app)).status == "exhausted"
        assert (await retried(state, app, a=agent)).status == "completed"
    assert (outcomes(top), len(top.requests), len(low.requests)) == ([{"outcome": "answered", "answer": "done"}], 2, 4)


async def test_agents_that_go_side_by_side_share_the_decisions_exactly(state):
    with scripted_model([("low", {"request": n}) for n in range(4)], "done") as top, working_for(3) as low:
        agent, app = llm(top, tools={"low": delegate("low")}, parallelCalls=4), app_with(add=add)
        run = await run_of(state, app, a={**agent, "budget": {"decisions": 7}}, low=llm(low, tools={"add": {}}))
        assert (run.reason, len(low.requests)) == ("decisions", 6)
        run = await retried(state, app, a={**agent, "budget": {"decisions": 14}})
    assert (run.status, len(top.requests), len(low.requests)) == ("completed", 2, 12)


async def test_an_agent_that_uses_up_its_own_budget_is_a_failure_that_still_counts(state):
    with scripted_model(lambda turn: ("low", {"request": turn})) as top, working_for(9) as low:
        agent = llm(top, tools={"low": delegate("low")}, budget={"decisions": 7})
        run = await run_of(state, app_with(add=add), a=agent, low=llm(low, tools={"add": {}}, budget={"decisions": 2}))
    assert (run.reason, outcomes(top), len(top.requests), len(low.requests)) == ("decisions", ["decisions"] * 2, 3, 4)


async def test_a_handlers_retry_gives_the_agent_that_it_called_its_present_budget(state):
    app = app_with(add=add)

    @app.agent("a")
    async def handle(run):
        return await run.call("low")

    with working_for(3) as low:
        agent = llm(low, tools={"add": {}})
        assert (await run_of(state, app, low={**agent, "budget": {"decisions": 2}})).error.code == "decisions"
        assert ((await retried(state, app, low=agent)).status, len(low.requests)) == ("completed", 3)


async def test_a_cost_that_cannot_be_worked_out_for_a_called_agent_fails_the_caller(state):
    app = app_with(add=add)

    @app.agent("a", budget={"cost": 1})
    async def handle(run):
        return await run.call("low")

    with working_for(3) as low:
        run = await run_of(state, app, low=llm(low, tools={"add": {}}))
    assert (run.error.code, len(low.requests)) == ("unknown_price", 1)


async def test_the_time_of_a_call_that_was_broken_off_still_counts_after_a_retry(state):
    async def hang(messages, info):
        requests.append(messages)
        await asyncio.Future()

    app, requests = app_with(), []
    app.agent("a", budget={"seconds": 0.3})(pydantic_ai.Agent(FunctionModel(hang)))
    assert (await run_of(state, app)).reason == "seconds"
    made = len(requests)
    assert ((await retried(state, app)).reason, len(requests)) == ("seconds", made)


async def test_what_a_budget_counts_is_not_among_a_runs_steps(state):
    with working_for(2) as model:
        run = await run_of(state, app_with(add=add), a=llm(model, tools={"add": {}}))
    first = await state.run_steps(run.id, limit=2)
    names = [it.name for it in (*first, *await state.run_steps(run.id, limit=2, cursor=first.next))]
    assert names == ["decision 1:model", "call 1.1:begin", "call 1.1:result", "decision 2:model"]


class Notes(TypedDict):
    notes: Annotated[list, operator.add]


def chat_model(calls, name="unlisted", streams=False):
    """LangChain's fake reports no usage when it streams. Nodes that run side by side call it from several threads."""
    lock = threading.Lock()

    def reply():
        with lock:
            calls.append(len(calls) + 1)
        usage = {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}
        return AIMessage("Noted.", usage_metadata=usage, response_metadata={"model_name": name})

    return GenericFakeChatModel(messages=iter(reply, None), disable_streaming=not streams)


def looping(node, rounds):
    builder = StateGraph(Notes).add_node("begin", lambda _: {}).add_node("work", node)
    builder.add_edge(START, "begin").add_edge("begin", "work")
    return builder.add_conditional_edges("work", lambda it: END if len(it["notes"]) >= rounds else "work").compile()


def graph_app(graph, **budget):
    app = app_with()
    app.agent("a", budget=budget)(graph)
    return app


async def run_of_graph(state, app, *answers, **agents):
    return await run_of(state, app, *answers, value={"notes": []}, **agents)


@pytest.mark.parametrize("style", ["awaited", "streamed", "in a thread", "blocking the loop"])
async def test_a_graphs_model_calls_are_counted_however_a_node_makes_them(state, style):
    model = chat_model(calls := [], streams=True)

    async def awaited(_):
        if style == "streamed":
            return {"notes": ["".join([it.content async for it in model.astream("Go.")])]}
        return {"notes": [(await model.ainvoke("Go.") if style == "awaited" else model.invoke("Go.")).content]}

    graph = looping((lambda _: {"notes": [model.invoke("Go.").content]}) if style == "in a thread" else awaited, 4)
    run = await run_of_graph(state, graph_app(graph, decisions=2))
    assert (run.status, run.reason, calls) == ("exhausted", "decisions", [1, 2])
    assert ((await retried(state, graph_app(graph, decisions=3))).reason, calls) == ("decisions", [1, 2, 3])
    assert ((await retried(state, graph_app(graph, decisions=4))).status, calls) == ("completed", [1, 2, 3, 4])


@pytest.mark.parametrize(
    ("name", "budget", "code"),
    [
        ("unlisted", {"tokens": 200}, "tokens"),
        ("unlisted", {"cost": 0.02, "prices": PRICES}, "cost"),
        ("gpt-4o", {"cost": 0.0005}, "cost"),
        ("unlisted", {"toolCalls": 2}, "tool_calls"),
    ],
)
async def test_a_graphs_counts_survive_its_questions(state, name, budget, code):
    model = chat_model(calls := [], name)

    async def work(_):
        interrupt("Go on?")
        return {
            "notes": [
                await tool("add", description="Adds.")(add).ainvoke({"a": 1}),
                (await model.ainvoke("Go.")).content,
            ]
        }

    run = await run_of_graph(state, graph_app(looping(work, 99), **budget), *["yes"] * 3)
    assert (run.reason, calls) == (code, [1, 2])


async def test_the_tokens_of_a_graphs_model_that_reports_none_are_estimated(state):
    model = chat_model(calls := [], streams=True)
    graph = looping(lambda _: {"notes": [model.invoke("word" * 100).content]}, 99)
    assert ((await run_of_graph(state, graph_app(graph, tokens=200))).reason, calls) == ("tokens", [1, 2])


async def test_nodes_that_have_paid_finish_before_another_ends_the_graph(state):
    model = chat_model(calls := [])

    async def work(_):
        reply = await model.ainvoke("Go.")
        await asyncio.sleep(0.05)  # The third node has been refused by now.
        return {"notes": [reply.content]}

    builder = StateGraph(Notes)
    for name in "xyz":
        builder.add_node(name, work).add_edge(START, name)
    assert (await run_of_graph(state, graph_app(builder.compile(), decisions=2))).reason == "decisions"
    assert ((await retried(state, graph_app(builder.compile(), decisions=3))).status, calls) == ("completed", [1, 2, 3])


async def test_a_graph_shares_its_budget_with_the_agents_that_it_calls_and_with_its_caller(state):
    model = chat_model(calls := [])

    async def work(_):
        return {"notes": [await current_run().call("low", "Go."), (await model.ainvoke("Go.")).content]}

    app = app_with(add=add)
    app.agent("graph")(looping(work, 99))
    with scripted_model(("graph", {"request": {"notes": []}})) as top, working_for(2) as low:
        agent = llm(top, tools={"graph": delegate("graph")}, budget={"decisions": 8})
        run = await run_of(state, app, a=agent, low=llm(low, tools={"add": {}}))
    assert (run.reason, len(top.requests), len(calls), len(low.requests)) == ("decisions", 1, 2, 5)


async def test_a_call_in_a_node_that_was_interrupted_by_a_stop_still_counts(state):
    model, has_called = chat_model(calls := []), asyncio.Event()

    async def work(_):
        await model.ainvoke("Go.")
        has_called.set()
        await asyncio.Future()

    app = graph_app(looping(work, 1), tokens=100)
    async with Worker(state, app):
        await state.write("/tasks/T/go", {"notes": []})
        await has_called.wait()
        await state.cancel((await only_run(state)).id)
    assert ((await retried(state, app)).reason, calls) == ("tokens", [1])


async def test_a_handler_counts_its_own_calls(state):
    app = app_with()

    @app.agent("a", budget={"cost": 1})
    async def handle(run):
        async def ask(name):
            await run.budget.admit(name)
            run.budget.record(name, input_tokens=9, cost=0.4)

        for turn in range(9):
            await run.step("ask", ask, f"turn {turn}")
            await run.sleep(0)

    run = await run_of(state, app)
    assert run.error.message == "The budget of 1 cost ran out, after 3 decisions, 0 tool calls and 27 tokens."


async def test_a_call_that_fails_before_it_is_recorded_still_counts_after_a_wait(state):
    app, made = app_with(), []

    @app.agent("a", budget={"decisions": 1})
    async def handle(run):
        async def ask(name):
            await run.budget.admit(name)
            made.append(name)
            raise ConnectionError

        for name in "xy":
            with suppress(ConnectionError):
                await run.step("ask", ask, name)
            await run.ask("Again?")

    assert ((await run_of(state, app, "yes")).reason, made) == ("decisions", ["x"])


async def test_a_call_is_not_counted_inside_a_transaction_which_would_wait_for_itself(state):
    app = app_with()

    @app.agent("low")
    async def low(run):
        await run.transaction("ask", lambda connection: run.budget.admit("ask"))

    @app.agent("a", budget={"decisions": 1})
    async def handle(run):
        await run.call("low")

    assert "inside run.transaction" in (await run_of(state, app)).error.message
