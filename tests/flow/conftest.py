import pytest

import statelayer
from statelayer.model.times import SECOND

ACTION = {"type": "execute_agent", "agentId": "far"}


class Flow:
    """A pull agent, so that a test says exactly when runs are claimed and when they end."""

    def __init__(self, state):
        self.state = state

    async def subscribe(self, pattern="/orders/{order}/ship", id="s", **fields):
        subscription = {"pattern": pattern, "action": ACTION, "timeoutSeconds": 10**6, **fields}
        await self.state.apply({"agents": {"far": {"kind": "pull"}}, "subscriptions": {id: subscription}})

    async def ship(self, *sellers):
        """Writes an order for each, and returns the events."""
        first = len(await self.state.namespaces("/orders/*"))
        return [await self.state.write(f"/orders/{n}/ship", {"seller": it}) for n, it in enumerate(sellers, first)]

    async def claim(self, limit=1000):
        return await self.state.claim("far", limit=limit)

    async def sellers_claimed(self, limit=1000):
        return sorted(it.event.value["seller"] for it in await self.claim(limit))

    async def finish(self, *claims):
        for claim in claims:
            await self.state.complete(claim.run.id, claim.token)

    async def holds(self):
        return [run.held_by for run in await self.state.runs(status="pending")]

    async def endings(self):
        return [(run.status, run.reason) for run in await self.state.runs()]

    def advance(self, seconds):
        self.state.engine.clock.shift += int(seconds * SECOND)


@pytest.fixture
async def state(database_url):
    """Its leases outlast every move of the clock."""
    async with statelayer.connect(database_url, lease_seconds=86_400) as connected:
        yield connected


@pytest.fixture
def flow(state):
    return Flow(state)
