"""The statement that commits a group has a form for single rows and one for many. Each part must work in both."""

import asyncio

import pytest

import statelayer
from statelayer.store.changes import TABLE_CHANGES
from statelayer.store.postgres import commit
from tests.rig.feeds import assert_in_order, whole_feed
from tests.rig.working import only_run, values, working

pytestmark = pytest.mark.plain_postgres


@pytest.mark.parametrize("is_packed", [False, True], ids=["lone", "packed"])
async def test_every_part_of_the_statement_does_its_job(postgres_url, monkeypatch, is_packed):
    sent, statement_text, app = set(), commit.statement_text, statelayer.App()

    def noting(parts, packed, is_one_namespace):
        sent.update(parts)
        return statement_text(parts, packed, is_one_namespace and not is_packed)

    monkeypatch.setattr(commit, "statement_text", noting)
    if is_packed:
        monkeypatch.setattr(commit, "needs_packing", lambda _: True)
    app.index("i", "/tasks/T/*", ["$event.value"])
    app.subscribe("s", "/tasks/*/go", workflow="w")
    app.define("agents", "far", {"kind": "pull"})
    app.subscribe("limited", "/tasks/*/ship", agent="far", rate_limit={"limit": 1, "seconds": 3600})

    @app.workflow("w")
    async def settle(run):
        await asyncio.gather(*(run.read(f"/prices/all/{n}") for n in range(40)))
        reply = await run.wait_for("/tasks/T/reply")
        if run.attempt == 1:
            raise statelayer.BusinessError("not_yet", "Try again.")
        run.write("/tasks/T/settled", reply.value)

    async with statelayer.connect(postgres_url) as other:
        root = await other.write("/tasks/T/old", "kept")
    async with statelayer.connect(postgres_url) as state, working(state, app) as scratch:
        for n in range(20):
            await state.write("/tasks/T/spare", n)
        await state.write_many([statelayer.Write("/tasks/T/spare", 1), statelayer.Write("/tasks/U/a", 1)])
        await state.write("/tasks/T/spare", 1, guards=[{"path": "/tasks/U/a", "exists": True}])
        first = await state.write("/tasks/T/go", 1, idempotency_key="k", caused_by=root.id)
        await scratch.run_until_idle()
        assert await state.write("/tasks/T/go", 1, idempotency_key="k", caused_by=root.id) == first
        assert (await state.write("/tasks/T/old", "lost", if_absent=True)).value == "kept"
        await state.delete("/tasks/T/spare")
        await state.write("/tasks/T/reply", "paid")
        await scratch.run_until_idle()
        await state.retry((await only_run(state, status="failed")).id)
        await scratch.run_until_idle()
        assert (await only_run(state)).status == "completed"
        facts = {"/tasks/T/old": "kept", "/tasks/T/go": 1, "/tasks/T/reply": "paid", "/tasks/T/settled": "paid"}
        assert await values(state, "/tasks/T/*") == facts
        assert [it.path for it in await state.facts("/tasks/T/*", where="$event.value eq paid")] == [*facts][2:]
        await state.write_many([statelayer.Write(f"/tasks/{task}/ship", 1) for task in "UV"])
        assert [len(await state.claim("far", limit=2)) for _ in range(2)] == [1, 0]
        assert (await state.verify("/tasks/T")).ok
        assert_in_order(await whole_feed(state))
    assert sent == {*commit.CHECKS, *TABLE_CHANGES}
