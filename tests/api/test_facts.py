import json

from tests.api.calling import ok, refused

URL = "/v1/facts/tasks/T/a"


async def test_a_fact_is_set_merged_deleted_and_read_as_it_stood(api):
    first = await api.write("/tasks/T/a", {"status": "held", "amount": 100}, actor="platform:escrow", source="cron")
    merged = ok(await api.patch(URL, json={"value": {"status": "released"}}))
    assert ok(await api.get(URL)) == merged
    deleted = ok(await api.delete(URL))

    assert (first["actor"], first["source"], first["path"]) == ("platform:escrow", "cron", "/tasks/T/a")
    assert (merged["actor"], merged["source"]) == ("anonymous", "api")
    assert merged["value"] == {"status": "released", "amount": 100}
    refused(await api.get(URL), 404, "not_found")
    refused(await api.delete(URL), 404, "not_found")
    for query, event in [({"version": 3}, deleted), ({"as_of_seq": 1}, first), ({"asOf": merged["at"]}, merged)]:
        assert ok(await api.get(URL, params=query)) == event
    assert "version=0" in refused(await api.get(URL, params={"version": 0}), 404, "not_found")
    assert await api.each("op", "history/tasks/T/a", limit=2) == ["set", "merge", "delete"]
    assert ok(await api.look(f"events/{first['id']}")) == first
    refused(await api.look("events/nonsense"), 404, "not_found")


async def test_values_come_back_as_they_went_in(api):
    text = '{"z":"a\\u0000b","a":' + "9" * 1000 + ',"验收":1.0,"e":1e+100,"n":-0.0,"snake_case":[true,null,"😀"]}'
    written = await api.put(URL, content=f'{{"value":{text}}}')
    batch = await api.post("/v1/writes", content=f'{{"writes":[{{"path":"/tasks/T/b","value":{text}}}]}}')
    routes = ("facts/tasks/T/a", "facts", "history/tasks/T/a", "events", "trace?taskId=T")
    for reply in (written, batch, *[await api.get(f"/v1/{route}") for route in routes]):
        assert f'"value":{text},' in reply.text, reply.url


async def test_null_is_a_value_and_a_missing_value_is_an_error(api):
    assert (await api.write("/tasks/T/a", None))["value"] is None
    assert "value" in refused(await api.put(URL, json={}), 422, "invalid_request")
    assert "value" in refused(await api.patch(URL), 422, "invalid_request")
    missing = await api.post("/v1/writes", json={"writes": [{"path": "/tasks/T/a"}]})
    assert "value" in refused(missing, 422, "invalid_request")
    assert ok(await api.get(URL))["version"] == 1


async def test_a_conflict_says_which_version_was_found(api):
    first = await api.write("/tasks/T/a", 1, expectedVersion=0)
    conflict = await api.attempt("/tasks/T/a", 2, expected_version=0)
    refused(conflict, 409, "version_conflict")
    assert conflict.json().items() >= {"path": "/tasks/T/a", "expectedVersion": 0, "actualVersion": 1}.items()
    assert await api.write("/tasks/T/a", 2, ifAbsent=True) == first
    guard = {"pattern": "/tasks/T/*", "unchanged_since_seq": 0}
    refused(await api.attempt("/tasks/T/b", 1, guards=[guard]), 409, "guard_failed")


async def test_a_delete_takes_its_options_from_the_body_or_the_query(api):
    cause = await api.write("/tasks/T/a", 1)
    refused(await api.delete(URL, params={"expectedVersion": 7}), 409, "version_conflict")
    refused(await api.request("DELETE", URL, json={"expectedVersion": 7}), 409, "version_conflict")
    refused(await api.delete(URL, params={"guards": '[{"path":"/tasks/T/a","exists":false}]'}), 409, "guard_failed")
    refused(await api.delete(URL, params={"expectedVersion": ""}), 422, "invalid_request")
    both = await api.request("DELETE", URL, params={"expectedVersion": 1}, json={"expected_version": 7})
    assert "expectedVersion" in refused(both, 422, "invalid_request")

    deleted = ok(await api.request("DELETE", URL, params={"caused_by": cause["id"]}, json={"actor": "ops"}))
    assert (deleted["version"], deleted["causedBy"], deleted["actor"]) == (2, cause["id"], "ops")


async def test_the_idempotency_header_is_the_same_as_the_field(api):
    header = {"Idempotency-Key": "clé-1".encode()}
    first = ok(await api.put(URL, json={"value": 1}, headers=header))
    assert await api.write("/tasks/T/a", 1, idempotencyKey="clé-1") == first
    assert ok(await api.put(URL, json={"value": 1, "idempotencyKey": "clé-1"}, headers=header)) == first
    refused(await api.put(URL, json={"value": 2}, headers=header), 422, "idempotency_mismatch")
    refused(await api.put(URL, json={"value": 1, "idempotencyKey": "other"}, headers=header), 422, "invalid_request")
    for bad in ([("Idempotency-Key", b"\xff")], [("Idempotency-Key", "")], [("Idempotency-Key", "a")] * 2):
        refused(await api.put(URL, json={"value": 1}, headers=bad), 422, "invalid_request")

    batch = {"json": {"writes": [{"path": "/tasks/T/b", "value": 1}]}, "headers": {"Idempotency-Key": "b"}}
    assert ok(await api.post("/v1/writes", **batch)) == ok(await api.post("/v1/writes", **batch))
    removal = {"headers": {"Idempotency-Key": "d"}}
    assert ok(await api.delete(URL, **removal)) == ok(await api.delete(URL, **removal))


async def test_many_writes_stand_or_fall_together(api):
    await api.write("/tasks/T/old", 1)
    writes = [
        {"path": "/tasks/T/a", "value": 1},
        {"path": "/tasks/U/b", "op": "merge", "value": {"x": 1}, "expected_version": 0},
        {"path": "/tasks/T/old", "op": "delete"},
    ]
    stale = {"path": "/tasks/V/c", "value": 1, "expectedVersion": 4}
    refused(await api.post("/v1/writes", json={"writes": [*writes, stale]}), 409, "version_conflict")
    refused(await api.post("/v1/writes", json={"writes": writes * 2}), 422, "duplicate_path")
    events = ok(await api.post("/v1/writes", json={"writes": writes, "actor": "ops"}))["events"]
    assert [(event["op"], event["seq"], event["actor"]) for event in events] == [
        ("set", 2, "ops"),
        ("merge", 1, "ops"),
        ("delete", 3, "ops"),
    ]


async def test_a_list_gives_one_page_at_a_time(api):
    writes = [{"path": f"/tasks/T/n/{n:03}", "value": {"n": n}} for n in range(120)]
    ok(await api.post("/v1/writes", json={"writes": writes}))
    for route in ("facts", "events", "events?namespace=/tasks/T", "facts?cursor="):
        page = ok(await api.get(f"/v1/{route}"))
        assert (len(page["items"]), page["next"] is None) == (100, False), route
    assert await api.each("path", "facts", limit=50) == [write["path"] for write in writes]
    assert await api.each("seq", "events", namespace="/tasks/T", afterSeq=118) == [119, 120]
    assert await api.each("seq", "namespaces", pattern="/tasks/*") == [120]
    for query in ({"limit": 0}, {"limit": 1001}, {"cursor": "made-up"}):
        refused(await api.look("facts", **query), 422, "invalid_request")


async def test_where_is_a_condition_as_text_or_as_json(api):
    for n in range(3):
        await api.write(f"/tasks/T/n{n}", n)
    as_object = json.dumps({"field": "$event.value", "op": "gt", "value": 0})
    for where in ("$event.value gt 0", as_object, '["$event.value gt 0"]', '"$event.value gt 0"'):
        assert await api.each("value", "facts", where=where) == [1, 2]
    assert "where" in refused(await api.look("facts", where="{oops"), 422, "invalid_request")
    assert (await api.look("facts", where="$event.value resembles 1")).status_code == 422
