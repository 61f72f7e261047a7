"""Tests of a compiled LangGraph graph that runs as a workflow."""

import asyncio
import operator
from contextlib import aclosing
from typing import Annotated, TypedDict

import pytest
from langgraph.graph import START, StateGraph
from langgraph.types import Command, RetryPolicy, interrupt

import statelayer
from statelayer.integrations.langgraph import StateLayerSaver, current_run, workflow
from tests.rig.working import only_run, values, working


class Said(TypedDict, total=False):
    said: Annotated[list, operator.add]


def sequence(*nodes, **options):
    return StateGraph(Said).add_sequence(nodes).add_edge(START, nodes[0][0]).compile(**options)


def app_of(graph, **subscription):
    app = statelayer.App()
    app.workflow("w")(graph)
    app.subscribe("s", "/tasks/*/go", workflow="w", **subscription)
    return app


async def answer(scratch, *answers):
    """Resumes the waiting run with each answer in turn, and returns the prompts that were answered."""
    prompts = []
    for value in answers:
        await scratch.run_until_idle()
        run = await only_run(scratch.state, status="needs_input")
        prompts.append(run.prompt)
        await scratch.state.resume(run.id, value)
    await scratch.run_until_idle()
    return prompts


async def test_a_fact_starts_it_and_its_nodes_read_and_write_with_causation(state):
    def plain(_):
        run = current_run()
        run.write("/tasks/T/copy", run.read_sync("/tasks/T/price").value)
        return {"said": [run.effect_key]}

    async with working(state, app_of(sequence(("one", plain), ("two", lambda _: {"said": ["two"]})))):
        await state.write("/tasks/T/price", 7)
        go = await state.write("/tasks/T/go", {"said": ["go"]})
    run, copy = await only_run(state), await state.read("/tasks/T/copy")
    assert run.result["said"][::2] == ["go", "two"] and run.result["said"][1].startswith(f"{run.id}:")
    assert (copy.value, copy.caused_by, copy.reads) == (7, go.id, [{"path": "/tasks/T/price", "version": 1}])
    async with aclosing(state.watch(f"/threads/{run.id}", pattern="/threads/*/updates")) as updates:
        assert [list((await anext(updates)).value["updates"]) for _ in range(2)] == [["one"], ["two"]]


async def test_interrupts_in_a_subgraph_and_in_parallel_each_become_a_question(state):
    inner = sequence(("ask", lambda _: {"said": [interrupt("first?"), interrupt({"second": "?"})]}))
    graph = StateGraph(Said).add_node("inner", inner).add_node("beside", lambda _: {"said": [interrupt("beside?")]})
    async with working(state, app_of(graph.add_edge(START, "inner").add_edge(START, "beside").compile())) as scratch:
        await state.write("/tasks/T/go", {"said": []})
        prompts = await answer(scratch, 0, None, {"a": 2})
    given = dict(zip(map(str, prompts), [0, None, {"a": 2}], strict=True))
    assert (await only_run(state)).result["said"] == [given["beside?"], given["first?"], given["{'second': '?'}"]]


async def test_an_answer_that_was_taken_before_a_crash_is_not_given_to_the_next_question(state, monkeypatch):
    stream = workflow._GraphRunner._stream

    async def stream_then_crash(drive, input):
        await stream(drive, input)
        if isinstance(input, Command):
            monkeypatch.undo()
            raise statelayer.Unavailable("as if the worker had died")

    graph = sequence(("ask", lambda _: {"said": [interrupt("pay?"), interrupt("pay more?")]}))
    monkeypatch.setattr(workflow._GraphRunner, "_stream", stream_then_crash)
    async with working(state, app_of(graph)) as scratch:
        await state.write("/tasks/T/go", {"said": []})
        assert await answer(scratch, "yes") == ["pay?"]
        await scratch.advance(60)
        assert await answer(scratch, "no") == ["pay more?"]
    run = await only_run(state)
    assert (run.attempt, run.result) == (2, {"said": ["yes", "no"]})


async def test_a_node_that_fails_writes_nothing_and_a_retry_goes_on_from_the_checkpoint(state):
    calls = []

    async def flaky(_):
        run = current_run()
        await run.step("charge", calls.append, run.effect_key)
        run.write(f"/tasks/T/tries/{len(calls)}", 1)
        calls.append("flaky")
        if len(calls) < 6:
            raise ConnectionError

    graph = StateGraph(Said).add_node("first", lambda _: calls.append("first")).add_edge(START, "first")
    graph.add_node("flaky", flaky, retry_policy=RetryPolicy(initial_interval=0, jitter=False, max_attempts=2))
    async with working(
        state, app_of(graph.add_edge("first", "flaky").compile(), retry={"maxAttempts": 2, "backoffSeconds": 0})
    ):
        await state.write("/tasks/T/go", {"said": []})
    assert (calls[0], calls[2:], await values(state, "/tasks/T/tries/*")) == (
        "first",
        ["flaky"] * 4,
        {"/tasks/T/tries/5": 1},
    )


async def test_a_node_that_hands_off_to_its_parent_keeps_its_writes(state):
    def hand_off(_):
        current_run().write("/tasks/T/handed", True)
        return Command(graph=Command.PARENT, goto="other")

    graph = (
        StateGraph(Said)
        .add_node("inner", sequence(("hand", hand_off)))
        .add_node("other", lambda _: {"said": ["other"]})
    )
    async with working(state, app_of(graph.add_edge(START, "inner").compile())):
        await state.write("/tasks/T/go", {"said": []})
    assert (await only_run(state)).result == {"said": ["other"]} and await state.read("/tasks/T/handed")


async def test_a_refused_write_fails_the_run_and_no_later_node_runs(state):
    later = []
    graph = sequence(
        ("write", lambda _: current_run().write("/tasks/T/go", 1, expected_version=9)), ("later", later.append)
    )
    async with working(state, app_of(graph)):
        await state.write("/tasks/T/go", {"said": []})
    assert ((await only_run(state)).error.code, later) == ("version_conflict", [])


async def test_a_breakpoint_waits_for_a_person(state):
    async with working(
        state, app_of(sequence(("pay", lambda _: {"said": ["paid"]}), interrupt_before=["pay"]))
    ) as scratch:
        await state.write("/tasks/T/go", {"said": []})
        assert await answer(scratch, "go on") == [{"next": ["pay"]}]
    assert (await only_run(state)).result == {"said": ["paid"]}


async def test_the_recursion_limit_ends_it_as_exhausted(state):
    graph = StateGraph(Said).add_node("again", lambda _: None).add_edge(START, "again").add_edge("again", "again")
    async with working(state, app_of(graph.compile().with_config(recursion_limit=5))):
        await state.write("/tasks/T/go", {"said": []})
    run = await only_run(state)
    assert (run.status, run.reason) == ("exhausted", "recursion_limit")


async def test_after_a_cancel_no_checkpoint_is_saved(state):
    reached, cancelled = asyncio.Event(), asyncio.Event()

    async def stubborn(_):
        reached.set()
        with pytest.raises(asyncio.CancelledError):
            await asyncio.Future()
        cancelled.set()
        return {"said": ["too late"]}

    async with working(state, app_of(sequence(("stubborn", stubborn)))):
        await state.write("/tasks/T/go", {"said": []})
        await reached.wait()
        await state.cancel((await only_run(state)).id)
        await cancelled.wait()
    assert not any("too late" in event.value_json for event in await state.events())


def test_outside_a_workflow_there_is_no_run():
    with pytest.raises(statelayer.ConfigurationError, match=r"app\.workflow"):
        sequence(("one", lambda _: current_run())).invoke({})


async def test_an_output_too_large_to_be_a_result_stays_in_the_thread(state):
    graph = sequence(("long", lambda _: {"said": ["x" * 1_200_000]}))
    async with working(state, app_of(graph)):
        await state.write("/tasks/T/go", {"said": []})
    run = await only_run(state)
    assert (run.status, run.result) == ("completed", {"tooLarge": True, "threadId": run.id})
    saved = await StateLayerSaver(state).aget_tuple({"configurable": {"thread_id": run.id}})
    assert saved.checkpoint["channel_values"]["said"] == ["x" * 1_200_000]
