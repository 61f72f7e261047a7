import asyncio

from tests.api.calling import ok, refused


async def leased(api, **options):
    """The run's URL, and its claim."""
    await api.subscribe_pull_agent(**options)
    await api.write("/tasks/T/in/1", {"n": 1.0})
    claim = await api.claim()
    return f"/v1/runs/{claim['run']['id']}", claim


async def test_a_token_is_all_that_an_agent_needs_to_finish(api, admin):
    url, claim = await leased(admin)
    token = claim["token"]
    assert (claim["event"]["value"], claim["run"]["status"], claim["params"]) == ({"n": 1.0}, "running", {})
    assert ok(await api.post(f"{url}/heartbeat", json={"token": token}))["status"] == "running"

    outside = {"token": token, "result": 1, "writes": [{"path": "/tasks/U/out", "value": 1}]}
    refused(await api.post(f"{url}/complete", json=outside), 403, "forbidden")
    done = {"token": token, "result": {"ok": True}, "writes": [{"path": "/tasks/T/out", "value": None}]}
    for _ in range(2):
        assert ok(await api.holding("expired").post(f"{url}/complete", json=done))["status"] == "completed"

    [written] = ok(await admin.look("history/tasks/T/out"))["items"]
    assert (written["actor"], written["source"]) == ("agent:far", "agent_callback")
    assert ok(await admin.get(url))["result"] == {"ok": True}
    assert ok(await admin.get(f"{url}/steps"))["next"] is None


async def test_a_failure_is_a_business_error_unless_it_says_otherwise(api):
    url, claim = await leased(api, retry={"maxAttempts": 2, "backoffSeconds": 0})
    passing = {"type": "execution", "code": "busy"}
    assert ok(await api.post(f"{url}/fail", json={"token": claim["token"], "error": passing}))["status"] == "pending"
    token = (await api.claim())["token"]
    refused(await api.post(f"{url}/fail", json={"token": claim["token"], "error": "late"}), 409, "lease_lost")
    for error in (7, {"type": "fatal"}, {"mesage": "x"}):
        refused(await api.post(f"{url}/fail", json={"token": token, "error": error}), 422, "invalid_request")

    assert ok(await api.post(f"{url}/fail", json={"token": token, "error": "no such code"}))["status"] == "failed"
    assert ok(await api.get(url))["error"] == {"type": "business", "code": "failed", "message": "no such code"}


async def test_a_run_is_cancelled_retried_and_listed(api):
    url, claim = await leased(api)
    refused(await api.post(f"{url}/resume", json={"value": 1}), 409, "invalid_state")
    refused(await api.post(f"{url}/resume"), 422, "invalid_request")
    refused(await api.post(f"{url}/cancel", json={"force": True}), 422, "invalid_request")
    assert ok(await api.post(f"{url}/cancel"))["status"] == "cancelled"
    retried = ok(await api.post(f"{url}/retry", json={}))
    assert [act["kind"] for act in retried["interventions"]] == ["cancel", "retry"]

    later = await api.write("/tasks/U/in/1", 1)
    assert await api.each("namespace", "runs", order="desc", limit=1) == ["/tasks/U", "/tasks/T"]
    assert await api.each("namespace", "runs", event_id=later["id"], subscriptionId="wake") == ["/tasks/U"]
    assert await api.each("id", "runs", namespace="/tasks/T", status="pending") == [claim["run"]["id"]]
    refused(await api.look("runs/nonsense"), 404, "not_found")


async def test_a_claim_waits_for_the_first_run(api):
    await api.subscribe_pull_agent()
    assert ok(await api.post("/v1/runs/claim", json={"agent_id": "far"})) == {"items": []}
    assert ok(await api.post("/v1/runs/claim", json={"agentId": "far", "wait": 0.02})) == {"items": []}
    refused(await api.post("/v1/runs/claim", json={"agentId": "far", "wait": 61}), 422, "invalid_request")
    claim, event = await asyncio.gather(api.claim(), api.write("/tasks/T/in/1", 1))
    assert claim["event"] == event
