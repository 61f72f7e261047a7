"""Sorting, aggregates and indexes are the same in the embedded, HTTP and blocking forms."""

import pytest

import statelayer
from statelayer import Write
from statelayer.model.replies import Aggregate

ESCROWS, CENTS, STATUS = "/tasks/*/escrow", "$event.value.cents", "$event.value.status"
HELD, HUGE = f"{STATUS} eq held", 10**999 + 1


@pytest.mark.parametrize("is_indexed", [False, True])
async def test_facts_are_sorted_and_integers_add_up_exactly(form, is_indexed):
    if is_indexed:
        await form.define("indexes", "by-status", {"pattern": ESCROWS, "fields": [STATUS, CENTS]})
    values = [("held", HUGE + 1), ("held", -3), ({"odd": [1]}, 0.5), ("held", HUGE)]
    a, b, c, d = await form.write_many(
        [Write(f"/tasks/{n}/escrow", {"status": status, "cents": cents}) for n, (status, cents) in enumerate(values)]
    )
    assert await form.facts(ESCROWS, order_by=CENTS) == [b, c, d, a]
    first = await form.facts(ESCROWS, where=HELD, order_by=CENTS, order="desc", limit=2)
    rest = await form.facts(ESCROWS, where=HELD, order_by=CENTS, order="desc", cursor=first.next)
    assert (first, rest, rest.next) == ([a, d], [b], None)
    assert await form.aggregate(ESCROWS, group_by=STATUS, sum=CENTS) == [
        Aggregate("held", 3, 2 * HUGE - 2, -3, HUGE + 1, 0),
        Aggregate({"odd": [1]}, 1, 0.5, 0.5, 0.5, 0),
    ]
    assert await form.aggregate(ESCROWS, where=[HELD, f"{CENTS} lt 0"]) == [Aggregate(None, 1, None, None, None, 0)]
    plan = await form.query_plan(ESCROWS, where=HELD, order_by=CENTS)
    expected = ("by-status", None) if is_indexed else (None, {"pattern": ESCROWS, "fields": [STATUS, CENTS]})
    assert (plan.index, plan.suggested) == expected


async def test_a_small_sum_of_integers_is_an_integer(form):
    await form.write("/tasks/T/escrow", {"cents": 2**53 + 1})
    [total] = await form.aggregate(sum=CENTS)
    assert repr((total.sum, total.min, total.max)) == repr((2**53 + 1,) * 3)


async def test_more_groups_than_a_page_holds_all_come(form):
    for start in (0, 600):
        await form.write_many([Write(f"/tasks/T/{n}", n) for n in range(start, start + 600)])
    assert [total.group for total in await form.aggregate(group_by="$event.value")] == list(range(1200))


async def test_an_index_is_read_listed_and_removed(form):
    index = await form.define("indexes", "by-status", {"pattern": ESCROWS, "fields": [STATUS]})
    assert [await form.definition("indexes", "by-status")] == await form.definitions("indexes") == [index]
    await form.undefine("indexes", "by-status")
    assert await form.definitions("indexes") == []


async def test_a_bad_argument_is_the_same_error(form):
    for arguments in ({"order_by": 5}, {"order_by": CENTS, "order": "down"}, {"order": "desc"}):
        with pytest.raises(statelayer.InvalidRequest):
            await form.facts(**arguments)
    with pytest.raises(statelayer.InvalidRequest):
        await form.aggregate(group_by=[STATUS, CENTS])
