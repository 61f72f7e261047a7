from uuid import uuid4

from django.test import TestCase, TransactionTestCase

from orders.models import Order
from orders.workflows import app
from statelayer.integrations.django import database_url, get_state, within
from statelayer.testing import scratch_database
from statelayer_workers import Worker

# The tests that roll back can all use one id, since each takes its facts with it.
ORDER = uuid4()


class PlacingTests(TestCase):
    def test_an_order_has_its_row_and_its_fact(self):
        self.client.post(f"/orders/{ORDER}", {"cents": 900})
        self.assertEqual(Order.objects.get().cents, 900)
        self.assertEqual(within().read(f"/orders/{ORDER}/placed").value, {"cents": 900})

    def test_the_same_order_twice_is_refused(self):
        replies = [self.client.post(f"/orders/{ORDER}", {"cents": cents}) for cents in (900, 100)]
        self.assertEqual([reply.status_code for reply in replies], [201, 409])
        self.assertEqual(within().read(f"/orders/{ORDER}/placed").version, 1)

    def test_a_refused_fact_takes_its_row_with_it(self):
        within().write(f"/orders/{ORDER}/placed", {"cents": 100})
        self.assertEqual(self.client.post(f"/orders/{ORDER}", {"cents": 900}).status_code, 409)
        self.assertFalse(Order.objects.exists())

    def test_the_fact_cannot_be_seen_from_outside_the_transaction(self):
        self.assertEqual(self.client.post(f"/orders/{ORDER}", {"cents": 900}).status_code, 201)
        self.assertIsNone(get_state().read(f"/orders/{ORDER}/placed"))


class InvoicingTests(TransactionTestCase):
    async def test_a_worker_invoices_an_order(self):
        order_id = uuid4()
        async with scratch_database(database_url()) as scratch, Worker(scratch.state, app):
            await self.async_client.post(f"/orders/{order_id}", {"cents": 900})
            await scratch.run_until_idle()
            invoice = await scratch.state.read(f"/orders/{order_id}/invoice")
        self.assertEqual(invoice.value, {"cents": 900})
        self.assertTrue((await Order.objects.aget()).is_invoiced)
