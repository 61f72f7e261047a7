"""Stock is reserved, and then a carrier is booked. If the booking fails, its error fact gives the stock back."""

import statelayer

app = statelayer.App()

SERVED = {"DE", "FR", "NL"}


def book_carrier(country: str) -> str:
    if country not in SERVED:
        raise statelayer.BusinessError("not_served", f"No carrier delivers to {country}.")
    return f"parcel-post-{country}"


@app.workflow("ship")
async def ship(run: statelayer.RunContext) -> None:
    task, order = run.event.namespace, run.event.value
    # A write inside a step commits with that step, so it stands whatever fails later.
    await run.step("reserve", run.write, f"{task}/reservation", {"sku": order["sku"], "status": "held"})
    run.write(f"{task}/shipment", {"carrier": await run.step("book", book_carrier, order["country"])})


RELEASE = {
    "id": "release",
    "stateReads": {"reservation": "/tasks/{task}/reservation"},
    "if": "$reads.reservation.value.status eq held",
    "stateWrites": [
        {
            "path": "/tasks/{task}/reservation",
            "op": "merge",
            "value": {"status": "released", "because": "$event.value.error.code"},
            "expectedVersion": "$reads.reservation.version",
        }
    ],
}
app.define("workflows", "release-stock", {"nodes": [RELEASE]})
app.subscribe("on-order", "/tasks/*/order", condition="$event.version eq 1", workflow="ship")
app.subscribe("on-shipping-error", "/tasks/{task}/workflows/ship/errors/*", workflow="release-stock")
