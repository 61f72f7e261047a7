"""Archives or restores the task in small steps, and kills itself just before its fourth transaction commits."""

import asyncio
import os
import signal
import sys
from itertools import count

import statelayer
from statelayer.operations.archive_moves import ArchiveMoves
from statelayer.store import clearing

transact, numbers = ArchiveMoves._transact, count(1)


async def transact_or_die(self, work):
    async def work_and_die(transaction):
        await work(transaction)
        os.kill(os.getpid(), signal.SIGKILL)

    return await transact(self, work_and_die if next(numbers) == 4 else work)


async def main(move, folder):
    async with statelayer.connect(os.environ["STATELAYER_URL"]) as state:
        state.engine.clock.shift = 86_400 * 10**6
        await (state.archive("/tasks/T", idle="1h", to=folder) if move == "archive" else state.restore("/tasks/T"))


if __name__ == "__main__":
    ArchiveMoves._transact = transact_or_die
    clearing._TABLES = dict.fromkeys(clearing._TABLES, 1)
    asyncio.run(main(*sys.argv[1:]))
