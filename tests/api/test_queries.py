"""Sorting, aggregates and indexes."""

import pytest

from tests.api.calling import ok, refused, started

ESCROWS, CENTS, STATUS = "/tasks/*/escrow", "$event.value.cents", "$event.value.status"
HUGE = 10**999 + 1
VALUES = {"A": ("held", HUGE + 1), "B": ("held", HUGE), "C": ("paid", 0.5), "D": ("held", "much"), "E": ("paid", None)}


async def fill(api):
    for task, (status, cents) in VALUES.items():
        await api.write(f"/tasks/{task}/escrow", {"status": status, "cents": cents})


async def tasks(api, **query):
    return "".join(it.removeprefix("/tasks/") for it in await api.each("namespace", "facts", pattern=ESCROWS, **query))


@pytest.mark.parametrize("fields", [None, [CENTS], [STATUS, CENTS]])
async def test_lists_are_sorted_and_totals_exact_page_by_page_with_any_index(api, fields):
    if fields:
        ok(await api.put("/v1/indexes/escrows", json={"pattern": ESCROWS, "fields": fields}))
    await fill(api)
    assert await tasks(api, orderBy=CENTS, limit=2) == "ECBAD"
    assert await tasks(api, order_by=CENTS, order="desc", where=f"{STATUS} eq held", limit=1) == "DAB"
    pages = await api.pages("aggregate", pattern=ESCROWS, groupBy=STATUS, sum=CENTS, limit=1)
    assert [page["items"] for page in pages] == [
        [{"group": "held", "count": 3, "sum": 2 * HUGE + 1, "min": HUGE, "max": HUGE + 1, "skipped": 1}],
        [{"group": "paid", "count": 2, "sum": 0.5, "min": 0.5, "max": 0.5, "skipped": 1}],
    ]
    plan = ok(await api.look("query-plan", pattern=ESCROWS, where=f"{STATUS} eq held", orderBy=CENTS))
    assert plan["index"] == (fields and "escrows")


async def test_a_key_sorts_and_counts_only_what_it_may_read(admin):
    await fill(admin)
    holder = await admin.with_key("seller:1", read=["/tasks/B/**", "/tasks/E/**"])
    assert await tasks(holder, orderBy=CENTS) == "EB"
    [total] = ok(await holder.look("aggregate", pattern=ESCROWS, sum=CENTS))["items"]
    assert (total["count"], total["sum"]) == (2, HUGE)


async def test_too_many_facts_are_refused_with_the_index_that_lifts_the_limit(sqlite_url):
    async with started(sqlite_url, max_scan_facts=3) as api:
        await fill(api)
        assert await tasks(api, where=f"{STATUS} eq paid") == "CE"
        for id, (route, query) in enumerate([("facts", {"orderBy": CENTS}), ("aggregate", {"groupBy": STATUS})]):
            reply = await api.look(route, pattern=ESCROWS, **query)
            assert "STATELAYER_MAX_SCAN_FACTS" in refused(reply, 413, "too_large")
            ok(await api.put(f"/v1/indexes/{id}", json=reply.json()["index"]))
            ok(await api.look(route, pattern=ESCROWS, **query))


async def test_a_bad_query_or_index_is_refused(http):
    await fill(http)
    cursor = ok(await http.look("facts", orderBy=CENTS, limit=1))["next"]
    for route, query in [
        ("facts", {"orderBy": CENTS, "order": "down"}),
        ("facts", {"order": "desc"}),
        ("facts", {"orderBy": "cents"}),
        ("facts", {"orderBy": STATUS, "cursor": cursor}),
        ("aggregate", {"sum": "$nothing.cents"}),
        ("aggregate", {"orderBy": CENTS}),
        ("query-plan", {"orderBy": CENTS, "sum": CENTS}),
    ]:
        assert (await http.look(route, **query)).status_code == 422, query
    for fields in ([], ["cents"], [CENTS, CENTS], CENTS):
        refused(await http.put("/v1/indexes/i", json={"pattern": ESCROWS, "fields": fields}), 422, "invalid_definition")
