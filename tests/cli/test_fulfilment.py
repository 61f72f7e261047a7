"""The example, and the demo that runs it."""

import re

import pytest

import statelayer
from examples.fulfilment import app, place_order
from statelayer_workers import Worker

HELD = {"status": "held", "cents": 12_000, "currency": "EUR"}


async def test_a_request_is_delivered_accepted_and_settled(state):
    async with Worker(state, app):
        settlement = await place_order(state, "T")
        acceptance = await state.read("/tasks/T/deliveries/R1/acceptance")

    assert settlement.value == {"outcome": "released", "cents": 12_000, "currency": "EUR"}
    assert acceptance.value["basedOn"] == {"codes": {"laptop": "8471.30", "cotton T-shirt": "6109.10"}}
    assert (settlement.caused_by, settlement.depth) == (acceptance.id, 3)
    assert (await state.read("/tasks/T/escrow")).value["status"] == "released"
    assert [run.status for run in await state.runs()] == ["completed"] * 3


async def test_the_policies_refuse_what_nobody_may_do(state):
    await state.apply(app.definitions)

    async def refusal(actor, path, value):
        with pytest.raises(statelayer.StateLayerError) as raised:
            await state.write(f"/tasks/T/{path}", value, actor=actor)
        return raised.value.code

    assert await refusal("seller:1", "deliveries/D/acceptance", {"accepted": True}) == "forbidden"
    assert await refusal("agent:classifier", "deliveries/D/acceptance", {"accepted": True}) == "forbidden"
    assert await refusal("platform:ops", "disputes/D/resolution", {"refund": True}) == "policy_violation"
    await state.write("/tasks/T/disputes/D", {}, actor="buyer:1")
    assert await refusal("buyer:1", "disputes/D/resolution", {"refund": True}) == "forbidden"
    await state.write("/tasks/T/disputes/D/resolution", {"refund": False}, actor="authority:customs")

    await state.write("/tasks/T/settlement", 1, actor="platform:ops")
    assert await refusal("platform:ops", "settlement", 2) == "policy_violation"
    with pytest.raises(statelayer.PolicyViolation):
        await state.delete("/tasks/T/settlement", actor="platform:ops")

    assert await refusal("platform:ops", "escrow", HELD | {"status": "released"}) == "policy_violation"
    await state.write("/tasks/T/escrow", HELD, actor="platform:ops")
    assert await refusal("platform:ops", "escrow", HELD | {"status": "lost"}) == "policy_violation"
    assert await refusal("platform:ops", "escrow", HELD | {"status": "released", "cents": 1}) == "policy_violation"
    await state.merge("/tasks/T/escrow", {"status": "refunded"}, actor="platform:ops")
    for status in ("held", "released"):
        assert await refusal("platform:ops", "escrow", HELD | {"status": status}) == "policy_violation"


def test_the_demo_prints_the_chain_and_its_check_and_touches_no_database(cli):
    shown = cli("demo").stdout
    assert re.findall(r"\[(on-\w+)\] /tasks/T1/(?:deliveries|settlement)", shown) == [
        "on-request",
        "on-delivery",
        "on-acceptance",
    ]
    assert "ok  /tasks/T1: 7 events" in shown
    assert cli.json("events")["items"] == []


def test_the_demo_ends_by_proving_the_settlement_and_leaves_the_users_seal_alone(cli, tmp_path):
    cli.env["STATELAYER_SEAL_FILE"] = str(tmp_path / "seal")
    _, confirmed, refused = cli("demo").stdout.split("$ statelayer verify --file")
    assert '"cents": 12000' in confirmed and "FAILED  forged.json" in refused

    reply = cli.json("demo")
    assert reply["trace"] and reply["verification"]["ok"] and reply["proofAccepted"] and reply["forgeryRefused"]
    assert statelayer.verify_proof(reply["proof"], reply["verifierKey"]).value["cents"] == 12_000
    assert not (tmp_path / "seal").exists()
