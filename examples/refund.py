"""A refund that pays once, wherever its worker is killed.

A kill between the payment and its commit repeats the call. The effect key is the same on every attempt, so the
payment provider, at PAYMENTS_URL, knows the repeat and answers with the first payment.
"""

import os
from typing import Any

import httpx

import statelayer

app = statelayer.App()


async def pay(run: statelayer.RunContext) -> Any:
    async with httpx.AsyncClient(timeout=30) as http:
        reply = await http.post(
            os.environ["PAYMENTS_URL"], json=run.event.value, headers={"Idempotency-Key": run.effect_key}
        )
    return reply.raise_for_status().json()


@app.workflow("refund")
async def refund(run: statelayer.RunContext) -> None:
    payment = await run.step("pay", pay, run)
    run.write(f"{run.event.path}/payment", payment, expected_version=0)


app.subscribe(
    "on-refund",
    "/tasks/*/refunds/*",
    condition="$event.version eq 1",
    workflow="refund",
    retry={"maxAttempts": 5, "backoffSeconds": 2},
)
