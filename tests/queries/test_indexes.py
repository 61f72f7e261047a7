"""What an index serves, how it is built, and what it forgets."""

import asyncio
from datetime import timedelta, timezone

import pytest

import statelayer
from statelayer import InvalidDefinition, InvalidRequest, TooLarge, Write
from statelayer.operations import queries
from statelayer.store import indexes, log
from tests.rig.tables import open_transaction
from tests.rig.working import working

PATTERN, STATUS, CENTS = "/tasks/*/escrow", "$event.value.status", "$event.value.cents"
HELD = f"{STATUS} eq held"


@pytest.fixture
async def state(database_url):
    """It has 30 escrows, and may scan only 20 facts."""
    async with statelayer.connect(database_url, max_scan_facts=20) as connected:
        values = [{"status": "held" if n % 10 else "open", "cents": n} for n in range(30)]
        await connected.write_many([Write(f"/tasks/T{n:02}/escrow", value) for n, value in enumerate(values)])
        yield connected


def cents(facts):
    return [fact.value["cents"] for fact in facts]


@pytest.mark.parametrize(
    ("method", "options", "fields"),
    [
        ("facts", {"order_by": CENTS}, [CENTS]),
        ("facts", {"where": HELD, "order_by": CENTS, "order": "desc"}, [STATUS, CENTS]),
        ("aggregate", {"group_by": STATUS, "sum": CENTS}, [STATUS]),
        ("aggregate", {"where": f"{CENTS} gt 3", "sum": CENTS}, [CENTS]),
        ("aggregate", {}, ["$event.path"]),
    ],
)
async def test_past_the_limit_the_refusal_gives_an_index_that_makes_the_query_work(
    state, database_url, method, options, fields
):
    with pytest.raises(TooLarge, match="STATELAYER_MAX_SCAN_FACTS") as refusal:
        await getattr(state, method)(PATTERN, **options)
    assert refusal.value.fields["index"] == {"pattern": PATTERN, "fields": fields}
    async with statelayer.connect(database_url) as unlimited:
        expected = await getattr(unlimited, method)(PATTERN, **options)
    await state.define("indexes", "given", refusal.value.fields["index"])
    assert await getattr(state, method)(PATTERN, **options) == expected


async def test_a_plain_condition_has_no_limit_and_the_limit_counts_only_facts_of_the_pattern(state):
    assert len(await state.facts(PATTERN, where=HELD)) == 27
    await state.write_many([Write(f"/tasks/T{n}/offer", {"cents": -n}) for n in range(20)])
    assert cents(await state.facts("/tasks/*/offer", order_by=CENTS, limit=2)) == [-19, -18]


async def test_the_plan_names_the_index_that_serves(state):
    assert (await state.query_plan(PATTERN, where=HELD)).suggested == {"pattern": PATTERN, "fields": [STATUS]}
    by_status = {"pattern": "/tasks/{task}/escrow", "fields": [STATUS, CENTS]}
    await state.apply({"indexes": {"by-status": by_status, "by-cents": {"pattern": "/tasks/**", "fields": [CENTS]}}})

    async def index(pattern=PATTERN, **options):
        return (await state.query_plan(pattern, **options)).index

    assert (
        await index(where=HELD)
        == await index(where=HELD, order_by=CENTS)
        == await index(group_by=STATUS)
        == "by-status"
    )
    assert await index(order_by=CENTS) == await index("/tasks/*/offer", where=f"{CENTS} lt 3") == "by-cents"
    assert await index(where=f"{STATUS} ne held") is await index("/**", where=HELD) is None
    assert await index("/tasks/T01/escrow", where=HELD) is await index("/tasks/*/$errors", order_by=CENTS) is None


async def test_an_indexed_page_looks_at_little_more_than_it_returns(state, monkeypatch):
    await state.define("indexes", "i", {"pattern": PATTERN, "fields": [STATUS, CENTS]})
    fetch, sizes = state.engine.database.fetch, []

    async def counting(query, **parameters):
        sizes.append(len(rows := await fetch(query, **parameters)))
        return rows

    monkeypatch.setattr(state.engine.database, "fetch", counting)
    page = await state.facts(PATTERN, where=HELD, order_by=CENTS, order="desc", limit=3)
    assert cents(
        page + await state.facts(PATTERN, where=HELD, order_by=CENTS, order="desc", limit=1, cursor=page.next)
    ) == [29, 28, 27, 26]
    assert cents(await state.facts(PATTERN, where=[HELD, f"{CENTS} lt 3"])) == [1, 2]
    assert cents(await state.facts(PATTERN, order_by=STATUS, limit=2)) == [1, 2]
    assert max(sizes) <= 4


async def test_params_times_and_other_fields_of_the_event_are_indexed_too(state):
    await state.define("indexes", "at", {"pattern": PATTERN, "fields": ["$event.at"]})
    await state.define("indexes", "task", {"pattern": "/tasks/{task}/escrow", "fields": ["$params.task"]})
    new = await state.write("/tasks/T00/escrow", 1)
    elsewhere = new.at.astimezone(timezone(timedelta(hours=-9))).isoformat()
    for op in ("eq", "gte"):
        assert await state.facts(PATTERN, where=f"$event.at {op} {elsewhere}", order_by="$event.at") == [new]
    assert len(await state.facts(PATTERN, where=f"$event.at lt {elsewhere}", order_by="$event.at")) == 29
    assert await state.facts("/tasks/{id}/escrow", order_by="$params.id", limit=1) == [new]
    assert await state.facts("/{task}/*/escrow", where="$params.task eq T00") == []


async def test_a_key_sees_and_adds_up_only_what_it_may_read(state):
    await state.define("indexes", "i", {"pattern": PATTERN, "fields": [CENTS]})
    await state.create_key("ops", admin=True)
    key = await state.create_key("seller", read=["/tasks/T03/**", "/tasks/T21/**"])
    seller = state.acting_as(await state.authenticate(key.key))
    assert cents(await seller.facts(PATTERN, order_by=CENTS, order="desc")) == [21, 3]
    assert [(it.count, it.sum, it.max) for it in await seller.aggregate(PATTERN, sum=CENTS)] == [(2, 24, 21)]


async def test_a_transaction_finds_its_own_writes_in_the_index_and_a_rollback_takes_them_out(state, database_url):
    await state.define("indexes", "i", {"pattern": PATTERN, "fields": [CENTS]})
    with pytest.raises(ZeroDivisionError):
        async with open_transaction(database_url) as connection:
            await state.within(connection).write("/tasks/NEW/escrow", {"cents": 99})
            assert cents(await state.within(connection).facts(PATTERN, order_by=CENTS, order="desc", limit=2)) == [
                99,
                29,
            ]
            assert cents(await state.within(connection).facts(PATTERN, where=f"{CENTS} gt 28")) == [99, 29]
            raise ZeroDivisionError
    assert cents(await state.facts(PATTERN, order_by=CENTS, order="desc", limit=1)) == [29]


@pytest.mark.parametrize("act", ["write", "delete", "redact", "erase"])
async def test_a_build_does_not_put_back_a_value_that_changed_after_it_was_read(state, sql, monkeypatch, act):
    path = (await state.write("/tasks/T05/escrow", {"status": "SECRET"})).path
    versions, acts = (
        log.versions,
        {
            "write": lambda: state.write(path, {"status": "open"}),
            "delete": lambda: state.delete(path),
            "redact": lambda: state.redact(path, reason="asked"),
            "erase": lambda: state.erase([path], reason="asked"),
        },
    )

    async def overtaken(reader, wanted):
        found = await versions(reader, wanted)
        if (path, 2) in found:
            await acts[act]()
        return found

    monkeypatch.setattr(log, "versions", overtaken)
    await state.define("indexes", "i", {"pattern": PATTERN, "fields": [STATUS]})
    await state.engine.index_builder.build(60)
    keys = [key for (key,) in sql("SELECT key_1 FROM state_index_entries")]
    assert len(keys) == 30 and not any("SECRET" in key for key in keys)


async def test_a_worker_finishes_a_build_that_was_left_and_clears_a_deleted_index_away(state, database_url, sql):
    async with statelayer.connect(database_url) as leaving:
        await leaving.engine.index_builder.close()
        await leaving.define("indexes", "i", {"pattern": PATTERN, "fields": [CENTS]})
    assert "once it has been built" in (await state.query_plan(PATTERN, order_by=CENTS)).detail
    async with working(state):
        pass
    assert (await state.query_plan(PATTERN, order_by=CENTS)).index == "i"
    async with working(state):
        await state.undefine("indexes", "i")
    assert (list(sql("SELECT path FROM state_index_entries")), await indexes.builds(state.engine.database)) == ([], {})


async def test_after_an_import_the_first_query_that_needs_an_index_builds_it(state, tmp_path):
    app = statelayer.App()
    app.index("i", PATTERN, [CENTS])
    await state.apply(app.definitions)
    async with statelayer.connect(f"sqlite:///{tmp_path}/copy.db", max_scan_facts=20) as copy:
        await copy.import_lines([line async for line in state.export_lines()])
        assert cents(await copy.facts(PATTERN, order_by=CENTS, limit=2)) == [0, 1]


async def test_an_index_that_is_deleted_under_a_query_does_not_shorten_its_answer(state, monkeypatch):
    await state.define("indexes", "i", {"pattern": PATTERN, "fields": [STATUS]})
    builds, deleting = indexes.builds, []

    async def then_deleted(reader):
        found = await builds(reader)
        if not deleting:
            deleting.append(asyncio.create_task(state.undefine("indexes", "i")))
            await deleting[0]
            await state.engine.index_builder.build(60)
        return found

    monkeypatch.setattr(indexes, "builds", then_deleted)
    assert len(await state.facts(PATTERN, where=HELD)) == 27


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ([], "at least 1"),
        ([f"$event.value.{name}" for name in "abcde"], "at most 4"),
        (["status"], "not a field"),
        (["$previous.value"], r"no \$previous"),
        (["$params.task"], "does not capture"),
        ([CENTS, "$event.value['cents']"], "twice"),
    ],
)
async def test_a_bad_definition_is_refused_with_its_cause(state, fields, reason):
    with pytest.raises(InvalidDefinition, match=reason):
        await state.define("indexes", "i", {"pattern": PATTERN, "fields": fields})


async def test_a_cursor_fits_only_the_order_that_it_came_from(state):
    cursor = (await state.facts("/tasks/T01/**", limit=1) and await state.facts(PATTERN, limit=1)).next
    for options in ({"order_by": CENTS, "cursor": cursor}, {"order": "desc"}, {"order_by": "cents"}, {"order": "up"}):
        with pytest.raises(InvalidRequest):
            await state.facts(PATTERN, **options)


async def test_neither_a_page_nor_its_cursor_depends_on_facts_outside_the_pattern_or_the_key(state, monkeypatch):
    monkeypatch.setattr(queries, "CANDIDATES_PER_PAGE", 3)
    monkeypatch.setattr(log, "WINDOW", 3)
    await state.write("/tasks/T/offer", {"cents": 99})
    await state.define("indexes", "wide", {"pattern": "/tasks/**", "fields": [CENTS]})
    await state.engine.index_builder.build(60)
    await state.create_key("ops", admin=True)
    reader = state.acting_as(await state.authenticate((await state.create_key("r", read=["/tasks/*/offer"])).key))
    for page in (
        await state.facts("/tasks/*/offer", order_by=CENTS, limit=2),
        await reader.facts("/tasks/**", order_by=CENTS, limit=2),
        await reader.facts("/tasks/**", where=f"{CENTS} gt 0", limit=2),
    ):
        assert (cents(page), page.next) == ([99], None)


async def test_the_entries_of_an_index_that_was_never_built_are_cleared_away_too(state, database_url, sql):
    async with statelayer.connect(database_url) as leaving:
        await leaving.engine.index_builder.close()
        await leaving.define("indexes", "i", {"pattern": PATTERN, "fields": [CENTS]})
        await leaving.write("/tasks/T00/escrow", {"cents": 1})
        await leaving.undefine("indexes", "i")
    assert len(sql("SELECT path FROM state_index_entries")) == 1
    async with working(state):
        pass
    assert len(sql("SELECT path FROM state_index_entries")) == 0


@pytest.mark.parametrize("database_url", ["postgres"], indirect=True)
async def test_an_open_transaction_holds_up_only_the_build_whose_row_it_has(state, database_url):
    await state.write("/other/O/fact", 1)
    async with statelayer.connect(database_url) as leaving:
        await leaving.engine.index_builder.close()
        await leaving.define("indexes", "a", {"pattern": PATTERN, "fields": [CENTS]})
        await leaving.define("indexes", "b", {"pattern": "/other/**", "fields": [CENTS]})
    async with open_transaction(database_url) as connection:
        await state.within(connection).write("/tasks/T00/escrow", {"cents": 99})
        await state.engine.rulebook.refresh()
        assert [await state.engine.index_builder.step() for _ in range(2)] == [0, 0]
        plans = [await state.query_plan(pattern, order_by=CENTS) for pattern in (PATTERN, "/other/**")]
        assert [plan.index for plan in plans] == [None, "b"]
    assert cents(await state.facts(PATTERN, order_by=CENTS, order="desc", limit=1)) == [99]
