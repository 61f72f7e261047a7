import asyncio

from tests.api.calling import ok, refused
from tests.client.projected import projecting
from tests.rig.working import working


async def test_a_projection_is_listed_with_its_error_then_reset_and_deleted(api, state):
    for task, value in enumerate([1, "broken", 3]):
        await api.write(f"/tasks/{task}/paid", value)
    async with working(state, projecting()):
        pass
    [listed] = ok(await api.look("projections"))["items"]
    for shown in (listed, *ok(await api.look("status"))["projections"]):
        assert shown.items() >= {"id": "seen", "version": 3, "position": 1, "lag": 2}.items()
        assert shown["error"]["message"] == "At position 2, /tasks/1/paid: ValueError: broken"
    reset = ok(await api.post("/v1/projections/seen/reset"))
    assert (reset["position"], reset["lag"], reset["error"]) == (0, 3, None)
    assert ok(await api.delete("/v1/projections/seen"))["id"] == "seen"
    assert ok(await api.look("projections")) == {"items": [], "next": None}
    refused(await api.post("/v1/projections/seen/reset"), 404, "not_found")
    refused(await api.delete("/v1/projections/seen"), 404, "not_found")


async def test_a_wait_ends_once_the_event_is_in(api, state):
    async with working(state, projecting()):
        pass
    event = await api.write("/tasks/T/paid", 1)
    polling = asyncio.create_task(api.look("projections/seen/wait", eventId=event["id"], wait=15))
    for query in ({}, {"wait": 0.05}):
        assert ok(await api.look("projections/seen/wait", eventId=event["id"], **query)) == {"projected": False}
    async with working(state, projecting()):
        assert ok(await polling) == {"projected": True}
    refused(await api.look("projections/other/wait", eventId=event["id"]), 404, "not_found")
    refused(await api.look("projections/seen/wait", eventId="x"), 404, "not_found")
    refused(await api.look("projections/seen/wait"), 422, "invalid_request")


async def test_any_key_may_wait_for_an_event_that_it_may_read(admin, state):
    holder = await admin.with_key("seller:1", read=["/tasks/T/**"])
    async with working(state, projecting()):
        own, other = [await admin.write(f"/tasks/{task}/paid", 1) for task in "TU"]
    assert ok(await holder.look("projections/seen/wait", eventId=own["id"])) == {"projected": True}
    refused(await holder.look("projections/seen/wait", eventId=other["id"]), 404, "not_found")
