"""An app whose worker kills itself once at each stage of a transaction. `credit` also serves other tests."""

import os
import signal
from pathlib import Path

from sqlalchemy import text

import statelayer

app = statelayer.App()
app.subscribe("s", "/tasks/*/go", workflow="settle")


async def credit(connection, cents):
    update = text("UPDATE balances SET cents = cents + :cents WHERE id = 'S' RETURNING cents")
    return (await connection.execute(update, {"cents": cents})).scalar_one()


def die_once(stage):
    if not Path(stage).exists():
        Path(stage).touch()
        os.kill(os.getpid(), signal.SIGKILL)


@app.workflow("settle")
async def settle(run):
    async def pay(connection):
        total = await credit(connection, 900)
        die_once("before the commit")
        return total

    run.write("/tasks/T/paying", True)
    total = await run.transaction("pay", pay)
    die_once("after the commit")
    run.write("/tasks/T/settlement", total)
