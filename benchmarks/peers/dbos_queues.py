"""DBOS: a workflow for each hop, on a queue that is polled every 10 ms, with a fact inserted per hop."""

import asyncio
import json
from typing import Any

from dbos import DBOS

from benchmarks.chains import IDLE_PAUSE
from benchmarks.load import Figures, drive, value
from benchmarks.peers.inserts import FACTS, INSERT, tuned_pool


async def chains(url: str, callers: int) -> Figures:
    async with tuned_pool(url, 10) as pool:
        await pool.execute(FACTS)
        DBOS(config={"name": "bench", "system_database_url": url, "log_level": "ERROR", "enable_otlp": False})
        settled: dict[int, asyncio.Event] = {}

        @DBOS.step()
        async def insert(path: str, fact: dict[str, Any]) -> None:
            await pool.execute(INSERT, path, json.dumps(fact))

        @DBOS.workflow()
        async def settle(delivery: dict[str, Any]) -> None:
            await insert(f"/tasks/T{delivery['order']}/settlement", {"settled": True, "basedOn": delivery})
            settled.pop(delivery["order"]).set()

        @DBOS.workflow()
        async def accept(delivery: dict[str, Any]) -> None:
            acceptance = {"accepted": delivery["good"], "basedOn": delivery}
            await insert(f"/tasks/T{delivery['order']}/deliveries/D/acceptance", acceptance)
            await DBOS.enqueue_workflow_async("hops", settle, delivery)

        async def one_chain(number: int) -> None:
            done = settled[number] = asyncio.Event()
            await pool.execute(INSERT, f"/tasks/T{number}/deliveries/D", json.dumps(value(number)))
            await DBOS.enqueue_workflow_async("hops", accept, value(number))
            await asyncio.wait_for(done.wait(), 120)

        DBOS.launch()
        await DBOS.register_queue_async("hops", polling_interval_sec=0.01)
        await one_chain(-1)
        figures = await drive(one_chain, callers, pause=IDLE_PAUSE if callers == 1 else 0)
        DBOS.destroy(workflow_completion_timeout_sec=2)
        return figures
