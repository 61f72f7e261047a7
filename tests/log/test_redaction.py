from pathlib import Path

import pytest

import statelayer
from statelayer.store.schema import metadata
from tests.rig.working import only_run, working

SECRET = "passport-X1234567"


def tables_holding(sql, text):
    return [name for name in metadata.tables if text in repr(sql(f"SELECT * FROM {name}"))]


async def test_a_redacted_value_is_in_no_table_and_the_chain_still_checks(state, sql):
    app = statelayer.App()

    @app.workflow("check")
    async def check(run):
        number = await run.step("copy", lambda: run.event.value["number"])
        answer = await run.ask({"is this": number})
        await run.ask({"really": answer})

    app.subscribe("check", "/people/*/passport", workflow="check")
    async with working(state, app) as scratch:
        written = await state.write("/people/P/passport", {"number": SECRET}, idempotency_key="k")
        await scratch.run_until_idle()
        await state.resume((await only_run(state)).id, SECRET)
    [(fingerprint,)] = sql("SELECT fingerprint FROM state_receipts")
    assert tables_holding(sql, SECRET) == ["state_events", "state_current", "state_outbox", "state_steps"]
    [(salt,)] = sql(f"SELECT salt FROM state_events WHERE id = '{written.id}'")

    [erased] = (await state.redact("/people/P/passport", reason="erasure request 17")).events
    assert (erased.value, erased.redacted, erased.hash) == (None, True, written.hash)
    assert [tables_holding(sql, it) for it in (SECRET, salt, fingerprint)] == [[], [], []]
    assert (await state.verify("/people/P")).ok
    assert (await state.write("/people/P/passport", {"number": SECRET}, idempotency_key="k")).redacted
    assert "erasure request 17" in [
        event.value.get("reason") for event in await state.events("/people/P") if event.value
    ]


async def test_sqlites_files_hold_no_copy_once_it_is_closed(sqlite_url):
    async with statelayer.connect(sqlite_url) as state:
        await state.write("/people/P/passport", [SECRET] * 1000)
        await state.redact("/people/P/passport", reason="asked")
    database = Path(sqlite_url.removeprefix("sqlite:///"))
    assert [file.name for file in database.parent.iterdir() if SECRET.encode() in file.read_bytes()] == []


async def test_derived_lists_what_was_caused_by_the_value_read_it_or_carried_it_on(state):
    app = statelayer.App()

    @app.workflow("label")
    async def label(run):
        run.write("/parcels/1/label", (await run.read("/people/P/address")).value)

    app.subscribe("label", "/parcels/*/ready", workflow="label")
    address = await state.write("/people/P/address", {"street": SECRET})
    await state.write("/crm/P/copy", address.value, caused_by=address.id)
    async with working(state, app):
        await state.write("/parcels/1/ready", True)
    await state.merge("/people/P/address", {"floor": 2})
    await state.write("/people/P/address", {"street": "elsewhere"})
    redaction = await state.redact("/people/P/address", version=1, reason="asked")
    assert [(it.path, it.version) for it in redaction.derived] == [
        ("/crm/P/copy", 1),
        ("/parcels/1/label", 1),
        ("/people/P/address", 2),
    ]


async def test_a_definition_cannot_be_redacted_nor_a_redacted_value_merged_into(state):
    await state.define("agents", "a", {"kind": "pull"})
    await state.write("/people/P/passport", {"number": SECRET})
    await state.redact("/people/P/passport", reason="asked")
    for refused in (state.redact("/$system/agents/a", reason="x"), state.merge("/people/P/passport", {"a": 1})):
        with pytest.raises(statelayer.InvalidState):
            await refused
    assert (await state.write("/people/P/passport", {})).version == 2
