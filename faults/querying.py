"""Asks the questions that the index serves, once the system has drained."""

import asyncio
from typing import Any
from urllib.parse import urlencode

from faults.checker.history import IndexedAnswers
from faults.http import TRANSIENT, call_once
from faults.rules import SHORT_PATHS

_FIELD = "$event.value"
_POSITIVE = {"pattern": SHORT_PATHS, "where": f"{_FIELD} gt 0"}
_PATIENCE_SECONDS = 60


async def ask_the_index(port: int) -> IndexedAnswers:
    async with asyncio.timeout(_PATIENCE_SECONDS):
        plan = await _get(port, "query-plan", orderBy=_FIELD)
        [total] = (await _get(port, "aggregate", sum=_FIELD))["items"]
        facts: list[tuple[str, Any]] = []
        after: dict[str, str] = {}
        while True:
            page = await _get(port, "facts", orderBy=_FIELD, limit=1000, **after)
            facts += [(it["path"], it["value"]) for it in page["items"]]
            if page["next"] is None:
                return IndexedAnswers(plan["index"], facts, total["count"], total["sum"])
            after = {"cursor": page["next"]}


async def _get(port: int, route: str, **query: object) -> Any:
    target = f"/v1/{route}?{urlencode({**_POSITIVE, **query})}"
    while (reply := await call_once(port, "GET", target)).code in TRANSIENT:
        await asyncio.sleep(0.2)
    if reply.code != "ok":
        raise RuntimeError(f"GET {target} was refused: {reply.body}")
    return reply.body
