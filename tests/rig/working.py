"""A worker in the test's own process, driven until it is idle."""

from contextlib import asynccontextmanager

from statelayer.testing import Scratch
from statelayer_workers import Worker


@asynccontextmanager
async def working(state, app=None):
    """Gives a `Scratch`. On the way out, whatever is due has been done."""
    async with Worker(state, app):
        yield (scratch := Scratch(state))
        await scratch.run_until_idle()


def nodes(app, id, pattern, *listed, **subscription):
    """A node workflow and its subscription, under one id."""
    app.define("workflows", id, {"nodes": list(listed)})
    app.subscribe(id, pattern, workflow=id, **subscription)
    return app


async def only_run(state, **filters):
    [run] = await state.runs(**filters)
    return run


async def values(state, pattern):
    return {fact.path: fact.value for fact in await state.facts(pattern)}
