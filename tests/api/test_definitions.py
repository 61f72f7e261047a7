from tests.api.calling import PULL, ok, refused
from tests.api.expectations import DEFINITIONS


async def test_each_kind_is_put_read_listed_and_deleted(api):
    for kind, definition in DEFINITIONS.items():
        url = f"/v1/{kind}/名 1"
        stored = ok(await api.put(url, json=definition))
        assert stored.items() >= {**definition, "id": "名 1", "version": 1}.items()
        assert ok(await api.put(url, json=definition)) == ok(await api.get(url)) == stored
        assert ok(await api.look(kind)) == {"items": [stored], "next": None}
        assert ok(await api.delete(url))["id"] == "名 1"
        refused(await api.get(url), 404, "not_found")
        refused(await api.delete(url), 404, "not_found")


async def test_a_bad_definition_names_its_field(api):
    reply = await api.put("/v1/subscriptions/s", json={"pattern": "/a/*", "action": PULL, "conditon": "x"})
    assert "Did you mean condition?" in refused(reply, 422, "invalid_definition")
    refused(await api.put("/v1/agents/a", content=b'{"kind": "pull", "\\ud800": 1}'), 422, "invalid_definition")


async def test_apply_defines_all_or_nothing_and_can_be_tried_first(api):
    definitions = {"subscriptions": {"s": {"pattern": "/a/*", "action": PULL}}}
    [tried] = ok(await api.post("/v1/apply", json={"definitions": definitions, "dryRun": True}))["items"]
    assert tried.items() >= {"kind": "subscriptions", "id": "s", "change": "created"}.items()
    assert [warning["code"] for warning in tried["warnings"]] == ["unknown_action"]
    bad = {**definitions, "agents": {"far": {"kind": "pigeon"}}}
    refused(await api.post("/v1/apply", json={"definitions": bad}), 422, "invalid_definition")
    assert await api.each("id", "subscriptions") == []

    ok(await api.post("/v1/apply", json={"definitions": definitions}))
    assert await api.each("id", "subscriptions") == ["s"]


async def test_a_backfill_runs_over_past_events(api):
    await api.write("/tasks/T/in/1", 1)
    await api.subscribe_pull_agent()
    url = "/v1/subscriptions/wake/backfill"
    assert ok(await api.post(url, json={"dry_run": True})) == {"matched": 1, "created": 0, "next": None, "archived": 0}
    assert ok(await api.post(url)) == {"matched": 1, "created": 1, "next": None, "archived": 0}


async def test_the_field_a2a_is_replied_as_it_is_written_and_stored_as_release_0_1_stored_it(admin):
    for spelling in ("a2A", "a2a"):
        agent = ok(await admin.put("/v1/agents/far", json={"kind": "pull", spelling: True}))
        assert agent == {"id": "far", "version": 1, "kind": "pull", "a2a": True, "warnings": []}
    assert '"value":{"a2A":true,"kind":"pull"}' in (await admin.get("/v1/facts/$system/agents/far")).text
    assert ok(await admin.post("/v1/agents/far/rollback", json={"version": 1})) == agent
