"""A report: a planner fans out, a reducer gathers, a bounded review loop, a person's approval, and a handoff."""

import operator
from typing import Annotated, Any, Literal, TypedDict

from langchain_core.language_models import BaseChatModel
from langgraph.graph import END, START, StateGraph
from langgraph.types import Command, Send, interrupt

import statelayer

MOST_REVIEWS = 2


class Report(TypedDict, total=False):
    topic: str
    headings: list[str]
    sections: Annotated[list[str], operator.add]
    draft: str
    reviews: int
    speaker: str
    answer: str


def report_graph(model: BaseChatModel) -> StateGraph[Any]:
    async def say(prompt: str) -> str:
        return (await model.ainvoke(prompt)).text

    async def plan(report: Report) -> Report:
        return {"headings": (await say(f"Plan: give one heading a line for {report['topic']}")).splitlines()}

    async def write(section: dict[str, str]) -> Report:
        return {"sections": [await say(f"Write: {section['heading']}")]}

    def gather(report: Report) -> Report:
        return {"draft": "\n".join(report["sections"]), "reviews": 0, "speaker": "writer"}

    async def review(report: Report) -> Command[Literal["review", "approve"]]:
        better, reviews = await say(f"Review: reply OK, or a better draft.\n{report['draft']}"), report["reviews"] + 1
        update = {"reviews": reviews, "draft": report["draft"] if better == "OK" else better}
        return Command(update=update, goto="approve" if better == "OK" or reviews == MOST_REVIEWS else "review")

    def approve(report: Report) -> Report:
        verdict = interrupt({"question": "Publish it?", "options": ["publish", "ask legal"], "draft": report["draft"]})
        return {"speaker": "legal"} if verdict == "ask legal" else {}

    async def answer(report: Report) -> Report:
        return {"answer": await say(f"Answer as the {report['speaker']}: {report['draft']}")}

    graph = (
        StateGraph(Report).add_node(plan).add_node(write).add_sequence([gather, review]).add_sequence([approve, answer])
    )
    graph.add_conditional_edges(
        "plan", lambda report: [Send("write", {"heading": it}) for it in report["headings"]], ["write"]
    )
    return graph.add_edge(START, "plan").add_edge("write", "gather").add_edge("answer", END)


def report_writer(model: BaseChatModel) -> statelayer.App:
    app = statelayer.App()
    app.agent("report")(report_graph(model).compile())
    app.subscribe("on-report-request", "/reports/*/request", agent="report", operators=["editor:*"])
    return app
