"""What happens by itself: three subscriptions from request to settlement, and one that ends a dispute."""

import statelayer

app = statelayer.App()

HS_CODES = {"laptop": "8471.30", "cotton T-shirt": "6109.10", "roasted coffee": "0901.21"}


@app.agent("classifier")
async def classify(run: statelayer.RunContext) -> dict[str, int]:
    """The seller. A real one would ask a model; what it does not know, it delivers as null."""
    codes = {item: HS_CODES.get(item) for item in run.event.value["goods"]}
    run.write(f"{run.event.namespace}/deliveries/{run.params['request']}", {"codes": codes})
    return {"classified": sum(code is not None for code in codes.values())}


@app.workflow("accept")
async def accept(run: statelayer.RunContext) -> None:
    """Accepts a delivery that has a code for each of the goods, and keeps what it judged."""
    request = await run.read(f"{run.event.namespace}/requests/{run.params['delivery']}")
    delivery = await run.read(run.event.path)
    if request is None or delivery is None or delivery.version != run.event.version:
        return  # nobody asked for it, or a later version has a run of its own
    accepted = all(delivery.value["codes"].get(item) for item in request.value["goods"])
    run.write(
        f"{delivery.path}/acceptance",
        {"accepted": accepted, "basedOn": delivery.value},
        guards=[{"path": delivery.path, "version": delivery.version}],
    )


def _close_escrow(status: str) -> dict[str, object]:
    """A workflow with no code. The settlement and the escrow's move commit together, and only while it is held."""
    settlement = {"outcome": status, "cents": "$reads.escrow.value.cents", "currency": "$reads.escrow.value.currency"}
    node = {
        "id": "close-escrow",
        "stateReads": {"escrow": "/tasks/{task}/escrow"},
        "if": "$reads.escrow.value.status eq held",
        "stateWrites": [
            {
                "path": "/tasks/{task}/escrow",
                "op": "merge",
                "value": {"status": status},
                "expectedVersion": "$reads.escrow.version",
            },
            {"path": "/tasks/{task}/settlement", "value": settlement},
        ],
    }
    return {"nodes": [node]}


app.define("workflows", "settle", _close_escrow("released"))
app.define("workflows", "refund", _close_escrow("refunded"))

app.subscribe(
    "on-request", "/tasks/{task}/requests/{request}", condition="$event.value.status eq confirmed", agent="classifier"
)
app.subscribe("on-delivery", "/tasks/{task}/deliveries/{delivery}", condition="$event.op ne delete", workflow="accept")
app.subscribe(
    "on-acceptance",
    "/tasks/{task}/deliveries/*/acceptance",
    condition="$event.value.accepted eq true",
    workflow="settle",
)
app.subscribe(
    "on-resolution", "/tasks/{task}/disputes/*/resolution", condition="$event.value.refund eq true", workflow="refund"
)
