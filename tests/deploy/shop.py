"""The app that these tests deploy."""

import asyncio
from pathlib import Path

import statelayer

app = statelayer.App()
app.subscribe("pay", "/orders/{order}/placed", workflow="pay")


@app.agent("quote", a2a=True)
async def quote(run):
    await run.wait_for("/prices/today/stamp")
    return "1 cent"


@app.workflow("pay")
async def pay(run):
    """Each step notes its call in the file `calls`. The second lasts until a file is named for the order."""
    order = run.params["order"]

    def note(step):
        with Path("calls").open("a") as calls:
            calls.write(f"{step} {order}\n")

    async def charge():
        note("charge")
        while not Path(order).exists():
            await asyncio.sleep(0.02)

    await run.step("reserve", note, "reserve")
    await run.step("charge", charge)
    run.write(f"/orders/{order}/paid", True)
