import asyncio
import re

import pytest

from statelayer import Write
from statelayer.model.hashing import GENESIS, event_hash, value_digest
from statelayer.store import log
from tests.rig.processes import ROOT


@pytest.fixture
async def events(state):
    return [await state.write(f"/tasks/T/{name}", {"cents": 100}, actor="buyer") for name in "abab"]


async def faults(state, **anchor):
    return [(it.kind, it.seq) for it in (await state.verify("/tasks/T", **anchor)).mismatches]


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ("""UPDATE state_events SET value = '{"cents":1}' WHERE seq = 2""", [("chain", 2)]),
        ("UPDATE state_events SET actor = 'seller' WHERE seq = 2", [("chain", 2)]),
        ("UPDATE state_events SET at = (SELECT min(at) FROM state_events) WHERE seq = 2", [("chain", 2)]),
        ("DELETE FROM state_events WHERE seq = 2", [("gap", 2)]),
        ("DELETE FROM state_events WHERE seq = 4", [("view", 2), ("gap", 4)]),
        ("UPDATE state_current SET value = '1' WHERE path = '/tasks/T/a'", [("view", 3)]),
        ("INSERT INTO state_current VALUES ('/tasks/T', '/tasks/T/z', 1, '1')", [("view", None)]),
    ],
)
async def test_tampering_is_found_where_it_was_done(state, events, tamper, statement, expected):
    assert await faults(state) == []
    tamper(statement)
    assert await faults(state) == expected


async def test_an_erasure_with_no_redaction_event_is_found_though_the_chain_checks(state, events, sql):
    digest = value_digest(*sql("SELECT salt, value FROM state_events WHERE seq = 1")[0])
    sql(f"UPDATE state_events SET value = NULL, salt = NULL, digest = '{digest}' WHERE seq = 1")
    [mismatch] = (await state.verify("/tasks/T")).mismatches
    assert (mismatch.kind, mismatch.seq) == ("chain", 1) and "no redaction event" in mismatch.message


async def test_only_an_anchor_reveals_a_tail_that_was_removed_with_care(state, events, tamper):
    tamper("DELETE FROM state_events WHERE seq = 4")
    tamper(f"UPDATE state_heads SET seq = 3, hash = '{events[2].hash}'")
    await state.rebuild("/tasks/T")
    assert await faults(state) == await faults(state, seq=3, hash=events[2].hash) == []
    assert await faults(state, seq=4, hash=events[3].hash) == [("anchor", 4)]


async def test_only_an_anchor_reveals_a_rewritten_chain(state, events, tamper):
    tamper("UPDATE state_events SET actor = 'seller' WHERE seq = 2")
    previous = GENESIS
    for event in await anext(log.pages_of_namespace(state.engine.database, "/tasks/T")):
        previous = event_hash(previous, event, value_digest(event.salt, event.value_json))
        tamper(f"UPDATE state_events SET hash = '{previous}' WHERE seq = {event.seq}")
    tamper(f"UPDATE state_heads SET hash = '{previous}'")
    assert await faults(state) == await faults(state, seq=1, hash=events[0].hash) == []
    assert await faults(state, seq=4, hash=events[3].hash) == [("anchor", 4)]


async def test_verify_raises_no_false_alarm_and_rebuild_mends_the_view_under_live_writes(state, sql):
    await state.write_many([Write(f"/tasks/T/{n}", 0) for n in range(300)])
    stop = asyncio.Event()

    async def churn(path):
        while not stop.is_set():
            await state.write(path, 1)
            await state.delete(path)

    writers = asyncio.gather(*(churn(f"/tasks/T/{n}") for n in range(0, 300, 30)))
    for _ in range(10):
        assert await faults(state) == []
    await state.redact("/tasks/T/30", reason="under load")
    await asyncio.to_thread(sql, "UPDATE state_current SET value = '7' WHERE version = 1 AND value = '0'")
    assert (await state.rebuild("/tasks/T")).mended == 290
    assert await faults(state) == []
    stop.set()
    await writers


async def test_the_recipe_in_the_manual_gives_our_hashes(state):
    root = await state.write(
        "/tasks/T/é 1", {"z": [1.0, 1e100, 10**40, "\0\x1f\x7f\u2028\\😀"], "a": None}, actor='a"b'
    )
    await state.merge("/tasks/T/é 1", {"z": 1}, caused_by=root.id)
    await state.delete("/tasks/T/é 1")
    await state.redact("/tasks/T/é 1", version=2, reason="asked")
    [recipe] = re.findall(r"```python\n(.*?)```", (ROOT / "docs/formats.md").read_text(encoding="utf-8"), re.DOTALL)
    exec(recipe, names := {})
    lines = [line async for line in state.export_lines("/tasks/T")]
    assert len(recipe.splitlines()) <= 20
    assert names["head_of"](lines) == (await state.verify("/tasks/T")).hash
    with pytest.raises(AssertionError, match="seq 1"):
        names["head_of"](line.replace("1e+100", "1e+99") for line in lines)
