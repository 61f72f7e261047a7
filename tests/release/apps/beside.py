"""The app of a worker that is in the middle of a run when the schema changes. Both versions run this file."""

from pathlib import Path

import statelayer

app = statelayer.App()
app.define("agents", "far", {"kind": "pull"})
app.subscribe("far", "/tasks/*/far", agent="far")
app.policy("once", "/tasks/*/once", condition="$previous exists false")
app.schedule("yearly", "0 0 1 1 *", path="/clock/year/tick", value=1)


@app.workflow("held")
async def held(run):
    """The event's value is the name of a file, in which each step notes that it was called."""

    async def noting(name, awaited=None):
        with Path(run.event.value).open("a") as calls:
            print(name, file=calls)
        if awaited:
            await run.state.wait_for(awaited)
        run.write(f"/tasks/held/{name}", name)

    await run.step("first", noting, "first")
    await run.step("second", noting, "second", "/tasks/held/proceed")


@app.workflow("asking")
async def asking(run):
    if await run.ask("Go on?") == "fail":
        raise statelayer.BusinessError("declined", "It was declined.")


@app.workflow("waiting")
async def waiting(run):
    return (await run.wait_for(run.event.value)).value


for name in ("held", "asking", "waiting"):
    app.subscribe(name, f"/tasks/*/{name}", workflow=name)
