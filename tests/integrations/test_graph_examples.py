import asyncio

import pytest
from langgraph.types import Command

import statelayer
from examples.report_writer import report_graph, report_writer
from statelayer.integrations.langgraph import StateLayerSaver
from tests.integrations import scripted
from tests.rig.remote import remote
from tests.rig.working import only_run, values, working


async def test_the_support_desk_asks_again_switches_and_refunds_once_despite_a_kill(state, processes):
    paid = {}

    def bank(call):
        is_new = call.json["key"] not in paid
        return 200, {"isNew": is_new, "receipt": paid.setdefault(call.json["key"], f"R{len(paid) + 1}")}

    async def say(message):
        return (await scripted.sessions.send(state, "C", message)).text

    with remote(bank) as server:
        processes.env.update(BANK=server.url, STATELAYER_LEASE_SECONDS="1", STATELAYER_POLL_SECONDS="0.1")
        await state.apply(scripted.app.definitions)
        first = processes.start("worker", "--app", "tests.integrations.scripted:app")
        assert await say("I want my money back") == "What is the order's id? It looks like A-1234."
        assert (await say("it is 1001, I think")).startswith("I cannot find that order.")
        assert await say("where is A-1002?") == "Order A-1002 is in transit."
        assert (await say("back to the refund")).startswith("I cannot find that order.")
        with pytest.raises(statelayer.Forbidden):
            await state.write("/sessions/C/tasks/refund/refund-1/orders/A-1001/verified", {}, actor="workflow:desk")
        assert await say("A-1001") == "Refund 4200 cents for A-1001?"
        last = asyncio.create_task(say("yes"))
        assert await asyncio.to_thread(first.wait, 60) == -9
        processes.start("worker", "--app", "tests.integrations.scripted:app")
        assert await last == "4200 cents are on their way back."
    assert (server.calls.qsize(), len(paid)) == (2, 1)
    assert list((await values(state, "/sessions/C/tasks/*/*/orders/*/refund")).values()) == [{"receipt": "R1"}]


async def test_the_report_is_written_approved_handed_off_replayed_and_forked(state):
    def review(text):
        return text.partition("\n")[2] + "!"

    script = {"Plan:": "Costs\nRisks", "Write:": lambda text: f"On {text[7:]}.", "Review:": review, "Answer": str}
    model = scripted.Scripted(script=script)
    async with working(state, report_writer(model)) as scratch:
        await state.write("/reports/R/request", {"topic": "tariffs"})
        await scratch.run_until_idle()
        run = await only_run(state)
        assert run.prompt["draft"] == "On Costs.\nOn Risks.!!"
        await state.resume(run.id, "ask legal")
    result = (await state.read(f"/reports/R/agents/report/results/{run.event_id}")).value
    assert result["answer"].startswith("Answer as the legal") and result["reviews"] == 2

    graph, thread = report_graph(model).compile(StateLayerSaver(state)), {"configurable": {"thread_id": run.id}}
    original = [it async for it in graph.aget_state_history(thread)]
    before_review = next(it for it in reversed(original) if it.next == ("review",))
    assert (await graph.ainvoke(None, before_review.config))["draft"] == result["draft"]
    await graph.ainvoke(None, await graph.aupdate_state(before_review.config, {"draft": "Shorter."}))
    assert (await graph.ainvoke(Command(resume="publish"), thread))["answer"] == "Answer as the writer: Shorter.!!"
    assert [(await graph.aget_state(it.config)).values for it in original] == [it.values for it in original]
    assert (await state.verify(f"/threads/{run.id}")).ok
