from contextlib import closing

from django.db import connection

import statelayer
from orders.models import Order

app = statelayer.App()


def mark_invoiced(order_id: str) -> None:
    with closing(connection):  # A step runs in a worker's thread, where no request ends to close it.
        Order.objects.filter(id=order_id).update(is_invoiced=True)


@app.workflow("invoice")
async def invoice(run: statelayer.RunContext) -> None:
    await run.step("mark", mark_invoiced, run.event.namespace.removeprefix("/orders/"))
    run.write(f"{run.event.namespace}/invoice", run.event.value, expected_version=0)


app.subscribe("on-order", "/orders/*/placed", condition="$event.version eq 1", workflow="invoice")
