"""PgQueuer, with a fact inserted per hop.

A hop's fact and its next job are not even one transaction, and the caller hears of the settlement in memory. Both
favour the peer.
"""

import asyncio
import json
from typing import Any

from pgqueuer import AsyncpgPoolDriver, Queries, QueueManager

from benchmarks.chains import IDLE_PAUSE
from benchmarks.load import Figures, drive, value
from benchmarks.peers.inserts import FACTS, INSERT, tuned_pool


async def chains(url: str, callers: int) -> Figures:
    async with tuned_pool(url, 20) as pool:
        await pool.execute(FACTS)
        queries = Queries(AsyncpgPoolDriver(pool))
        await queries.install()
        jobs = QueueManager(queries)
        settled: dict[int, asyncio.Event] = {}

        async def hop(path: str, fact: dict[str, Any], then: str) -> None:
            text = json.dumps(fact)
            await pool.execute(INSERT, path, text)
            await queries.enqueue(then, text.encode())

        @jobs.entrypoint("accept")
        async def accept(job: Any) -> None:
            delivery = json.loads(job.payload)
            acceptance = {"accepted": delivery["good"], "basedOn": delivery}
            await hop(f"/tasks/T{delivery['order']}/deliveries/D/acceptance", acceptance, "settle")

        @jobs.entrypoint("settle")
        async def settle(job: Any) -> None:
            delivery = json.loads(job.payload)["basedOn"]
            settlement = json.dumps({"settled": True, "basedOn": delivery})
            await pool.execute(INSERT, f"/tasks/T{delivery['order']}/settlement", settlement)
            settled.pop(delivery["order"]).set()

        async def one_chain(number: int) -> None:
            done = settled[number] = asyncio.Event()
            await hop(f"/tasks/T{number}/deliveries/D", value(number), "accept")
            await asyncio.wait_for(done.wait(), 60)

        working = asyncio.create_task(jobs.run(batch_size=100))
        figures = await drive(one_chain, callers, pause=IDLE_PAUSE if callers == 1 else 0)
        jobs.shutdown.set()
        await working
        return figures
