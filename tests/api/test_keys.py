"""Keys, and what one with narrow rights can and cannot find out."""

import base64
import re

import pytest

from tests.api.calling import head, ok, refused, reply_from, started, until

MINE = ["/tasks/T/**"]


async def test_the_first_key_is_an_admins_and_closes_the_server_for_good(api, state):
    assert ok(await api.look("whoami")).items() >= {"actor": "anonymous", "admin": True, "open": True}.items()
    assert (await api.post("/v1/keys", json={"actor": "buyer:7"})).is_client_error
    admin = await api.with_key("ops", admin=True)
    refused(await api.look("whoami"), 401, "unauthenticated")
    assert ok(await admin.look("whoami")).items() >= {"actor": "ops", "admin": True, "open": False}.items()

    await state.revoke_key(admin.key_url.rpartition("/")[2])
    for caller in (api, admin):
        refused(await caller.look("whoami"), 401, "unauthenticated")


async def test_a_key_is_shown_once_and_kept_nowhere(admin, sql, database_url):
    await admin.write("/tasks/T/a", 1)
    [listed] = ok(await admin.look("keys"))["items"]
    assert set(listed) == {"id", "actor", "admin", "read", "write", "createdAt", "expiresAt"}
    catalogue = (
        "sqlite_master WHERE type = 'table' AND" if "sqlite" in database_url else "pg_tables AS t(s, name) WHERE"
    )
    tables = [name for (name,) in sql(f"SELECT name FROM {catalogue} name LIKE 'state%'")]
    stored = "".join(str(sql(f"SELECT * FROM {table}")) for table in tables)
    assert listed["id"] in stored
    assert admin.key[-20:] not in stored + (await admin.get("/v1/export")).text


async def test_only_a_bearer_header_carries_a_key(http):
    key = (await http.with_key("ops", admin=True)).key
    assert ok(await http.get("/v1/whoami", headers={"Authorization": f"bearer  {key}"}))["actor"] == "ops"
    for header in (key, f"Basic {key}", "Bearer", b"Bearer \xff\xfe"):
        refused(await http.get("/v1/whoami", headers={"Authorization": header}), 401, "unauthenticated")
    refused(await http.look("whoami", key=key), 401, "unauthenticated")


async def test_patterns_default_to_everything_or_to_nothing(admin):
    for given, read, write in [({}, ["/**"], ["/**"]), ({"read": MINE}, MINE, []), ({"write": MINE}, [], MINE)]:
        me = ok(await (await admin.with_key("a", **given)).look("whoami"))
        assert me == {"actor": "a", "admin": False, "read": read, "write": write, "open": False}
    refused(await admin.post("/v1/keys", json={"actor": "a", "read": ["/tasks/T*"]}), 422, "invalid_pattern")
    refused(await admin.post("/v1/keys", json={"actor": "a", "reads": MINE}), 422, "invalid_request")
    refused(await admin.post("/v1/keys", json={"actor": "a", "admin": "false"}), 422, "invalid_request")


async def test_a_change_or_a_revocation_reaches_another_server(admin, database_url):
    holder = await admin.with_key("agent:A")
    async with started(database_url) as other:
        there = other.holding(holder.key)

        async def gets(status):
            return (await there.attempt("/tasks/T/a", 1)).status_code == status

        assert await gets(200)
        assert ok(await admin.patch(holder.key_url, json={"write": []}))["read"] == ["/**"]
        await until(lambda: gets(403))
        assert ok(await admin.delete(holder.key_url))["actor"] == "agent:A"
        await until(lambda: gets(401))
    refused(await admin.delete(holder.key_url), 404, "not_found")


async def test_a_body_held_back_does_not_outlive_its_key(http):
    admin = await http.with_key("ops", admin=True)
    holder = await admin.with_key("agent:A")
    headers = (f"Authorization: Bearer {holder.key}", "Content-Length: 11", "Expect: 100-continue")
    async with http.raw(head("PUT /v1/facts/tasks/T/a", *headers)) as (reader, writer):
        await reader.readuntil(b"100 Continue\r\n\r\n")
        ok(await admin.delete(holder.key_url))
        refused(await admin.look("facts/tasks/T/a", wait=0.3), 404, "not_found")
        writer.write(b'{"value":1}')
        refused(await reply_from(reader), 401, "unauthenticated")


async def test_a_key_writes_as_its_own_actor_and_within_its_patterns(admin):
    seller = await admin.with_key("agent:A", read=MINE, write=["/tasks/T/deliveries/*"])
    assert (await seller.write("/tasks/T/deliveries/D", 1))["actor"] == "agent:A"
    assert (await admin.write("/tasks/T/note", 1, actor="buyer:7"))["actor"] == "buyer:7"
    refused(await seller.attempt("/tasks/T/deliveries/D", 2, actor="buyer:7"), 403, "forbidden")
    refused(await seller.attempt("/tasks/T/deliveries/D/acceptance", True), 403, "forbidden")
    mixed = [{"path": "/tasks/T/deliveries/E", "value": 1}, {"path": "/tasks/T/note", "op": "delete"}]
    refused(await seller.post("/v1/writes", json={"writes": mixed}), 403, "forbidden")
    refused(await admin.attempt("/$system/agents/x", {}), 403, "forbidden")
    assert await admin.each("path", "facts") == ["/tasks/T/deliveries/D", "/tasks/T/note"]


async def test_a_write_is_no_way_to_read(admin):
    secret = await admin.write("/tasks/T/escrow", {"amount": 900}, idempotencyKey="k")
    blind = await admin.with_key("agent:A", write=MINE)
    for path in ("/tasks/T/escrow", "/tasks/T/never-written"):
        refused(await blind.patch(f"/v1/facts{path}", json={"value": {}}), 403, "forbidden")
        refused(await blind.attempt(path, 1, ifAbsent=True), 403, "forbidden")
        for guard in ({"path": path, "exists": True}, {"pattern": path, "unchangedSinceSeq": 0}):
            refused(await blind.attempt("/tasks/T/a", 1, guards=[guard]), 403, "forbidden")
        for query in ({}, {"version": 1}, {"asOfSeq": 1}, {"wait": 30}):
            refused(await blind.look(f"facts{path}", **query), 403, "forbidden")
    caused = await blind.attempt("/tasks/T/a", 1, causedBy=secret["id"])
    assert (caused.status_code, "escrow" in caused.text) == (403, False)
    assert (await blind.write("/tasks/T/a", 1, idempotencyKey="k"))["path"] == "/tasks/T/a"


@pytest.fixture
async def narrow(admin):
    """May read the `open` paths of each task, between which hidden ones lie, also in one chain of causes."""
    await admin.subscribe_pull_agent()
    cause = None
    for task in ("A", "HIDDEN", "T"):
        for name in ("in/HIDDEN", "in/open", "steps/HIDDEN", "steps/open"):
            path = f"/{'ledger' if task == 'HIDDEN' else 'tasks'}/{task}/{name}"
            cause = (await admin.write(path, {"status": "running", "is": path}, causedBy=cause))["id"]
    return await admin.with_key("buyer:7", read=["/tasks/*/*/open"])


def readable_text(pages):
    """The pages, with whatever their cursors hold in base64."""
    pieces = [piece for page in pages for piece in re.findall(r"[\w-]+", page["next"] or "")]
    return str(pages) + str([base64.urlsafe_b64decode(piece + "A" * (-len(piece) % 4)) for piece in pieces])


async def test_lists_traces_and_their_cursors_leave_out_what_a_key_may_not_read(narrow):
    for route, query, field, count in [
        ("facts", {}, "items", 4),
        ("facts", {"where": "$event.value.is contains HIDDEN"}, "items", 0),
        ("facts", {"pattern": "/tasks/T/**", "asOfSeq": 4}, "items", 2),
        ("events", {}, "items", 4),
        ("events", {"namespace": "/tasks/T"}, "items", 2),
        ("namespaces", {}, "items", 0),
        ("runs", {}, "items", 2),
        ("trace", {"taskId": "T"}, "events", 4),
        ("trace", {"taskId": "T"}, "runs", 2),
    ]:
        pages = await narrow.pages(route, limit=1, **query)
        assert sum(len(page[field]) for page in pages) == count, (route, query)
        assert "HIDDEN" not in readable_text(pages), (route, query)


async def test_an_admins_cursor_gives_another_key_nothing(admin, narrow):
    for route in ("facts", "events", "runs", "namespaces"):
        for page in (await admin.pages(route, limit=2))[:-1]:
            assert "HIDDEN" not in (await narrow.look(route, cursor=page["next"])).text


async def test_part_of_a_namespace_is_not_the_whole(narrow):
    refused(await narrow.look("verify", namespace="/tasks/T"), 403, "forbidden")
    assert [step["id"] for step in ok(await narrow.look("tasks/T/trajectory"))["steps"]] == ["open"]
    refused(await narrow.post("/v1/tasks/T/reconcile"), 403, "forbidden")
    async with narrow.watching("/tasks/T") as messages:
        assert [(await anext(messages))["id"] for _ in range(2)] == ["2", "4"]


async def test_statelayers_own_paths_are_for_admins(admin):
    await admin.subscribe_pull_agent()
    await admin.write("/tasks/T/in/1", 1)
    ok(await admin.post(f"/v1/runs/{(await admin.claim())['run']['id']}/cancel"))
    assert any("/$" in path for path in await admin.each("path", "events", namespace="/tasks/T"))

    wide = await admin.with_key("buyer:7", read=["/**", "/$system/**"])
    refused(await wide.look("facts/$system/agents/far"), 403, "forbidden")
    refused(await wide.look("history/$system/agents/far"), 403, "forbidden")
    refused(await wide.look("watch", namespace="/$system/agents"), 403, "forbidden")
    for url in ("events", "events?namespace=/tasks/T", "namespaces", "facts?pattern=/$system/**"):
        reply = await wide.get(f"/v1/{url}")
        assert reply.status_code == 403 or "/$" not in str(ok(reply)["items"]), url


async def test_a_runs_details_show_only_to_those_who_may_resume_it(api, admin):
    await admin.subscribe_pull_agent(operators=["buyer:*"])
    buyer, seller, far = [await admin.with_key(actor) for actor in ("buyer:7", "agent:A", "agent:far")]
    for n in (1, 2):
        await seller.write(f"/tasks/T/in/{n}", n)
    refused(await seller.post("/v1/runs/claim", json={"agentId": "far", "wait": 30}), 403, "forbidden")
    first, second = await far.claim(), await far.claim()
    failed, running = (f"/v1/runs/{claim['run']['id']}" for claim in (first, second))
    refused(await api.post(f"{running}/heartbeat", json={"token": first["token"]}), 409, "lease_lost")
    ok(await api.post(f"{failed}/fail", json={"token": first["token"], "error": "HIDDEN"}))

    refused(await seller.post(f"{running}/cancel"), 403, "forbidden")
    refused(await seller.get(f"{failed}/steps"), 403, "forbidden")
    for url in (running, "/v1/runs", "/v1/trace?taskId=T", "/v1/events?namespace=/tasks/T"):
        assert second["token"] not in (await admin.get(url)).text
    assert ok(await buyer.post(f"{running}/cancel"))["interventions"][0]["actor"] == "buyer:7"
    assert ok(await buyer.get(failed))["error"]["message"] == "HIDDEN"
    seen = [*ok(await seller.look("runs"))["items"], *ok(await seller.look("trace", taskId="T"))["runs"]]
    assert [(run["error"], run["interventions"]) for run in [*seen, ok(await seller.get(failed))]] == [(None, [])] * 5


async def test_a_policys_refusal_does_not_show_what_it_read(admin):
    await admin.write("/tasks/T/escrow", {"limit": "HIDDEN"})
    policy = {"stateReads": {"escrow": "/tasks/T/escrow"}, "condition": "$event.value eq $reads.escrow.value.limit"}
    ok(await admin.put("/v1/policies/p", json={"pattern": "/tasks/T/bid", **policy}))
    reply = await (await admin.with_key("agent:A", write=["/tasks/T/bid"])).attempt("/tasks/T/bid", 1)
    refused(reply, 409, "policy_violation")
    assert "HIDDEN" not in reply.text
