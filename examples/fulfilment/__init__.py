"""A buyer asks for customs codes and pays through escrow.

    request → the agent delivers → the delivery is accepted → the acceptance is settled → stop

`statelayer demo` runs this. To serve it: `statelayer serve --app examples.fulfilment:app`.
"""

import statelayer

from .chain import app
from .policies import POLICIES

__all__ = ["app", "place_order"]

for name, policy in POLICIES.items():
    app.policy(name, **policy)


async def place_order(
    state: statelayer.State, task: str, goods: tuple[str, ...] = ("laptop", "cotton T-shirt")
) -> statelayer.Event | None:
    """Holds the price in escrow, makes the request, and returns the settlement once a worker has written it."""
    escrow = {"status": "held", "cents": 12_000, "currency": "EUR"}
    await state.write(f"/tasks/{task}/escrow", escrow, expected_version=0, actor="platform:checkout")
    await state.write(f"/tasks/{task}/requests/R1", {"status": "confirmed", "goods": list(goods)}, actor="buyer:B1")
    return await state.wait_for(f"/tasks/{task}/settlement", timeout=30)
