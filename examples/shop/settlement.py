"""The workflow that credits an order to its seller exactly once, wherever its worker is killed."""

from sqlalchemy import update
from sqlalchemy.ext.asyncio import AsyncConnection

import statelayer
from examples.shop.models import OrderPlaced, Seller

app = statelayer.App()


async def credit(connection: AsyncConnection, placed: OrderPlaced) -> int:
    seller = update(Seller).where(Seller.id == placed.seller_id)
    credited = seller.values(balance_cents=Seller.balance_cents + placed.cents)
    return (await connection.execute(credited.returning(Seller.balance_cents))).scalar_one()


@app.workflow("settle")
async def settle(run: statelayer.RunContext) -> None:
    balance = await run.transaction("credit", credit, run.event.value_as(OrderPlaced))
    run.write(f"{run.event.namespace}/settlement", {"balance_cents": balance}, expected_version=0)


app.subscribe("on-order", "/orders/*/placed", condition="$event.version eq 1", workflow="settle")
