import asyncio

import httpx
import pytest

from tests.api.calling import head, ok, refused, reply_from, started


async def test_a_chain_is_traced_explained_and_verified(api):
    await api.subscribe_pull_agent()
    cause = await api.write("/tasks/T/in/1", 1)
    effect = await api.write("/ledger/L/entry", 2, causedBy=cause["id"])

    for query in ({"taskId": "T"}, {"namespace": "/ledger/L"}, {"event_id": cause["id"]}):
        trace = ok(await api.look("trace", **query))
        assert (trace["events"], trace["next"]) == ([cause, effect], None)
        assert [run["eventId"] for run in trace["runs"]] == [cause["id"]]
    refused(await api.look("trace"), 422, "invalid_request")
    [why] = ok(await api.look("explain", eventId=cause["id"]))["items"]
    assert (why["subscriptionId"], why["fired"]) == ("wake", True)
    verified = ok(await api.look("verify", namespace="/ledger/L", seq=1, hash=effect["hash"]))
    assert verified == {"ok": True, "seq": 1, "hash": effect["hash"], "mismatches": []}


async def test_a_damaged_view_is_reported_and_rebuilt(api, sql):
    await api.write("/tasks/T/a", 1)
    sql("DELETE FROM state_current WHERE namespace = '/tasks/T'")
    assert [found["kind"] for found in ok(await api.look("verify", namespace="/tasks/T"))["mismatches"]] == ["view"]
    assert ok(await api.post("/v1/rebuild", json={"namespace": "/tasks/T"})) == {"namespace": "/tasks/T", "mended": 1}
    assert ok(await api.look("verify", namespace="/tasks/T"))["ok"]


async def test_a_redaction_erases_the_version_named(api):
    for value in ("first", "second"):
        await api.write("/tasks/T/contact", value)
    erased = ok(await api.post("/v1/redact", json={"path": "/tasks/T/contact", "version": 1, "reason": "asked to"}))
    assert [(event["version"], event["redacted"]) for event in erased["events"]] == [(1, True)]
    assert await api.each("value", "history/tasks/T/contact") == [None, "second"]


async def test_an_interrupted_task_is_reconciled(api):
    await api.write("/tasks/T/steps/plan", {"status": "completed"})
    await api.write("/tasks/T/steps/draft", {"status": "running"})
    assert [ok(await api.post("/v1/tasks/T/reconcile")) for _ in range(2)] == [{"stepIds": ["draft"]}, {"stepIds": []}]
    trajectory = ok(await api.look("tasks/T/trajectory"))
    assert [step["status"] for step in trajectory["steps"]] == ["completed", "failed"]
    assert trajectory["completedStepIds"] == ["plan"]


async def in_pieces(data, size):
    for start in range(0, len(data), size):
        yield data[start : start + size]


async def test_an_export_larger_than_a_request_is_imported_whole(api, tmp_path):
    writes = [{"path": f"/tasks/T/n{n}", "value": "验\u2028" * 100} for n in range(200)]
    events = ok(await api.post("/v1/writes", json={"writes": writes}))["events"]
    export = await api.get("/v1/export")
    assert export.headers["content-type"] == "application/x-ndjson"

    async with started(f"sqlite:///{tmp_path / 'copy.db'}", max_request_bytes=5000) as copy:
        assert (await copy.post("/v1/import", content=export.content[:-700])).status_code == 422
        assert "line 1 " in refused(await copy.post("/v1/import", content=b"x" * 30_000), 413, "too_large")
        assert ok(await copy.post("/v1/import", content=in_pieces(export.content, 999))) == {"events": 200, "runs": 0}
        assert ok(await copy.look("events", namespace="/tasks/T", limit=1000))["items"] == events


async def test_an_export_is_refused_before_it_starts(api):
    await api.write("/tasks/T/a", "mine")
    await api.write("/tasks/U/a", "theirs")
    refused(await api.look("export", namespace="/tasks"), 422, "invalid_path")
    evidence = (await api.look("export", namespace="/tasks/T")).text
    assert ("mine" in evidence, "theirs" in evidence) == (True, False)


async def test_an_export_that_cannot_finish_does_not_look_whole(http):
    for n in range(24):
        await http.write(f"/tasks/T/n{n}", "x" * 1_000_000)
    async with http.stream("GET", "/v1/export") as export:
        await http.with_key("ops", admin=True)
        await asyncio.sleep(1)  # what the contract gives an open stream
        with pytest.raises(httpx.RemoteProtocolError):
            await export.aread()


async def test_an_import_is_refused_before_its_body_is_read(http):
    wide = await (await http.with_key("ops", admin=True)).with_key("buyer:7")
    request = head("POST /v1/import", f"Authorization: Bearer {wide.key}", "Content-Length: 1000000000")
    async with http.raw(request) as (reader, _):
        refused(await reply_from(reader), 403, "forbidden")


async def test_an_import_begun_on_an_open_server_does_not_outlive_the_first_key(http, tmp_path):
    await http.write("/tasks/T/a", 1)
    export = (await http.get("/v1/export")).content
    async with started(f"sqlite:///{tmp_path / 'copy.db'}") as copy:
        request = head("POST /v1/import", f"Content-Length: {len(export)}", "Expect: 100-continue")
        async with copy.raw(request) as (reader, writer):
            await reader.readuntil(b"100 Continue\r\n\r\n")
            admin = await copy.with_key("ops", admin=True)
            writer.write(export)
            refused(await reply_from(reader), 401, "unauthenticated")
        assert await admin.each("path", "facts") == []
