"""What works in a user's test that wraps everything in one SQLAlchemy transaction, and rolls it back."""

from uuid import uuid4

import pytest
from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncSession

import statelayer
from examples.shop.api import api, get_session
from examples.shop.models import Order
from examples.shop.settlement import app
from tests.rig.working import working

ORDER_ID = uuid4()
ROUTE, PATH, ORDER = f"/orders/{ORDER_ID}", f"/orders/{ORDER_ID}/placed", {"seller_id": "S", "cents": 900}


@pytest.fixture
async def connection(client):
    async with api.state.engine.connect() as connection:
        await connection.begin()
        if connection.dialect.name == "sqlite":
            await connection.exec_driver_sql("BEGIN")  # Without it, releasing the session's savepoint would commit.

        async def joined_session():
            async with AsyncSession(connection, join_transaction_mode="create_savepoint") as session:
                yield session

        api.dependency_overrides[get_session] = joined_session
        yield connection
        api.dependency_overrides.clear()
        await connection.rollback()


@pytest.fixture
async def impatient(client, shop_url):
    async with statelayer.connect(shop_url, database_timeout_seconds=1) as state:
        yield state


async def test_a_fact_is_read_through_the_tests_connection_and_vanishes_with_its_row_and_its_run(client, connection):
    state = api.state.statelayer
    await state.apply(app.definitions)
    assert [(await client.put(ROUTE, json=ORDER)).status_code for _ in range(2)] == [201, 409]
    assert (await state.within(connection).read(PATH)).value == ORDER
    assert list(await connection.scalars(select(Order.id))) == [ORDER_ID]
    await connection.rollback()
    assert list(await connection.scalars(select(Order.id))) == []
    assert (await state.within(connection).read(PATH), await state.runs()) == (None, [])


async def test_a_policy_that_was_applied_beforehand_is_enforced(client, connection):
    await api.state.statelayer.define("policies", "small", {"pattern": "/orders/*/placed", "schema": {"type": "null"}})
    with pytest.raises(statelayer.SchemaViolation):
        await client.put(ROUTE, json=ORDER)


async def test_ordinary_reads_see_neither_the_fact_nor_its_run(client, connection):
    state = api.state.statelayer
    await state.apply(app.definitions)
    assert (await client.put(ROUTE, json=ORDER)).status_code == 201
    assert (await state.read(PATH), await state.history(PATH), await state.runs()) == (None, [], [])


@pytest.mark.parametrize("blank_url", ["postgres"], indirect=True)
async def test_a_worker_finds_nothing_to_do(client, connection):
    state = api.state.statelayer
    async with working(state, app):
        assert (await client.put(ROUTE, json=ORDER)).status_code == 201
    assert [fact.path for fact in await state.within(connection).facts("/orders/**")] == [PATH]


async def test_an_ordinary_write_to_the_same_namespace_waits_and_gives_up(client, connection, impatient):
    await client.put(ROUTE, json=ORDER)
    with pytest.raises(statelayer.Unavailable):
        await impatient.write(f"{ROUTE}/note", "Leave it at the door.")


async def test_a_change_of_definitions_waits_and_gives_up(client, connection, impatient):
    await client.put(ROUTE, json=ORDER)
    with pytest.raises(statelayer.Unavailable):
        await impatient.apply(app.definitions)


async def test_an_ordinary_write_elsewhere_waits_on_sqlite_and_outlasts_the_test_on_postgres(
    client, connection, impatient
):
    await client.put(ROUTE, json=ORDER)
    if connection.dialect.name == "sqlite":
        with pytest.raises(statelayer.Unavailable):
            await impatient.write("/tasks/T/note", 1)
    else:
        await impatient.write("/tasks/T/note", 1)
        await connection.rollback()
        assert (await impatient.read("/tasks/T/note")).value == 1
