from pathlib import Path

import pytest

import statelayer
from tests.rig.forgetting import SECRET, tables_holding
from tests.rig.working import nodes, only_run, working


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
    [(fingerprint,)] = sql("SELECT fingerprint FROM state_receipts WHERE actor <> '$worker'")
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


async def test_a_backfill_does_not_take_an_erased_value_for_a_change(state):
    rule = {"pattern": "/people/*/paid", "condition": "$event.value.yes changed"}
    await state.define("subscriptions", "s", {**rule, "action": {"type": "execute_agent", "agentId": "a"}})
    for value in ({"yes": True, "by": SECRET}, {"yes": True}):
        await state.write("/people/P/paid", value)
    await state.redact("/people/P/paid", version=1, reason="asked")
    assert ((await state.backfill("s")).created, len(await state.runs())) == (0, 1)


async def test_a_key_whose_value_was_erased_does_not_swallow_another_kind_of_write(state):
    await state.write("/people/P/passport", SECRET, idempotency_key="k")
    await state.redact("/people/P/passport", reason="asked")
    with pytest.raises(statelayer.IdempotencyMismatch):
        await state.delete("/people/P/passport", idempotency_key="k")


@pytest.mark.parametrize("source", [{"stateReads": {"k": "/people/P/kyc"}}, {"waitFor": {"path": "/people/P/kyc"}}])
@pytest.mark.parametrize(("is_erased_first", "ending"), [(False, "failed"), (True, "completed")])
async def test_a_parked_run_does_not_go_on_without_a_value_that_it_had_seen(state, source, is_erased_first, ending):
    app = nodes(statelayer.App(), "w", "/people/*/go", {"id": "look", **source}, {"id": "ask", "ask": {"prompt": "?"}})
    await state.write("/people/P/kyc", {"blocked": True})
    if is_erased_first:
        await state.redact("/people/P/kyc", reason="asked")
    async with working(state, app):
        await state.write("/people/P/go", 1)
    await state.redact("/people/P/kyc", reason="asked")
    async with working(state, app):
        await state.resume((await only_run(state)).id, "yes")
    run = await only_run(state)
    assert (run.status, run.error and run.error.code) == (ending, None if is_erased_first else "redacted")


async def test_an_agents_input_is_made_again_after_its_run_was_erased(state):
    note = {"id": "note", "stateWrites": [{"path": "/people/P/note", "value": SECRET}]}
    app = nodes(statelayer.App(), "w", "/people/*/go", note, {"id": "pay", "agent": {"agentId": "a", "input": 5}})
    app.define("agents", "a", {"kind": "pull"})
    async with working(state, app) as scratch:
        await state.write("/people/P/go", 1)
        await scratch.run_until_idle()
        await state.redact("/people/P/note", reason="asked")
    assert [claim.input for claim in await state.claim("a")] == [5]
    assert (await state.read("/people/P/note")).redacted


async def test_a_claim_that_a_redaction_overtakes_does_not_hand_out_the_value(state, monkeypatch):
    await state.define("agents", "a", {"kind": "pull"})
    await state.define(
        "subscriptions", "s", {"pattern": "/people/*/*", "action": {"type": "execute_agent", "agentId": "a"}}
    )
    await state.write("/people/P/passport", SECRET)
    commit = state.engine.committer.commit

    async def after_a_redaction(proposal):
        monkeypatch.undo()
        await state.redact("/people/P/passport", reason="asked")
        return await commit(proposal)

    monkeypatch.setattr(state.engine.committer, "commit", after_a_redaction)
    assert [(claim.event.value, claim.event.redacted) for claim in await state.claim("a")] == [(None, True)]


async def test_derived_lists_the_error_fact_of_a_run_that_had_read_the_value(state):
    app = statelayer.App()

    @app.workflow("w")
    async def refuse(run):
        raise statelayer.BusinessError("bad", (await run.read("/people/P/passport")).value)

    app.subscribe("s", "/parcels/*/ready", workflow="w")
    await state.write("/people/P/passport", SECRET)
    async with working(state, app):
        await state.write("/parcels/1/ready", True)
    [error] = (await state.redact("/people/P/passport", reason="asked")).derived
    assert error.value["error"]["message"] == SECRET


async def test_a_copy_made_through_previous_is_listed_or_erased(state, sql):
    audit = {"id": "audit", "stateWrites": [{"path": "/audits/P", "value": "$previous.value"}]}
    ask = {"id": "ask", "ask": {"prompt": "$previous.value"}}
    await state.write("/people/P/passport", SECRET)
    async with working(state, nodes(statelayer.App(), "w", "/people/*/passport", audit, ask)):
        await state.write("/people/P/passport", "renewed")
    [copy] = (await state.redact("/people/P/passport", version=1, reason="asked")).derived
    assert (copy.path, (await only_run(state)).prompt) == ("/audits/P", None)
