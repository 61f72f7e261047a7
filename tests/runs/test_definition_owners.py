import asyncio

import pytest

import statelayer
from statelayer import InvalidDefinition, InvalidRequest
from statelayer_workers import Worker

PULL = {"kind": "pull"}
OTHERS = {
    "subscriptions": {"s": {"pattern": "/tasks/*/go", "action": {"type": "execute_agent", "agentId": "a"}}},
    "workflows": {"w": {"kind": "python"}},
    "policies": {"p": {"pattern": "/tasks/*/escrow", "writers": ["bank"]}},
    "schedules": {"t": {"cron": "@daily", "path": "/ticks/all/{period}", "value": 1}},
    "indexes": {"i": {"pattern": "/tasks/*/escrow", "fields": ["$event.value.status"]}},
}


def agents(ids):
    return {"agents": dict.fromkeys(ids, PULL)}


async def pruned(state, owner, document=None, **options):
    changes = await state.apply(document or {}, owner=owner, prune=True, **options)
    return "".join(it["id"] for it in changes if it["change"] == "deleted")


async def test_what_an_owner_no_longer_has_is_deleted_in_the_same_commit_as_the_rest(state):
    await state.apply({**agents("ab"), **OTHERS}, owner="ours")
    await state.apply(agents("x"), owner="theirs")
    await state.apply(agents("y"))
    with pytest.raises(InvalidDefinition):
        await pruned(state, "ours", {"agents": {"c": {"kind": "no such"}}})
    foreseen = await state.apply(agents("ac"), owner="ours", prune=True, dry_run=True)
    assert await state.apply(agents("ac"), owner="ours", prune=True) == foreseen
    assert [(it["id"], it["change"], it["version"]) for it in foreseen] == [
        ("a", "unchanged", 1),
        ("c", "created", 1),
        *((id, "deleted", 2) for id in "swbpti"),
    ]
    assert [it["id"] for it in await state.definitions("agents")] == list("acxy")
    assert len({event.at for event in await state.events(limit=7)}) == 1
    assert await pruned(state, "ours", agents("ac")) == ""
    await state.write("/tasks/T/escrow", {"status": "free of the policy"})


async def test_an_apply_that_changes_nothing_records_its_owner_but_a_dry_run_does_not(state):
    await state.apply(agents("ab"))
    await state.apply(agents("a"), owner="ours")
    await state.apply(agents("b"), owner="ours", dry_run=True)
    assert [event.value for event in await state.events()] == [PULL, PULL]
    assert await pruned(state, "ours") == "a"
    assert [it.namespace for it in await state.namespaces()] == ["/$system/agents"]
    assert (await state.verify_feed()).ok


async def recreate(state):
    await state.undefine("agents", "a")
    await state.define("agents", "a", PULL)


async def start_worker(state):
    app = statelayer.App()
    app.define("agents", "a", PULL)
    async with Worker(state, app):
        pass


LATER = {
    "apply": lambda state: state.apply(agents("a")),
    "define": lambda state: state.define("agents", "a", PULL),
    "edit": lambda state: state.define("agents", "a", {**PULL, "description": "edited"}),
    "rollback": lambda state: state.rollback("agents", "a", 1),
    "recreate": recreate,
    "worker": start_worker,
}


@pytest.mark.parametrize("later", LATER)
async def test_a_later_change_without_the_owner_takes_a_definition_away_until_it_is_applied_again(state, later):
    await state.apply(agents("ab"), owner="ours")
    await LATER[later](state)
    assert await pruned(state, "ours") == "b"
    await state.apply(agents("a"), owner="ours")
    assert await pruned(state, "ours") == "a"


async def test_a_definition_moves_to_the_owner_that_applied_it_last_in_any_process(state, database_url):
    await state.apply(agents("ab"), owner="ours")
    async with statelayer.connect(database_url) as other:
        await other.apply(agents("a"), owner="theirs")
    assert await pruned(state, "ours") == "b"
    assert await pruned(state, "theirs") == "a"


async def test_a_definition_that_is_taken_over_during_a_prune_always_survives(state, database_url):
    async with statelayer.connect(database_url) as other:
        for id in "abcdefgh":
            await state.apply(agents(id), owner="ours")
            await asyncio.gather(pruned(state, "ours"), other.apply(agents(id), owner="theirs"))
    assert await pruned(state, "theirs") == "abcdefgh"


async def test_owners_survive_an_export_and_an_import(state, tmp_path):
    await state.apply(agents("abc"), owner="ours")
    await state.apply(agents("b"), owner="theirs")
    await state.apply(agents("c"))
    async with statelayer.connect(f"sqlite:///{tmp_path}/copy.db") as copy:
        await copy.import_lines(state.export_lines())
        assert (await pruned(copy, "ours"), await pruned(copy, "theirs")) == ("a", "b")


async def test_a_prune_of_an_empty_database_does_nothing(state):
    assert await state.apply({}, owner="ours", prune=True) == []
    assert await state.namespaces() == []


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"prune": True}, "prune needs an owner"),
        ({"prune": True, "owner": ""}, "owner must be 1 to"),
        ({"owner": 7}, "owner must be text"),
        ({"prune": "false", "owner": "ours"}, "true or false"),
    ],
)
async def test_bad_options_are_refused_before_anything_is_applied(state, options, cause):
    with pytest.raises(InvalidRequest, match=cause):
        await state.apply(agents("a"), **options)
    assert await state.definitions("agents") == []
