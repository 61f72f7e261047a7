"""A transaction with one row of the user's, and either a fact or a row in a hand-made outbox."""

import json
from typing import Any
from urllib.parse import urlsplit

import sqlalchemy
from sqlalchemy.ext.asyncio import create_async_engine

import statelayer
from benchmarks.load import Figures, drive, drive_in_threads, value
from benchmarks.peers.inserts import tuned_pool
from tests.rig.postgres import run_sql

TABLES = [
    "CREATE TABLE orders (id text PRIMARY KEY, cents bigint NOT NULL)",
    "CREATE TABLE outbox (id bigserial PRIMARY KEY, path text NOT NULL, value text NOT NULL, sent_at timestamptz)",
    "CREATE INDEX ON outbox (id) WHERE sent_at IS NULL",
]
# No worker runs, so each fact leaves a pending run, as the outbox keeps an unsent row.
RULES = {
    "agents": {"relay": {"kind": "pull"}},
    "subscriptions": {"s": {"pattern": "/tasks/*/request", "action": {"type": "execute_agent", "agentId": "relay"}}},
}
_ORDERS = sqlalchemy.table("orders", sqlalchemy.column("id"), sqlalchemy.column("cents")).insert()
_OUTBOX = sqlalchemy.table("outbox", sqlalchemy.column("path"), sqlalchemy.column("value")).insert()


def _prepared(url: str) -> statelayer.BlockingState:
    for statement in TABLES:
        run_sql(url, statement)
    state = statelayer.connect_sync(url)
    state.apply(RULES)
    return state


def _path(number: int) -> str:
    return f"/tasks/T{number}/request"


async def with_async_sqlalchemy(url: str, callers: int, outbox: bool) -> Figures:
    _prepared(url).close()
    engine = create_async_engine(url.replace("postgresql", "postgresql+asyncpg", 1), pool_size=callers)

    async def order(n: int) -> None:
        async with engine.begin() as connection:
            await connection.execute(_ORDERS, {"id": f"T{n}", "cents": n})
            if outbox:
                await connection.execute(_OUTBOX, {"path": _path(n), "value": json.dumps(value(n))})
            else:
                await state.within(connection).write(_path(n), value(n), expected_version=0)

    async with statelayer.connect(url) as state:
        figures = await drive(order, callers)
    await engine.dispose()
    return figures


async def with_asyncpg(url: str, callers: int, outbox: bool) -> Figures:
    _prepared(url).close()

    async def order(n: int) -> None:
        async with pool.acquire() as connection, connection.transaction():
            await connection.execute("INSERT INTO orders VALUES ($1, $2)", f"T{n}", n)
            if outbox:
                insert = "INSERT INTO outbox (path, value) VALUES ($1, $2)"
                await connection.execute(insert, _path(n), json.dumps(value(n)))
            else:
                await state.within(connection).write(_path(n), value(n), expected_version=0)

    async with statelayer.connect(url) as state, tuned_pool(url, callers) as pool:
        return await drive(order, callers)


async def with_sqlalchemy(url: str, callers: int, outbox: bool) -> Figures:
    engine = sqlalchemy.create_engine(url.replace("postgresql", "postgresql+psycopg", 1), pool_size=callers)

    def order(n: int) -> None:
        with engine.begin() as connection:
            connection.execute(_ORDERS, {"id": f"T{n}", "cents": n})
            if outbox:
                connection.execute(_OUTBOX, {"path": _path(n), "value": json.dumps(value(n))})
            else:
                state.within(connection).write(_path(n), value(n), expected_version=0)

    with _prepared(url) as state:
        return drive_in_threads(order, callers)


def _django_models(url: str) -> tuple[Any, Any]:
    import django
    from django.conf import settings
    from django.db import models

    address = urlsplit(url)
    database = {"NAME": address.path[1:], "USER": address.username, "HOST": address.hostname, "PORT": address.port}
    settings.configure(DATABASES={"default": {"ENGINE": "django.db.backends.postgresql", **database}})
    django.setup()

    class Order(models.Model):
        id, cents = models.TextField(primary_key=True), models.BigIntegerField()

        class Meta:
            app_label, db_table = "shop", "orders"

    class Message(models.Model):
        id, path, value = models.BigAutoField(primary_key=True), models.TextField(), models.TextField()

        class Meta:
            app_label, db_table = "shop", "outbox"

    return Order, Message


async def with_django(url: str, callers: int, outbox: bool) -> Figures:
    from django.db import connection, transaction

    orders, messages = (model.objects for model in _django_models(url))

    def order(n: int) -> None:
        with transaction.atomic():
            orders.create(id=f"T{n}", cents=n)
            if outbox:
                messages.create(path=_path(n), value=json.dumps(value(n)))
            else:
                state.within(connection).write(_path(n), value(n), expected_version=0)

    with _prepared(url) as state:
        return drive_in_threads(order, callers)
