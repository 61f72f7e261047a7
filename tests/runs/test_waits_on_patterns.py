import asyncio

import pytest

import statelayer
from statelayer import Write
from tests.rig.working import only_run, working


async def test_the_first_fact_that_fits_is_returned_even_if_it_was_replaced_before_the_run_woke(state, app, on_go):
    @on_go()
    async def handler(run):
        offer = await run.wait_for("/bids/T/{seller}/offer", condition="$event.value lte 100")
        await run.sleep(10)
        run.write("/tasks/T/out", [offer.path, offer.version, offer.value])

    await state.write("/bids/T/early/offer", 500)
    async with working(state, app):
        await state.write("/tasks/T/go", 1)
    for path, value in [("b/note", 1), ("b/offer/draft", 1), ("z/offer", 90), ("a/offer", 80), ("z/offer", 200)]:
        await state.write(f"/bids/T/{path}", value)
    async with working(state, app) as scratch:
        await scratch.advance(11)
    out = await state.read("/tasks/T/out")
    assert (out.value, out.reads) == (["/bids/T/z/offer", 1, 90], [{"path": "/bids/T/z/offer", "version": 1}])


async def test_of_the_facts_that_are_there_the_oldest_is_returned_and_a_deleted_one_is_not(state, app, on_go):
    @on_go()
    async def handler(run):
        run.write("/bids/T/replaced", "new")
        return (await run.wait_for("/bids/T/**", condition="$event.value eq old")).path

    for name in ("gone", "replaced", "z", "a"):
        await state.write(f"/bids/T/{name}", "old")
    await state.delete("/bids/T/gone")
    async with working(state, app):
        await state.write("/tasks/T/go", 1)
    assert (await only_run(state)).result == "/bids/T/z"


@pytest.mark.parametrize("segment", ["plain", "100%", "a_b", "back\\slash", "it's", "验收"])
async def test_a_write_wakes_the_runs_that_wait_for_it_and_no_others(state, database_url, app, on_go, segment, sql):
    passes = []

    @on_go()
    async def handler(run):
        passes.append(None)
        targets = [f"/bids/T/*/{segment}", f"/bids/{segment}/exact", f"/mail/{segment}/**"]
        return [it.value for it in await asyncio.gather(*map(run.wait_for, targets))]

    async with working(state, app) as scratch, statelayer.connect(database_url) as other:
        await state.write("/tasks/T/go", 1)
        await scratch.run_until_idle()
        await other.write_many([Write("/bids/T/x/other", 0), Write(f"/bids/{segment}/exact/below", 0)])
        await scratch.run_until_idle()
        assert (len(passes), sql("SELECT count(*) FROM state_waits")[0][0]) == (1, 3)
        for value, path in enumerate([f"/mail/{segment}", f"/bids/{segment}/exact", f"/bids/T/x/{segment}"]):
            await other.write(path, value)
            await scratch.run_until_idle()
            assert len(passes) == value + 2
    assert ((await only_run(state)).result, sql("SELECT count(*) FROM state_waits")[0][0]) == ([2, 1, 0], 0)


async def test_a_fact_that_comes_as_the_run_parks_is_not_missed(state, app, on_go, monkeypatch):
    commit = state.engine.committer.commit

    async def write_then_commit(proposal):
        monkeypatch.undo()
        await state.write("/bids/T/a/offer", 1)
        return await commit(proposal)

    @on_go()
    async def handler(run):
        if not await state.read("/bids/T/a/offer"):
            monkeypatch.setattr(state.engine.committer, "commit", write_then_commit)
        return (await run.wait_for("/bids/T/*/offer")).value

    async with working(state, app):
        await state.write("/tasks/T/go", 1)
    assert (await only_run(state)).result == 1


async def test_a_fact_after_the_deadline_does_not_count_and_a_cancelled_run_leaves_no_wait(state, app, on_go, sql):
    @on_go()
    async def handler(run):
        return [await run.wait_for("/bids/T/*", timeout=60)]

    async with working(state, app) as scratch:
        await state.write_many([Write("/tasks/A/go", 1), Write("/tasks/B/go", 1)])
    await state.cancel((await only_run(state, namespace="/tasks/B")).id)
    assert sql("SELECT count(*) FROM state_waits")[0][0] == 1
    await scratch.advance(61)
    await state.write("/bids/T/late", 1)
    async with working(state, app):
        pass
    assert (await only_run(state, namespace="/tasks/A")).result == [None]


async def test_a_pattern_over_many_namespaces_is_refused(state, app, on_go):
    @on_go()
    async def handler(run):
        await run.wait_for("/bids/*/offer")

    async with working(state, app):
        await state.write("/tasks/T/go", 1)
    assert (error := (await only_run(state)).error).code == "invalid_pattern" and "one namespace" in error.message


async def test_facts_that_do_not_fit_do_not_count_against_the_limit_on_reads(database_url, app, on_go):
    @on_go()
    async def handler(run):
        return (await run.wait_for("/bids/T/*", condition="$event.value eq 9")).value

    async with statelayer.connect(database_url, max_pattern_reads=3) as state:
        async with working(state, app) as scratch:
            await state.write("/tasks/T/go", 1)
            for number in range(10):
                await scratch.run_until_idle()
                await state.write(f"/bids/T/{number}", number)
        assert (await only_run(state)).result == 9
