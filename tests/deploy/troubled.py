"""An app in which a write under /tasks causes each kind of trouble that has an alert."""

import time
from pathlib import Path

import statelayer

app = statelayer.App()
app.define("agents", "absent", {"kind": "pull"})
app.subscribe("wait", "/tasks/*/wait", agent="absent")
app.subscribe("loop", "/tasks/*/loop", agent="absent", max_trigger_depth=0)
app.subscribe("fail", "/tasks/*/fail", workflow="fail")
app.subscribe("block", "/tasks/*/block", workflow="block")


@app.workflow("fail")
async def fail(run):
    raise statelayer.BusinessError("refused", "It always fails.")


@app.workflow("block")
async def block(run):
    """Holds the event loop, as a handler that calls a blocking library does, until there is a file `mended`."""
    Path("blocked").touch()
    while not Path("mended").exists():
        time.sleep(0.05)


async def reset(connection):
    """The projection keeps no table."""


@app.projection("sales", "/tasks/*/sale", reset=reset)
async def sales(connection, events):
    if not Path("mended").exists():
        raise ValueError("It fails until there is a file `mended`.")
