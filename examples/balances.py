"""A table of each seller's balance, kept up to date from the feed.

The handler's SQL commits together with its place in the feed, so each payment counts once, wherever a worker is killed.

    statelayer worker --app examples.balances:app    # keeps the table up to date
    statelayer projections reset balances            # rebuilds it
"""

from sqlalchemy import text
from sqlalchemy.ext.asyncio import AsyncConnection

import statelayer

CREDIT = text("""
    INSERT INTO balances (seller, cents) VALUES (:seller, :cents)
    ON CONFLICT (seller) DO UPDATE SET cents = balances.cents + excluded.cents""")
BALANCE = text("SELECT cents FROM balances WHERE seller = :seller")

app = statelayer.App()


async def clear_balances(connection: AsyncConnection) -> None:
    """A worker calls this before the first event, and again after a reset or under a higher version."""
    await connection.execute(text("CREATE TABLE IF NOT EXISTS balances (seller text PRIMARY KEY, cents bigint)"))
    await connection.execute(text("DELETE FROM balances"))


@app.projection("balances", "/tasks/*/settlement", version=1, reset=clear_balances)
async def balances(connection: AsyncConnection, events: list[statelayer.Event]) -> None:
    # A task is paid once, by its first settlement. One that was redacted has no value left to count.
    if payments := [event.value for event in events if event.version == 1 and not event.redacted]:
        await connection.execute(CREDIT, payments)


async def settle(state: statelayer.State, task: str, seller: str, cents: int) -> None:
    """Returns once the table holds the payment, so that the caller's next query sees it."""
    event = await state.write(f"/tasks/{task}/settlement", {"seller": seller, "cents": cents}, expected_version=0)
    if not await state.wait_for_projection("balances", event, timeout=30):
        raise TimeoutError("The payment is recorded, but the balances are behind. See `statelayer projections`.")


async def balance_of(connection: AsyncConnection, seller: str) -> int:
    return await connection.scalar(BALANCE, {"seller": seller}) or 0
