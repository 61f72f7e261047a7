"""Tests of `StateLayerSaver`, which stores LangGraph's checkpoints."""

import asyncio
import operator
import os
from typing import Annotated, TypedDict

import pytest
from langchain_core.messages import HumanMessage
from langgraph.channels import DeltaChannel
from langgraph.checkpoint.conformance import checkpointer_test, validate
from langgraph.graph import START, StateGraph

import statelayer
from statelayer.integrations.langgraph import StateLayerSaver
from tests.rig.server import serving


class Notes(TypedDict, total=False):
    notes: Annotated[list, operator.add]
    fixed: object


def noting(saver, node=lambda _: {"notes": ["seen"]}, schema=Notes):
    return StateGraph(schema).add_node("note", node).add_edge(START, "note").compile(checkpointer=saver)


def thread(id="t"):
    return {"configurable": {"thread_id": id}}


def holds(sql, text):
    return any(text in (value or "") for (value,) in sql("SELECT value FROM state_events"))


async def test_the_whole_conformance_suite_passes(state):
    @checkpointer_test(name="statelayer")
    async def saver():
        yield StateLayerSaver(state)

    results = (await validate(saver)).results.values()
    assert [failure for result in results for failure in result.failures] == []
    assert all(result.detected for result in results) and sum(result.tests_passed for result in results) >= 81
    assert all([(await state.verify(head.namespace)).ok for head in await state.namespaces()])


async def test_it_works_blocking_over_http_and_from_a_thread(state, database_url):
    async with serving(state) as url, statelayer.connect(url) as remote:
        await noting(StateLayerSaver(remote)).ainvoke({"notes": ["over HTTP"]}, thread())
    graph = noting(StateLayerSaver(state))
    await asyncio.to_thread(graph.invoke, {"notes": ["from a thread"]}, thread())
    with pytest.raises(statelayer.ConfigurationError, match="ainvoke"):
        graph.get_state(thread())
    with statelayer.connect_sync(database_url) as blocking:
        graph = noting(StateLayerSaver(blocking))
        graph.invoke({"notes": ["blocking"]}, thread())
        assert len(list(graph.get_state_history(thread()))) == 9
        assert (await graph.aget_state(thread())).values["notes"][::2] == ["over HTTP", "from a thread", "blocking"]


async def test_any_string_is_a_thread_id_of_its_own(state):
    ids = [" ", "a/b", "a%2Fb", "*", "..", "$x", "é", "e\u0301", "\0", "\ud800", "x" * 5000, "x" * 5000 + "y", "A", "a"]
    saver = StateLayerSaver(state)
    for number, id in enumerate(ids):
        await noting(saver).ainvoke({"notes": [number]}, thread(id))
    for number, id in enumerate(ids):
        found = await saver.aget_tuple(thread(id))
        assert (found.config["configurable"]["thread_id"], found.checkpoint["channel_values"]["notes"]) == (
            id,
            [number, "seen"],
        )


async def test_an_unchanged_channel_is_stored_once_and_a_huge_one_in_parts(state):
    fixed, graph = (HumanMessage("hello"), {1: os.urandom(5_000_000)}), noting(StateLayerSaver(state))
    await graph.ainvoke({"fixed": fixed}, thread())
    stored = len(await state.events("/threads/t", pattern="/threads/t/graph/channels/fixed/**"))
    await graph.ainvoke({"notes": ["again"]}, thread())
    assert len(await state.events("/threads/t", pattern="/threads/t/graph/channels/fixed/**")) == stored > 10
    await graph.checkpointer.acopy_thread("t", "copy")
    assert tuple((await graph.aget_state(thread("copy"))).values["fixed"]) == fixed


async def test_deleting_and_pruning_erase_the_content_and_the_chain_still_checks(state, sql):
    saver = StateLayerSaver(state)
    graph = noting(saver)
    await graph.ainvoke({"fixed": ["the old secret"]}, thread())
    await graph.ainvoke({"fixed": ["the new secret"]}, thread())
    await saver.aprune(["t"])
    assert not holds(sql, "old secret") and (await graph.aget_state(thread())).values["fixed"] == ["the new secret"]
    await saver.adelete_thread("t")
    assert not holds(sql, "secret") and await state.facts("/threads/**") == []
    assert (await state.verify("/threads/t")).ok
    assert await graph.ainvoke({"notes": []}, thread()) == {"notes": ["seen"]}


async def test_pruning_keeps_what_a_delta_channel_is_rebuilt_from(state):
    class Deltas(TypedDict):
        notes: Annotated[list, DeltaChannel(lambda notes, writes: notes + [it for some in writes for it in some])]

    graph = noting(StateLayerSaver(state), schema=Deltas)
    for number in range(3):
        await graph.ainvoke({"notes": [number]}, thread())
    await graph.checkpointer.aprune(["t"])
    assert (await graph.aget_state(thread())).values["notes"] == [0, "seen", 1, "seen", 2, "seen"]


@pytest.mark.parametrize("is_new", [True, False])
@pytest.mark.parametrize("shares_a_saver", [True, False])
async def test_of_two_racers_on_a_thread_one_is_told(state, is_new, shares_a_saver, monkeypatch):
    first = StateLayerSaver(state)
    graphs = [noting(first), noting(first if shares_a_saver else StateLayerSaver(state))]
    if not is_new:
        await graphs[0].ainvoke({"notes": []}, thread())
    both_have_loaded, load = asyncio.Barrier(2), StateLayerSaver.aget_tuple

    async def load_together(saver, config):
        return (await load(saver, config), await both_have_loaded.wait())[0]

    with monkeypatch.context() as patch:
        patch.setattr(StateLayerSaver, "aget_tuple", load_together)
        racers = [graph.ainvoke({"notes": [name]}, thread()) for graph, name in zip(graphs, "ab", strict=True)]
        outcomes = await asyncio.gather(*racers, return_exceptions=True)
    [won], [lost] = ([it for it in outcomes if isinstance(it, kind)] for kind in (dict, statelayer.VersionConflict))
    assert (await graphs[0].aget_state(thread())).values == won and "Another caller" in str(lost)


async def test_a_look_at_its_checkpoint_does_not_let_an_overtaken_caller_win(state):
    has_begun, may_end = asyncio.Event(), asyncio.Event()

    async def note(so_far):
        if not has_begun.is_set():
            has_begun.set()
            await may_end.wait()

    graph = noting(StateLayerSaver(state), note)
    slow = asyncio.create_task(graph.ainvoke({"notes": ["slow"]}, thread(), durability="sync"))
    await has_begun.wait()
    its_checkpoint = (await graph.aget_state(thread())).config
    won = await graph.ainvoke({"notes": ["quick"]}, thread())
    await graph.aget_state(its_checkpoint)
    may_end.set()
    with pytest.raises(statelayer.VersionConflict):
        await slow
    assert (await graph.aget_state(thread())).values == won
