import asyncio
import signal
import sys
import threading
from datetime import timedelta
from functools import partial

from examples import balances, buyer_or_silence, compensation, monthly_vat, refund
from tests.rig.processes import ROOT
from tests.rig.remote import remote
from tests.rig.tables import open_transaction
from tests.rig.working import only_run, values, working


async def test_a_delivery_is_judged_by_its_buyer_or_accepted_after_seven_days_of_silence(state):
    async with working(state, buyer_or_silence.app) as scratch:
        for task in ("answered", "silent"):
            await state.write(f"/tasks/{task}/deliveries/D", {"files": ["report.pdf"]})
        await scratch.advance(timedelta(days=6, hours=23))
        await state.resume((await only_run(state, namespace="/tasks/answered")).id, "no")
        assert (await only_run(state, namespace="/tasks/silent")).status == "needs_input"
        await scratch.advance(timedelta(hours=1))
    assert await values(state, "/tasks/*/deliveries/D/acceptance") == {
        "/tasks/answered/deliveries/D/acceptance": {"accepted": False, "by": "buyer"},
        "/tasks/silent/deliveries/D/acceptance": {"accepted": True, "by": "silence"},
    }


async def test_a_refund_that_is_killed_after_the_payment_call_does_not_pay_twice(state, processes, monkeypatch):
    payments = {}

    def provider(call):
        payment = payments.setdefault(call.headers["idempotency-key"], {"id": f"P{len(payments) + 1}", **call.json})
        worker.kill()
        worker.wait()
        return 200, payment

    await state.apply(refund.app.definitions)
    await state.write("/tasks/T/refunds/R", {"cents": 500})
    with remote(provider) as server:
        processes.env["PAYMENTS_URL"] = server.url
        monkeypatch.setenv("PAYMENTS_URL", server.url)
        worker = processes.start("worker", "--app", "examples.refund:app")
        worker.wait(60)
        assert await state.read("/tasks/T/refunds/R/payment") is None
        async with working(state, refund.app) as scratch:
            await scratch.advance(20)
    assert (server.calls.qsize(), list(payments.values())) == (2, [{"id": "P1", "cents": 500}])
    assert [event.value for event in await state.history("/tasks/T/refunds/R/payment")] == [{"id": "P1", "cents": 500}]


async def test_each_month_a_request_asks_for_last_months_vat(state):
    async with working(state) as scratch:
        year = scratch.now.year + 1
        await scratch.advance_to(f"{year}-06-15")
    async with working(state, monthly_vat.app) as scratch:
        for number, cents in enumerate([1900, 700]):
            await state.write(f"/invoices/{year}-06/{number}", {"vatCents": cents})
        await scratch.advance_to(f"{year}-07-01T08:59:00+02:00")
        assert await state.runs() == []
        await scratch.advance_to(f"{year}-08-01T09:00:01+02:00")
    assert list(await values(state, "/tasks/vat/requests/*")) == [f"/tasks/vat/requests/{year}-0{n}" for n in (6, 7)]
    assert [run.result for run in await state.runs()] == [
        {"invoices": 2, "vatCents": 2600},
        {"invoices": 0, "vatCents": 0},
    ]


async def test_a_failed_booking_gives_its_stock_back(state):
    async with working(state, compensation.app):
        await state.write("/tasks/near/order", {"sku": "A", "country": "DE"})
        await state.write("/tasks/far/order", {"sku": "A", "country": "AQ"})
    assert await values(state, "/tasks/*/reservation") == {
        "/tasks/far/reservation": {"sku": "A", "status": "released", "because": "not_served"},
        "/tasks/near/reservation": {"sku": "A", "status": "held"},
    }
    assert await values(state, "/tasks/*/shipment") == {"/tasks/near/shipment": {"carrier": "parcel-post-DE"}}


async def test_a_balance_shows_ones_own_payment_at_once_and_is_the_same_after_a_reset(state, database_url, sql):
    async def balance_of(seller):
        async with open_transaction(database_url) as connection:
            return await balances.balance_of(connection, seller)

    async with working(state, balances.app) as scratch:
        for task, seller, cents, balance in [("A", "ann", 900, 900), ("B", "bob", 50, 50), ("C", "ann", 100, 1000)]:
            await balances.settle(state, task, seller, cents)
            assert await balance_of(seller) == balance
        await state.delete("/tasks/B/settlement")
        await scratch.run_until_idle()
        sql("UPDATE balances SET cents = 1")
        await state.reset_projection("balances")
    assert [await balance_of(seller) for seller in ("ann", "bob", "nobody")] == [1000, 50, 0]


async def test_a_relay_that_is_killed_or_refused_resumes_and_repeats_only_the_event_in_flight(state, processes):
    events = [await state.write(f"/tasks/{number}/settlement", number) for number in range(4)]
    await state.write("/tasks/T/other", "not relayed")
    keys, accepted, has_all = [], {}, threading.Event()

    def receiver(call):
        keys.append(call.headers["idempotency-key"])
        if len(keys) == 4:
            return 503, {}
        accepted.setdefault(keys[-1], call.json["value"])
        if len(keys) == 2:
            processes.started[0].kill()
        if len(accepted) == 5:
            has_all.set()
        return 200, {}

    with remote(receiver) as server:
        processes.env["RELAY_URL"] = server.url
        start = partial(processes.start, ROOT / "examples/relay.py", program=sys.executable)
        assert [start().wait(60), start().wait(60)] == [-signal.SIGKILL, 1], processes.log()
        start()
        events.append(await state.write("/tasks/4/settlement", 4))
        assert await asyncio.to_thread(has_all.wait, 60), processes.log()
    assert keys == [events[number].id for number in (0, 1, 1, 2, 2, 3, 4)]
    assert list(accepted.values()) == [0, 1, 2, 3, 4]
