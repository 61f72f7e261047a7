"""Redaction, erasure and pruning give the same replies in every form."""

from datetime import timedelta

import pytest

import statelayer
from tests.rig.forgetting import SECRET, places
from tests.rig.working import nodes, only_run, working


@pytest.fixture
async def copy(embedded):
    write = {"path": "/crm/张三/card", "value": "$event.value"}
    app = nodes(statelayer.App(), "w", "/people/*/passport", {"id": "n", "stateWrites": [write]})
    async with working(embedded, app):
        await embedded.write("/people/张三/passport", SECRET)
    return await embedded.read("/crm/张三/card")


async def test_a_dry_run_lists_the_copies_to_choose_from(form, copy):
    dry = await form.redact("/people/*/passport", reason="asked", dry_run=True)
    assert (dry.dry_run, dry.events[0].value, dry.derived, len(dry.runs)) == (True, SECRET, [copy], 1)
    with pytest.raises(statelayer.InvalidRequest, match="nothing was erased"):
        await form.redact("/people/*/passport", reason="asked", derived=[dry.runs[0].id])
    done = await form.redact(pattern="/people/*/passport", reason="asked", derived=[copy.id])
    assert places(done.events) == [(copy.path, 1), ("/people/张三/passport", 1)]
    assert (done.dry_run, done.derived, [event.redacted for event in done.events]) == (False, [], [True, True])


async def test_erase_is_a_number_that_lists_the_copies(form, copy):
    for dry_run in (True, False):
        erased = await form.erase(["/people/张三/passport"], reason="asked", dry_run=dry_run)
        assert (isinstance(erased, int), erased, erased.derived, erased.redaction.dry_run) == (True, 1, [copy], dry_run)
        assert (await form.read("/people/张三/passport") is not None) == dry_run


async def test_prune_takes_an_age_as_text_or_a_timedelta(form, embedded):
    embedded.engine.clock.shift -= 7200 * 10**6
    async with working(embedded, nodes(statelayer.App(), "w", "/tasks/*/go", {"id": "n"})):
        await embedded.write("/tasks/T/go", 1)
    embedded.engine.clock.shift = 0
    assert [(await form.prune(before=age, dry_run=True)).runs for age in ("3h", timedelta(hours=3), "1h")] == [0, 0, 1]
    with pytest.raises(statelayer.InvalidRequest, match="before"):
        await form.prune(before="30")
    assert ((await form.prune(before=timedelta(hours=1))).runs, (await only_run(form)).pruned) == (1, True)
