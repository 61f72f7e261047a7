"""The buyer accepts or rejects a delivery. After seven days of silence it counts as accepted.

statelayer serve --app examples.buyer_or_silence:app
statelayer write /tasks/T/deliveries/D '{"files": ["report.pdf"]}'
statelayer runs --status needs_input
"""

from datetime import timedelta

import statelayer

app = statelayer.App()


@app.workflow("accept")
async def accept(run: statelayer.RunContext) -> None:
    delivery = run.event
    answer = await run.ask({"question": "Accept this delivery?", "delivery": delivery.value}, timeout=timedelta(days=7))
    run.write(
        f"{delivery.path}/acceptance",
        {"accepted": answer in (None, "yes"), "by": "silence" if answer is None else "buyer"},
        # An answer is about the version that was shown, not one that has replaced it.
        guards=[{"path": delivery.path, "version": delivery.version}],
    )


app.subscribe(
    "on-delivery", "/tasks/*/deliveries/*", condition="$event.op ne delete", workflow="accept", operators=["buyer:*"]
)
