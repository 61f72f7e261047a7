"""`python -m tests.release.keeping` stores this version's samples. An earlier version's are never made again."""

import asyncio
import operator
import re
import sqlite3
from contextlib import closing
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, TypedDict

from langgraph.graph import START, StateGraph
from langgraph.types import interrupt

import statelayer
from statelayer.integrations.langgraph import StateLayerStore
from tests.rig.postgres import Cluster
from tests.rig.working import nodes, working

FOLDER = Path(__file__).with_name("stored")
VALUE = {"z": 1.0, "a": [10**30, None, "\0验收"]}
INDEX = {"dims": 2, "embed": lambda texts: [[len(text), 1] for text in texts]}
app = statelayer.App()


@app.workflow("review")
async def review(run):
    run.write("/tasks/T/noted", await run.step("note", lambda: run.attempt))
    run.write("/tasks/T/verdict", [(await run.read("/tasks/T/odd")).version, await run.ask("Accept?")])


class Said(TypedDict):
    said: Annotated[list, operator.add]


steps = [("first", lambda _: {"said": [b"bytes"]}), ("second", lambda _: {"said": [interrupt("Go on?")]})]
app.workflow("graph")(StateGraph(Said).add_sequence(steps).add_edge(START, "first").compile())
app.subscribe("review", "/tasks/*/go", workflow="review")
app.subscribe("graph", "/tasks/*/go", workflow="graph")
_SETTLE = {"id": "settle", "stateWrites": [{"path": "/tasks/T/settlement", "value": "$nodes.paid.value"}]}
nodes(app, "settle", "/tasks/*/go", {"id": "paid", "waitFor": {"path": "/payments/P/paid"}}, _SETTLE)
app.policy("once", "/tasks/*/settlement", condition="$previous exists false")
app.define("agents", "far", {"kind": "pull"})
app.subscribe("far", "/tasks/*/go", agent="far")


async def fill(url):
    async with statelayer.connect(url) as state:
        async with working(state, app):
            await state.write("/tasks/T/odd", VALUE, idempotency_key="k", actor="buyer:1")
            await state.write("/tasks/T/passport", "private")
            await state.write("/tasks/T/go", {"said": ["go"]})
        await state.redact("/tasks/T/passport", reason="asked to")
        await state.write("/tasks/T/odd", "changed since it was read")
        await state.create_key("ops", admin=True)
        await StateLayerStore(state, index=INDEX).aput(("users", "ada"), "diet", {"text": "none"})
        return "".join([line async for line in state.export_lines()])


def keep(folder):
    folder.mkdir(parents=True)
    (folder / "export.jsonl").write_text(asyncio.run(fill(f"sqlite:///{folder}/state.db")), encoding="utf-8")
    with closing(sqlite3.connect(folder / "state.db")) as database:
        database.execute("VACUUM")
    (folder / "state.db-lock").unlink(missing_ok=True)
    with Cluster() as cluster:
        asyncio.run(fill(url := cluster.new_database()))
        dump = cluster.call("pg_dump", "--no-owner", "--inserts", url).stdout
    (folder / "dump.sql").write_text(re.sub(r"(?m)^(--|\\).*\n+", "", dump), encoding="utf-8")


if __name__ == "__main__":
    keep(FOLDER / version("statelayer"))
