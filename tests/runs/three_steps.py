"""A run of three steps. As a program, it works until its Nth commit, and dies just before or just after it."""

import asyncio
import os
import signal
import sys

import statelayer
from tests.rig.working import working

app = statelayer.App()
app.subscribe("s", "/tasks/*/go", workflow="w")


@app.workflow("w")
async def three_steps(run):
    total = (await run.read(run.event.path)).value
    for name in ("reserve", "charge", "ship"):
        run.merge(f"{run.event.namespace}/progress", {name: "begun"})
        total = await run.step(name, lambda so_far: so_far * 2, total)
        run.write(f"{run.event.namespace}/steps/{name}", total)


async def die_at(number, moment):
    async with statelayer.connect(os.environ["STATELAYER_URL"]) as state, working(state, app) as scratch:
        commit, proposed = state.engine.committer.commit, []

        async def commit_or_die(proposal):
            proposed.append(proposal)
            is_the_one = sum(hasattr(it, "run_id") for it in proposed) == number
            result = None if is_the_one and moment == "before" else await commit(proposal)
            return os.kill(os.getpid(), signal.SIGKILL) if is_the_one else result

        state.engine.committer.commit = commit_or_die
        await scratch.run_until_idle()


if __name__ == "__main__":
    asyncio.run(die_at(int(sys.argv[1]), sys.argv[2]))
