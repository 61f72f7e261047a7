"""A support desk: an order query and a refund, as subgraphs under a supervisor, in a conversation that may switch.

What the user says is only a `candidate`. A policy lets nobody but the order tool write `verified`, and no refund is
recorded without it. The model only proposes what a message means.
"""

import json
import re
from collections.abc import Awaitable, Callable
from typing import Any, TypedDict

from langchain_core.language_models import BaseChatModel
from langgraph.graph import END, START, StateGraph
from langgraph.types import interrupt

import statelayer
from statelayer.integrations.langgraph import current_run
from statelayer.integrations.sessions import Sessions

ORDERS = {"A-1001": {"status": "delivered", "cents": 4200}, "A-1002": {"status": "in transit", "cents": 990}}
INSTRUCTIONS = """Say what the message means for the conversation, as JSON:
{"action": "create" | "continue" | "switch" | "resume" | "cancel", "task_type": …, "task_id": …}."""
Pay = Callable[[str, int, str], Awaitable[Any]]
"""Takes the order, the cents, and an idempotency key."""


class Desk(TypedDict, total=False):
    message: str
    claim: str
    order: dict[str, Any]
    problem: str
    response: str


def note_the_candidate(desk: Desk) -> Desk:
    found = re.search(r"\bA-\d{4}\b", desk["message"])
    if not found:
        return {"claim": ""}
    run = current_run()
    claim = f"{run.event.path}/orders/{found[0]}"
    run.write(f"{claim}/candidate", found[0])
    return {"claim": claim}


async def wait_for_the_tool(desk: Desk) -> Desk:
    verified = await current_run().wait_for(f"{desk['claim']}/verified", timeout=30) if desk["claim"] else None
    if verified and verified.value:
        return {"order": verified.value}
    return {"problem": "I cannot find that order. " if desk["claim"] or "problem" in desk else ""}


def ask_for_the_order(desk: Desk) -> Desk:
    return {"message": str(interrupt(f"{desk['problem']}What is the order's id? It looks like A-1234."))}


def with_an_order(then: Callable[[Desk], Any]) -> Any:
    graph = StateGraph(Desk).add_sequence([note_the_candidate, wait_for_the_tool]).add_node(ask_for_the_order)
    graph.add_node("answer", then).add_edge(START, "note_the_candidate").add_edge(
        "ask_for_the_order", "note_the_candidate"
    )
    graph.add_conditional_edges("wait_for_the_tool", lambda desk: "answer" if "order" in desk else "ask_for_the_order")
    return graph.add_edge("answer", END).compile()


def support_desk(model: BaseChatModel, pay: Pay) -> tuple[statelayer.App, Sessions]:
    def tell_the_status(desk: Desk) -> Desk:
        return {"response": f"Order {desk['order']['id']} is {desk['order']['status']}."}

    async def refund(desk: Desk) -> Desk:
        run, order = current_run(), desk["order"]
        if interrupt(f"Refund {order['cents']} cents for {order['id']}?") != "yes":
            return {"response": "Nothing was refunded."}
        receipt = await run.step("pay", lambda: pay(order["id"], order["cents"], run.effect_key))
        run.write(f"{desk['claim']}/refund", receipt, expected_version=0)
        return {"response": f"{order['cents']} cents are on their way back."}

    def supervise(_: Desk) -> str:
        """The type of the task is in the path of the fact that started it."""
        return current_run().event.path.split("/")[-2]

    supervisor = (
        StateGraph(Desk).add_node("status", with_an_order(tell_the_status)).add_node("refund", with_an_order(refund))
    )
    app, claims = statelayer.App(), "/sessions/{session}/tasks/{type}/{task}/orders/{order}"
    app.workflow("desk")(supervisor.add_conditional_edges(START, supervise).compile())

    @app.workflow("order-tool")
    async def look_up(run: statelayer.RunContext) -> None:
        order = ORDERS.get(run.event.value)
        run.write(run.event.path.replace("/candidate", "/verified"), order and {"id": run.event.value, **order})

    app.subscribe("verify-order", f"{claims}/candidate", workflow="order-tool")
    app.policy("only-the-tool-verifies", f"{claims}/verified", writers=["workflow:order-tool"])
    reads = {"order": f"{claims}/verified"}
    app.policy(
        "refund-what-is-verified", f"{claims}/refund", state_reads=reads, condition="$reads.order.value.id exists"
    )

    async def resolve(message: str, summary: dict[str, Any]) -> str:
        return (await model.ainvoke([("system", INSTRUCTIONS), ("user", json.dumps([summary, message]))])).text

    return app, Sessions(app, {"status": "desk", "refund": "desk"}, resolve)
