"""Runs of pull agents, which a test can bring to any status with no worker."""

import asyncio


async def define(state, *names, **subscription):
    """Gives each name an agent, and a subscription to `/{name}/*/go/*`."""
    actions = {name: {"type": "execute_agent", "agentId": name} for name in names}
    subscriptions = {name: {"pattern": f"/{name}/*/go/*", "action": actions[name], **subscription} for name in names}
    await state.apply({"agents": {name: {"kind": "pull"} for name in names}, "subscriptions": subscriptions})


async def pending(state, name, count, namespace=None):
    """Returns the events, each of which has its own namespace unless one is named."""
    return await asyncio.gather(*(state.write(f"/{name}/{namespace or n}/go/{n}", n) for n in range(count)))


async def fail_all(state, name, code="http_503", message="", type="business"):
    """Fails every run of the agent that is due or becomes so, and returns their ids in that order."""
    failed = []
    while claims := await state.claim(name, limit=100):
        await asyncio.gather(*(state.fail(it.run.id, it.token, code, message, type=type) for it in claims))
        failed += [it.run.id for it in claims]
    return failed


async def failing(state, name, count, code="http_503", namespace=None):
    await pending(state, name, count, namespace)
    return sorted(await fail_all(state, name, code))


async def ids(state, **filters):
    return [run.id for run in await state.runs(**filters)]
