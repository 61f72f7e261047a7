"""statelayer's writes, through the library with default settings."""

import asyncio
import json
import sys
import tempfile
import time
from typing import Any

import statelayer
from benchmarks.load import Figures, drive, value


async def library(
    url: str, callers: int, namespaces: int | None = None, subscriptions: int = 1, **definitions: Any
) -> Figures:
    """Each write is a new fact: in a new namespace, or in one of that many."""
    async with statelayer.connect(url) as state:
        action = {"type": "execute_workflow", "workflowId": "none"}
        rules = {f"s{i}": {"pattern": f"/tasks/*/kind-{i}/*", "action": action} for i in range(subscriptions)}
        await state.apply({"subscriptions": rules, **definitions})
        return await drive(
            lambda n: state.write(f"/tasks/T{n % namespaces if namespaces else n}/deliveries/D{n}", value(n)), callers
        )


async def on_sqlite(_: str, callers: int) -> Figures:
    with tempfile.TemporaryDirectory() as folder:
        return await library(f"sqlite:///{folder}/state.db", callers)


async def two_processes(url: str) -> Figures:
    """32 callers in each, on the same 64 namespaces: neither's cache is ever right for long."""
    await (await statelayer.connect(url)).close()
    command = [sys.executable, "-m", "benchmarks.trial", "writes:one_of_two", url]
    processes = [
        await asyncio.create_subprocess_exec(*command, json.dumps({"name": name, "at": time.time() + 3}), stdout=-1)
        for name in "AB"
    ]
    both = [json.loads((await process.communicate())[0]) for process in processes]
    return {
        "rate": sum(it["rate"] for it in both),
        **{key: max(it[key] for it in both) for key in ("p50_ms", "p99_ms")},
    }


async def one_of_two(url: str, name: str, at: float) -> Figures:
    async with statelayer.connect(url) as state:
        await asyncio.sleep(at - time.time())
        return await drive(lambda n: state.write(f"/tasks/T{n % 64}/deliveries/{name}{n}", value(n)), 32)
