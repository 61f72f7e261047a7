import asyncio

import httpx
import pytest

import statelayer
from statelayer import Write
from tests.rig.working import only_run, working

RESOLUTION = {
    "pattern": "/tasks/{task}/resolution",
    "stateReads": {"dispute": "/tasks/{task}/dispute"},
    "condition": "$reads.dispute exists",
}


async def test_writers_may_name_a_param_and_bind_deletes_too(state):
    await state.define("policies", "own", {"pattern": "/tasks/*/bids/{agent}", "writers": ["agent:{agent}", "ops:*"]})
    await state.write("/tasks/T/bids/A", 1, actor="agent:A")
    for refused in (
        state.write("/tasks/T/bids/B", 1, actor="agent:A"),
        state.delete("/tasks/T/bids/A", actor="agent:B"),
    ):
        with pytest.raises(statelayer.Forbidden, match="'own'"):
            await refused
    assert (await state.delete("/tasks/T/bids/A", actor="ops:night")).version == 2


async def test_a_schema_judges_the_value_after_a_merge(state):
    schema = {"type": "object", "required": ["cents"], "properties": {"cents": {"type": "integer"}}}
    await state.define("policies", "shape", {"pattern": "/tasks/*/escrow", "schema": schema})
    await state.write("/tasks/T/escrow", {"cents": 5})
    assert (await state.merge("/tasks/T/escrow", {"note": "x"})).version == 2
    with pytest.raises(statelayer.SchemaViolation, match="cents"):
        await state.merge("/tasks/T/escrow", {"cents": None})


async def test_a_schema_fetches_nothing(state, tmp_path):
    (tmp_path / "outside.json").write_text("true")
    with pytest.raises(statelayer.InvalidDefinition, match="schema"):
        await state.define(
            "policies", "p", {"pattern": "/a/*", "schema": {"$ref": (tmp_path / "outside.json").as_uri()}}
        )


async def test_a_policys_reads_see_the_rest_of_the_batch(state):
    await state.define("policies", "needs-dispute", RESOLUTION)
    with pytest.raises(statelayer.PolicyViolation, match=r"\$reads.dispute exists"):
        await state.write("/tasks/T/resolution", 1)
    await state.write_many([Write("/tasks/T/resolution", 1), Write("/tasks/T/dispute", 1)])
    with pytest.raises(statelayer.PolicyViolation):
        await state.write_many([Write("/tasks/T/resolution", 2), Write("/tasks/T/dispute", op="delete")])


async def test_a_run_is_bound_too_and_its_error_fact_is_not(state):
    app = statelayer.App()
    app.workflow("resolve")(lambda run: run.write("/tasks/T/resolution", 1))
    app.subscribe("resolve", "/tasks/*/go", workflow="resolve", retry={"maxAttempts": 3})
    app.define("policies", "needs-dispute", RESOLUTION)
    app.policy("no-errors", "/tasks/*/workflows/**", writers=["nobody"])
    async with working(state, app):
        await state.write("/tasks/T/go", 1)
    run = await only_run(state)
    assert (run.status, run.attempt, run.error.type, run.error.code) == ("failed", 1, "business", "policy_violation")
    assert len(await state.facts("/tasks/*/*/*/errors/*")) == 1


async def test_policies_that_read_other_namespaces_hold_between_racing_processes(state, processes):
    for mine, rival in (("release", "refund"), ("refund", "release")):
        unless = {"stateReads": {"rival": f"/{rival}/{{id}}"}, "condition": "$reads.rival exists false"}
        await state.define("policies", mine, {"pattern": f"/{mine}/{{id}}", **unless})
    one, two = (processes.serve("--no-worker").url for _ in range(2))
    async with httpx.AsyncClient(trust_env=False, timeout=60) as http:
        for n in range(60):
            urls = (f"{one}/v1/facts/release/{n}", f"{two}/v1/facts/refund/{n}")
            replies = await asyncio.gather(*(http.put(url, json={"value": 1}) for url in urls))
            assert sorted(reply.status_code for reply in replies) == [200, 409]
