"""A retry by hand warns if it goes after a later run of its lane."""

import pytest

import statelayer
from statelayer import Write
from tests.rig.working import working


@pytest.fixture
def copying(app):
    """Subscribes a workflow whose first attempt fails on the value `fails`, and which asks on the value `asks`."""

    @app.workflow("copy")
    async def copy(run):
        if run.event.value == "fails" and run.attempt == 1:
            raise statelayer.BusinessError("down")
        if run.event.value == "asks":
            await run.ask("Go on?")

    def subscribe(order_by):
        app.subscribe("s", "/tasks/*/in/*", workflow="copy", **({"order_by": order_by} if order_by else {}))
        return app

    return subscribe


@pytest.mark.parametrize(
    ("order_by", "path", "value", "words"),
    [
        ("path", "/tasks/T/in/a", "works", "has already completed"),
        ("namespace", "/tasks/T/in/b", "works", "has already completed"),
        ("namespace", "/tasks/T/in/b", "asks", "is already under way"),
        ("path", "/tasks/T/in/b", "works", None),
        ("namespace", "/tasks/U/in/a", "works", None),
        ("path", "/tasks/T/in/a", "fails", None),
        (None, "/tasks/T/in/a", "works", None),
    ],
)
async def test_a_retry_warns_only_if_a_later_run_of_its_lane_goes_first(state, copying, order_by, path, value, words):
    async with working(state, copying(order_by)) as scratch:
        for write in [("/tasks/T/in/a", "works"), ("/tasks/T/in/a", "fails"), (path, value)]:
            await state.write(*write)
        await scratch.run_until_idle()
        _, failed, later = await state.runs()
        warnings = (await state.retry(failed.id, idempotency_key="k")).warnings
        await scratch.run_until_idle()
        assert (await state.retry(failed.id, idempotency_key="k")).warnings == warnings
    assert [it["code"] for it in warnings] == (["out_of_order"] if words else [])
    assert all(words in it["message"] and later.id in it["message"] for it in warnings)
    assert (await state.run(failed.id)).warnings == []


async def test_a_later_write_of_the_same_batch_counts(state, copying):
    async with working(state, copying("namespace")):
        await state.write_many([Write("/tasks/T/in/a", "fails"), Write("/tasks/T/in/b", "works")])
    [failed] = await state.runs(status="failed")
    assert (await state.retry(failed.id)).warnings


async def test_a_repeat_does_not_warn_of_a_run_that_came_after_the_retry(state, copying):
    async with working(state, copying("path")) as scratch:
        await state.write("/tasks/T/in/a", "fails")
        await scratch.run_until_idle()
        [failed] = await state.runs()
        await state.retry(failed.id, idempotency_key="k")
        await state.write("/tasks/T/in/a", "works")
    assert (await state.retry(failed.id, idempotency_key="k")).warnings == []
