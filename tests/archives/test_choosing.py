"""Which namespaces are archived, and why the others are left."""

from datetime import timedelta

import pytest

from statelayer import App, InvalidPattern, InvalidRequest, InvalidState, Write
from statelayer.store import log, meta
from tests.archives.archiving import TASK, archive, let_a_day_pass, rows_of
from tests.rig.working import only_run, working


def reasons(page):
    return {it.namespace: it.reason for it in page}


async def test_only_idle_namespaces_that_match_go_and_never_the_definitions(state, task, folder):
    let_a_day_pass(state)
    await state.write("/tasks/busy/note", 1)
    assert await state.archive("/**", idle=timedelta(days=2), to=folder) == []
    assert reasons(await state.archive("/tasks/*", idle="1h", to=folder)) == {TASK: None}
    assert await archive(state, folder, "/$system/*") == []
    assert reasons(await archive(state, folder, "/**")) == {"/rates/eur": None, "/tasks/busy": None}
    assert await state.definition("indexes", "by-cents")


async def test_a_dry_run_moves_nothing(state, task, folder):
    before = await rows_of(state)
    [would] = await archive(state, folder, dry_run=True)
    assert would.to_dict() == {"namespace": TASK, "events": 4, "archived": False, "file": None, "reason": None}
    assert await rows_of(state) == before and not folder.exists()


@pytest.mark.parametrize("window", [3, log.WINDOW])
async def test_pages_reach_every_namespace_once(state, folder, monkeypatch, window):
    names = [f"/{kind}/{number}" for kind in "ab" for number in range(4)]
    await state.write_many([Write(name, 1) for name in names])
    monkeypatch.setattr(log, "WINDOW", window)
    found = page = await archive(state, folder, "/*/*", limit=2)
    while page.next:
        found += (page := await archive(state, folder, "/*/*", limit=2, cursor=page.next))
    assert [it.namespace for it in found if it.archived] == names


async def test_whatever_an_unfinished_run_needs_is_left_until_it_ends(state, folder):
    app = App()
    app.subscribe("s", "/tasks/*/go", workflow="w")

    @app.workflow("w")
    async def wait(run):
        await run.read("/rates/eur/today")
        await run.wait_for("/votes/V/*")

    await state.write_many([Write(path, 1) for path in ("/rates/eur/today", "/votes/V", "/other/O")])
    root = await state.write("/orders/O", 1)
    cause = await state.write("/carts/C", 1, caused_by=root.id)
    async with working(state, app) as scratch:
        await state.write(f"{TASK}/go", 1, caused_by=cause.id)
        await scratch.run_until_idle()
        run = await only_run(state)
        await state.write(f"/threads/{run.id}/graph/latest", 1)
        needs = {
            TASK: "lives in it",
            f"/threads/{run.id}": "has it as its thread",
            "/rates/eur": "has read it",
            "/votes/V": "waits for a fact in it",
            "/carts/C": "descends from it",
            "/orders/O": "descends from it",
        }
        left = {name: f"The unfinished run {run.id} {need}." for name, need in needs.items()}
        assert reasons(await archive(state, folder, "/**")) == {**left, "/other/O": None}
        await state.write("/votes/V/yes", 1)
        await scratch.run_until_idle()
        await scratch.advance(3600)
    assert reasons(await archive(state, folder, "/**")) == dict.fromkeys(needs)


async def test_a_namespace_that_a_projection_has_not_passed_is_left(state, folder):
    app = App()

    @app.projection("seen", "/tasks/**")
    async def see(connection, events):
        pass

    async with working(state, app):
        await state.write("/tasks/early", 1)
    await state.write("/tasks/late", 1)
    found = reasons(await archive(state, folder, "/tasks/*"))
    assert found == {"/tasks/early": None, "/tasks/late": "The projection 'seen' has not passed it."}


async def test_a_damaged_namespace_is_left_as_the_evidence_that_it_is(state, task, folder, sql):
    sql(f"UPDATE state_current SET value = '1' WHERE path = '{TASK}/settlement'")
    assert reasons(await archive(state, folder)) == {TASK: "It is damaged. Run verify on it."}
    assert not folder.exists()


async def test_nothing_is_archived_until_an_upgrade_is_finished(state, task, folder, monkeypatch):
    async def is_unfinished(_):
        return True

    monkeypatch.setattr(meta, "may_have_old_readers", is_unfinished)
    with pytest.raises(InvalidState, match="migrate --finish"):
        await archive(state, folder)


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
async def test_a_part_of_a_namespace_and_a_duration_without_a_unit_are_refused(state, folder):
    with pytest.raises(InvalidPattern, match="whole namespaces"):
        await archive(state, folder, "/tasks/*/escrow")
    for idle in ("365", 365, "0s", "-1d", "1 year"):
        with pytest.raises(InvalidRequest, match="idle must be a duration"):
            await state.archive("/**", idle=idle, to=folder)
