"""The shop on FastAPI and SQLAlchemy, with transactions that commit."""

import asyncio
from uuid import uuid4

import pytest
from sqlalchemy import insert, select
from sqlalchemy.exc import IntegrityError

from examples.shop.api import api
from examples.shop.models import Order, OrderPlaced, Seller
from examples.shop.settlement import app
from statelayer.testing import scratch_database
from statelayer_workers import Worker
from tests.rig.working import working


async def column(attribute):
    async with api.state.engine.connect() as connection:
        return list(await connection.scalars(select(attribute)))


def place(client, order_id, cents=900, seller_id="S"):
    return client.put(f"/orders/{order_id}", json={"seller_id": seller_id, "cents": cents})


async def test_an_order_is_settled(client, shop_url):
    order_id = uuid4()
    async with scratch_database(shop_url) as scratch, Worker(scratch.state, app):
        await client.put(f"/orders/{order_id}", json={"seller_id": "S", "cents": 900})
        await scratch.run_until_idle()
        assert (await scratch.state.read(f"/orders/{order_id}/settlement")).value == {"balance_cents": 900}
    assert (await column(Order.id), await column(Seller.balance_cents)) == ([order_id], [900])


async def test_the_same_order_again_is_refused_and_leaves_nothing(client):
    order_id, state = uuid4(), api.state.statelayer
    assert (await place(client, order_id)).status_code == 201
    again = await place(client, order_id, cents=100)
    assert (again.status_code, again.json()["code"]) == (409, "version_conflict")
    history = await state.history(f"/orders/{order_id}/placed")
    assert [event.value_as(OrderPlaced) for event in history] == [OrderPlaced(seller_id="S", cents=900)]
    assert await column(Order.cents) == [900]


async def test_orders_that_are_each_sent_three_times_at_once_are_each_credited_once(client):
    async with working(api.state.statelayer, app):
        replies = await asyncio.gather(*(place(client, order_id) for order_id in [uuid4(), uuid4(), uuid4()] * 3))
    assert sorted(reply.status_code for reply in replies) == [201] * 3 + [409] * 6
    assert (await column(Order.cents), await column(Seller.balance_cents)) == ([900] * 3, [2700])


async def test_a_row_that_cannot_be_inserted_takes_its_fact_and_its_run_with_it(client):
    order_id, state = uuid4(), api.state.statelayer
    await state.apply(app.definitions)
    async with api.state.engine.begin() as connection:
        await connection.execute(insert(Order).values(id=order_id, seller_id="S", cents=1))
    with pytest.raises(IntegrityError):
        await place(client, order_id)
    assert (await state.facts("/orders/**"), await state.runs()) == ([], [])


async def test_an_order_for_an_unknown_seller_is_not_taken(client):
    assert (await place(client, uuid4(), seller_id="unknown")).status_code == 404
    assert (await column(Order.id), await api.state.statelayer.facts("/orders/**")) == ([], [])
