"""A user's program, which mypy and pyright check and nothing runs.

A `type: ignore` marks a line that both must refuse: each reports one that is not needed.
"""

from dataclasses import dataclass
from decimal import Decimal
from typing import assert_type

from pydantic import BaseModel
from sqlalchemy.ext.asyncio import AsyncConnection

import statelayer
from statelayer import Event, RunContext, Write


class Order(BaseModel):
    total: Decimal


@dataclass
class Receipt:
    cents: int


def read_as(event: Event) -> None:
    assert_type(event.value_as(Order), Order)
    assert_type(event.value_as(Receipt), Receipt)
    assert_type(event.value_as(int), int)
    assert_type(event.value_as(list[Order]), list[Order])
    assert_type(event.value_as(Order | None), Order | None)
    print(event.value_as(Order).totl)  # type: ignore


def pay(order: Order) -> Receipt:
    return Receipt(int(order.total * 100))


async def fetch(count: int) -> list[Order]:
    return [Order(total=Decimal(1))] * count


async def credit(connection: AsyncConnection, cents: int) -> Receipt:
    return Receipt(cents)


async def handle(run: RunContext) -> None:
    order = run.event.value_as(Order)
    assert_type(await run.step("pay", pay, order), Receipt)
    assert_type(await run.step("fetch", fetch, count=2), list[Order])
    assert_type(await run.step("make", Receipt, 1), Receipt)
    assert_type(await run.branch("b").step("pay", pay, order), Receipt)
    await run.step("pay", pay, "not an order")  # type: ignore
    assert_type(await run.transaction("credit", credit, 900), Receipt)
    await run.transaction("credit", credit, "not cents")  # type: ignore
    run.write("/tasks/T/order", order)


async def with_async(order: Order) -> None:
    async with statelayer.connect("sqlite:///state.db") as state:
        assert_type((await state.write("/tasks/T/order", order)).value_as(Order), Order)
        assert_type(await state.read("/tasks/T/order"), Event | None)
        assert_type([it.value_as(Order) for it in await state.facts("/tasks/*/order")], list[Order])
        assert_type(await state.within(object()).read("/tasks/T/order"), Event | None)
        await state.define("policies", "p", {"pattern": "/tasks/*/order", "schema": Order})


def without_async(order: Order) -> None:
    with statelayer.connect_sync("sqlite:///state.db") as state:
        assert_type(state.write("/tasks/T/order", order).value_as(Order), Order)
        assert_type(state.read("/tasks/T/order"), Event | None)
        assert_type(state.within(object()).write("/tasks/T/order", order).value_as(Order), Order)
        assert_type(state.write_many([Write("/tasks/T/order", order)]), list[Event])
        assert_type([it.value_as(Order) for it in state.history("/tasks/T/order")], list[Order])
