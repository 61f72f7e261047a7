"""The rules under test. Every write of a run is blind, so that one made twice would show."""

import asyncio

import statelayer

app = statelayer.App()


@app.workflow("accept")
async def accept(run: statelayer.RunContext) -> None:
    """Slow enough for a fault to find it between its two commits."""
    run.write(f"{run.event.path}/review", "begun")
    await run.step("review", asyncio.sleep, 0.02)
    await asyncio.sleep(0.3)
    run.write(f"{run.event.path}/acceptance", run.event.value)


def _writing(path: str) -> dict[str, object]:
    return {"id": "write", "stateWrites": [{"path": path, "value": "$event.value"}]}


_PAID = {"id": "paid", "waitFor": {"path": "/payments/{task}/{delivery}"}}
app.define("workflows", "settle", {"nodes": [_PAID, _writing("/ledger/{task}/{delivery}")]})
app.define("workflows", "audit", {"nodes": [_writing("/audits/{space}/{$event.seq}")]})
app.subscribe("accept", "/tasks/*/deliveries/*", workflow="accept")
app.subscribe("settle", "/tasks/{task}/deliveries/{delivery}/acceptance", workflow="settle")

# The load defines this one, as a draft and published by turns.
AUDIT = {
    "pattern": "/registers/{space}/r0",
    "action": {"type": "execute_workflow", "workflowId": "audit"},
    "orderBy": "namespace",
}
