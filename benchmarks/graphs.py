"""Steps of a LangGraph graph per second, on our saver and on LangGraph's own for PostgreSQL."""

from typing import Any, TypedDict

from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
from langgraph.graph import END, START, StateGraph
from psycopg.rows import dict_row
from psycopg_pool import AsyncConnectionPool

import statelayer
from benchmarks.load import Figures, drive, value
from statelayer.integrations.langgraph import StateLayerSaver

STEPS = 10


class Order(TypedDict):
    step: int
    order: dict[str, Any]


async def _step(order: Order) -> Order:
    return {"step": order["step"] + 1, "order": value(order["step"])}


async def _next(order: Order) -> str:
    return "step" if order["step"] < STEPS else END


async def _steps(saver: Any, threads: int) -> Figures:
    """Each call is a new thread, and returns once all its checkpoints are durable."""
    graph = StateGraph(Order).add_node("step", _step).add_edge(START, "step").add_conditional_edges("step", _next)
    compiled = graph.compile(checkpointer=saver)
    figures = await drive(lambda n: compiled.ainvoke({"step": 0}, {"configurable": {"thread_id": str(n)}}), threads)
    return {name: figure * STEPS if name == "rate" else figure / STEPS for name, figure in figures.items()}


async def ours(url: str, threads: int) -> Figures:
    async with statelayer.connect(url) as state:
        return await _steps(StateLayerSaver(state), threads)


async def langgraphs(url: str, threads: int) -> Figures:
    options = {"autocommit": True, "prepare_threshold": 0, "row_factory": dict_row}
    async with AsyncConnectionPool(url, min_size=threads, max_size=threads + 1, kwargs=options, open=False) as pool:
        await (saver := AsyncPostgresSaver(pool)).setup()
        return await _steps(saver, threads)


async def unsaved(_: str, threads: int) -> Figures:
    return await _steps(None, threads)
