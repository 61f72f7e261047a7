import pytest

from statelayer import Aggregate, Write
from statelayer.store import candidates, log

CENTS = "$event.value.cents"


async def test_integers_add_up_exactly_and_what_is_no_number_is_counted_apart(state):
    values = [{"cents": 2**63}, {"cents": 2**63 + 1}, {"cents": "9"}, {"cents": True}, {}]
    await state.write_many([Write(f"/tasks/{n}/escrow", {"status": "held", **it}) for n, it in enumerate(values)])
    await state.write_many([Write(f"/tasks/f{n}/escrow", {"cents": it}) for n, it in enumerate([1e16, 0.5, -1e16])])
    assert await state.aggregate("/tasks/*/escrow", group_by="$event.value.status", sum=CENTS) == [
        Aggregate(None, 3, 0.5, -1e16, 1e16, 0),
        Aggregate("held", 5, 2**64 + 1, 2**63, 2**63 + 1, 3),
    ]


async def test_with_no_facts_there_is_a_total_and_no_group(state):
    assert await state.aggregate("/tasks/*/escrow", sum=CENTS) == [Aggregate(None, 0, 0, None, None, 0)]
    assert await state.aggregate("/tasks/*/escrow") == [Aggregate(None, 0, None, None, None, 0)]
    assert await state.aggregate("/tasks/*/escrow", group_by="$event.actor") == []


@pytest.mark.plain_postgres
async def test_a_total_never_holds_half_of_a_transfer(state, monkeypatch):
    await state.write_many([Write(f"/accounts/{n}/balance", {"cents": 10}) for n in range(10)])
    in_view, moved = candidates.in_view, 0

    async def with_transfers_between(*arguments):
        nonlocal moved
        async for rows in in_view(*arguments):
            yield rows
            moved += 1
            await state.write_many(
                [Write(f"/accounts/{n}/balance", {"cents": 10 + by}) for n, by in [(0, -moved), (9, moved)]]
            )

    monkeypatch.setattr(log, "WINDOW", 3)
    monkeypatch.setattr(candidates, "in_view", with_transfers_between)
    [total] = await state.aggregate("/accounts/*/balance", sum=CENTS)
    assert (total.sum, moved > 2) == (100, True)


async def test_large_values_and_long_keys_are_sorted_in_short_pages_with_short_cursors(state):
    for n in range(11):
        await state.write(f"/tasks/{n}/essay", {"text": "x" * 900_000 + str(10 - n).zfill(2), "cents": n})
    page = await state.facts("/tasks/*/essay", order_by="$event.value.text", limit=100)
    assert len(page) < 11 and len(page.next) < 300
    rest = await state.facts("/tasks/*/essay", order_by="$event.value.text", cursor=page.next)
    assert ([it.value["cents"] for it in page + rest], rest.next) == (list(range(10, -1, -1)), None)
    assert (await state.aggregate("/tasks/*/essay", sum=CENTS))[0].sum == 55
    groups = await state.aggregate("/tasks/*/essay", group_by="$event.value.text", limit=100)
    others = await state.aggregate("/tasks/*/essay", group_by="$event.value.text", cursor=groups.next)
    assert len(groups) < 11 and len({it.group for it in groups + others}) == len(groups + others) == 11


async def test_facts_can_be_sorted_as_they_stood_and_by_their_previous_values(state):
    for name, cents in [("a", 2), ("b", 1), ("b", 3), ("a", 0)]:
        await state.write(f"/tasks/T/{name}", {"cents": cents})

    async def names(**options):
        return "".join(it.path[-1] for it in await state.facts("/tasks/T/*", **options))

    assert [await names(order_by=CENTS, as_of_seq=seq) for seq in (1, 2, 3)] == ["a", "ba", "ab"]
    assert await names(order_by="$previous.value.cents") == "ba"
    assert await names(order_by=CENTS, as_of_seq=3, where=f"{CENTS} changed", order="desc") == "ba"


async def test_a_damaged_view_cannot_make_a_condition_list_a_fact_for_which_it_is_false(state, sql):
    await state.write("/tasks/T/escrow", {"cents": 1})
    sql("""UPDATE state_current SET value = '{"cents":2}'""")
    assert await state.facts("/tasks/*/escrow", where=f"{CENTS} eq 2") == []
