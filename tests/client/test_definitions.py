from datetime import timedelta

import pytest

from statelayer import InvalidRequest, InvalidState, NotFound

DAILY = {"cron": "@daily", "period": "%F", "path": "/ticks/all/{period}", "value": 1}


async def test_a_schedule_is_applied_listed_pruned_and_rolled_back_in_every_form(form):
    await form.apply({"schedules": {"täglich": DAILY}}, owner="ours")
    first, second = await form.ticks("täglich", limit=2)
    assert (first.path, second.at - first.at) == (f"/ticks/all/{first.at:%F}", timedelta(days=1))
    with pytest.raises(InvalidRequest, match="prune needs an owner"):
        await form.apply({}, prune=True)
    assert await form.apply({}, owner="ours", prune=True) == [
        {"kind": "schedules", "id": "täglich", "version": 2, "change": "deleted", "warnings": []}
    ]
    with pytest.raises(NotFound):
        await form.ticks("täglich")
    with pytest.raises(InvalidState, match="deletion"):
        await form.rollback("schedules", "täglich", 2)
    restored = await form.rollback("schedules", "täglich", 1)
    assert restored == {"id": "täglich", "version": 3, "timezone": "UTC", **DAILY, "warnings": []}
