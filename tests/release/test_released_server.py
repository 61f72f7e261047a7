"""Today's client applies definitions through a server of the last release."""

import pytest

import statelayer


async def test_an_apply_works_without_an_owner_and_is_refused_whole_with_one(old):
    async with statelayer.connect(old.serve("--no-worker").url) as state:
        await state.apply({"agents": {"a": {"kind": "pull"}}})
        with pytest.raises(statelayer.InvalidRequest, match=r"owner|prune"):
            await state.apply({"agents": {"b": {"kind": "pull"}}}, owner="ours", prune=True)
        assert [it["id"] for it in await state.definitions("agents")] == ["a"]
