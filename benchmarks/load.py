"""Closed-loop load: each caller starts its next operation when its last has returned."""

import asyncio
import itertools
import statistics
import time
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

Figures = dict[str, float]
Operation = Callable[[int], Awaitable[Any]]
WARM_UP, SECONDS = 0.7, 2.5


def value(number: int) -> dict[str, Any]:
    """About 300 bytes of JSON."""
    return {
        "order": number,
        "good": True,
        "seller": "agent:fulfilment-eu-west",
        "amount": 1234.5,
        "currency": "EUR",
        "deliverables": ["report.pdf", "invoice.pdf", "customs-declaration.xml"],
        "note": "Handed over at the loading dock and signed for; the seals were whole, and the count was right too.",
    }


def escrow(number: int) -> dict[str, Any]:
    return {**value(number), "status": ("held", "released", "refunded")[number % 3], "cents": number * 7919 % 1_000_003}


async def drive(
    operation: Operation, callers: int, seconds: float = SECONDS, pause: float = 0, warm_up: float = WARM_UP
) -> Figures:
    """The operation gets a number that it has not had before."""
    numbers = itertools.count()

    async def call_until(end: float, latencies: list[float]) -> None:
        while (began := time.perf_counter()) < end:
            await operation(next(numbers))
            latencies.append(time.perf_counter() - began)
            if pause:
                await asyncio.sleep(pause)

    async def phase(length: float) -> Figures:
        latencies: list[float] = []
        began, cpu = time.perf_counter(), time.process_time()
        await asyncio.gather(*(call_until(began + length, latencies) for _ in range(callers)))
        cpu_us = (time.process_time() - cpu) / len(latencies) * 1e6
        return {**summary(latencies, time.perf_counter() - began), "cpu_us": cpu_us}

    if warm_up:
        await phase(warm_up)
    return await phase(seconds)


def drive_in_threads(operation: Callable[[int], Any], callers: int) -> Figures:
    """Does the same for an operation that blocks, with a thread for each caller."""
    numbers = itertools.count()

    def call_until(end: float) -> list[float]:
        latencies: list[float] = []
        while (began := time.perf_counter()) < end:
            operation(next(numbers))
            latencies.append(time.perf_counter() - began)
        return latencies

    with ThreadPoolExecutor(callers) as pool:
        list(pool.map(call_until, [time.perf_counter() + WARM_UP] * callers))
        began, cpu = time.perf_counter(), time.process_time()
        latencies = [it for some in pool.map(call_until, [began + SECONDS] * callers) for it in some]
        cpu_us = (time.process_time() - cpu) / len(latencies) * 1e6
        return {**summary(latencies, time.perf_counter() - began), "cpu_us": cpu_us}


def summary(latencies: Sequence[float], seconds: float) -> Figures:
    ordered = sorted(latencies)
    return {
        "rate": len(ordered) / seconds,
        "p50_ms": statistics.median(ordered) * 1000,
        "p99_ms": ordered[int(len(ordered) * 0.99)] * 1000,
    }
