"""At nine on the first of each month, Berlin time, a request for last month's VAT return wakes an agent."""

import statelayer

app = statelayer.App()

app.schedule(
    "monthly-vat",
    "0 9 1 * *",
    timezone="Europe/Berlin",
    period="%Y-%m",
    period_offset="-P1M",
    path="/tasks/vat/requests/{period}",
    value={"month": "{period}"},
)


@app.agent("vat")
async def add_up(run: statelayer.RunContext) -> dict[str, int]:
    """The result's event lists every invoice that it counted, with its version."""
    invoices = await run.facts(f"/invoices/{run.event.value['month']}/*")
    return {"invoices": len(invoices), "vatCents": sum(invoice.value["vatCents"] for invoice in invoices)}


app.subscribe("on-vat-request", "/tasks/vat/requests/*", agent="vat")
