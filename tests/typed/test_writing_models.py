"""Wherever a value is written, a model is taken as pydantic's JSON of it."""

import dataclasses
import math
from decimal import Decimal
from typing import Any

import pytest
from pydantic import BaseModel, Field, SecretBytes, SecretStr, field_serializer

from statelayer import InvalidValue, TooLarge, Write
from statelayer.integrations.sessions import Sessions
from statelayer.model.values import encode_value
from tests.rig.working import only_run, values, working
from tests.typed.samples import CAMEL, ORDER, ORDER_JSON, Box, Computed, Order, Price


class Loose(BaseModel, extra="allow"):
    anything: Any = None
    ratio: float = 0


class Login(BaseModel):
    password: SecretStr


@dataclasses.dataclass
class Link:
    next: Any = None


def cyclic(model, field):
    setattr(model, field, [model])
    return model


async def test_a_model_is_stored_as_the_same_text_as_its_plain_value(form):
    plain = await form.write("/tasks/T/plain", ORDER_JSON)
    written = [
        await form.write("/tasks/T/a", ORDER),
        await form.merge("/tasks/T/b", ORDER.price),
        await form.try_write("/tasks/T/c", ORDER),
        *await form.write_many([Write("/tasks/T/d", ORDER), Write("/tasks/T/e", {"all": [(ORDER,)], "n": 1e-7})]),
    ]
    text = plain.value_json
    assert text == ORDER.model_dump_json()
    assert [it.value_json for it in written] == [
        *(text, '{"amount":"1.10","currency":"EUR"}', text, text),
        f'{{"all":[[{text}]],"n":1e-07}}',
    ]


async def test_a_model_and_its_plain_value_are_the_same_request(form):
    first = await form.write("/tasks/T/a", ORDER, idempotency_key="k")
    assert await form.write("/tasks/T/a", ORDER_JSON, idempotency_key="k") == first


async def test_a_merged_field_that_is_none_removes_the_key(state):
    await state.write("/tasks/T/a", {"note": "old", "other": 1})
    merged = await state.merge("/tasks/T/a", ORDER)
    assert merged.value.keys() == {"other", "id", "price", "at"}
    assert merged.value_as(Order) == ORDER


async def test_a_condition_compares_with_a_models_json(form):
    await form.write("/tasks/T/a", ORDER)
    await form.write("/tasks/T/b", {"price": 1})
    found = await form.facts("/tasks/T/*", where={"field": "$event.value.price", "op": "eq", "value": ORDER.price})
    assert [it.path for it in found] == ["/tasks/T/a"]


async def test_a_handler_writes_asks_calls_and_returns_models(state, form, app):
    app.agent("echo")(lambda run: Box(item=run.input))
    app.subscribe("s", "/tasks/*/go", agent="a")

    @app.agent("a")
    async def handle(run):
        run.write("/tasks/T/out/written", ORDER)
        run.merge("/tasks/T/out/merged", ORDER.price)
        (branch := run.branch("b")).write("/tasks/T/out/branch", [ORDER])
        await branch.commit()
        run.write("/tasks/T/out/answer", await run.ask(ORDER))
        run.write("/tasks/T/out/called", await run.call("echo", ORDER))
        return ORDER

    async with working(state, app) as scratch:
        await state.write("/tasks/T/go", 1)
        await scratch.run_until_idle()
        asking = await only_run(state, status="needs_input")
        assert asking.prompt == ORDER_JSON
        await form.resume(asking.id, ORDER)
    assert (await state.run(asking.id)).result == ORDER_JSON
    assert await values(state, "/tasks/T/out/*") == {
        "/tasks/T/out/written": ORDER_JSON,
        "/tasks/T/out/merged": ORDER_JSON["price"],
        "/tasks/T/out/branch": [ORDER_JSON],
        "/tasks/T/out/answer": ORDER_JSON,
        "/tasks/T/out/called": {"item": ORDER_JSON},
    }


async def test_a_pull_agent_completes_with_models(form):
    action = {"type": "execute_agent", "agentId": "a"}
    await form.apply(
        {"agents": {"a": {"kind": "pull"}}, "subscriptions": {"s": {"pattern": "/tasks/*/go", "action": action}}}
    )
    await form.write("/tasks/T/go", 1)
    [claim] = await form.claim("a", wait=10)
    done = await form.complete(claim.run.id, claim.token, ORDER, writes=[Write("/tasks/T/out", ORDER)])
    assert done.result == (await form.read("/tasks/T/out")).value == ORDER_JSON


async def test_a_sessions_message_and_a_schedules_value_may_be_models(state, app):
    @app.workflow("buy")
    async def buy(run):
        await run.ask(run.event.value["message"])

    app.schedule("yearly", "0 0 1 1 *", path="/tasks/T/tick", value=ORDER)
    sessions = Sessions(app, {"buy": "buy"}, lambda *_: {"action": "create", "task_type": "buy"})
    async with working(state, app):
        assert (await sessions.send(state, "C", ORDER)).text == ORDER_JSON
    assert (await state.definition("schedules", "yearly"))["value"] == ORDER_JSON


def test_aliases_are_the_keys_and_computed_fields_are_left_out():
    assert encode_value([CAMEL, Computed(net=1)]) == '[{"unitCount":2,"from":"Oslo"},{"net":1}]'


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (Loose(ratio=math.nan), "Loose.ratio holds NaN"),
        (Loose(anything={"a": [math.inf]}), "Loose.anything holds NaN or an infinity"),
        (Loose(extra=math.nan), "NaN"),
        (Link(math.nan), "Link.next holds NaN"),
        (Loose(anything=10**1000), "digits"),
        (Loose(anything="\ud800"), "surrogate"),
        (Loose(anything={"\ud800": 1}), "Loose that pydantic cannot write"),
        (Loose(anything=b"\xff"), "Loose that pydantic cannot write"),
        (Loose(anything=object()), "holds a object"),
        (dataclasses.make_dataclass("Job", [("lock", type("Lock", (), {}))])(None), "cannot handle the type Job"),
        (dataclasses.make_dataclass("Job", [("lock", "Missing")])(None), "'Missing' is not defined"),
        (cyclic(Loose(), "anything"), "Circular"),
        (cyclic(Link(), "next"), "Circular"),
        (Login(password="hunter2"), "Login.password is a secret"),
        (Link({"keys": [SecretBytes(b"hunter2")]}), "Link.next is a secret"),
        (SecretStr("hunter2"), "SecretStr, which is not JSON"),
        (Order, "the class Order"),
        (Price, "the class Price"),
        (Decimal(1), "Decimal, which is not JSON"),
        ([ORDER, ORDER.at], "datetime, which is not JSON"),
        ([ORDER, {1: 2}], "key of type int"),
    ],
    ids=lambda it: it if isinstance(it, str) else "",
)
def test_what_would_not_come_back_is_refused_by_name(value, cause):
    with pytest.raises(InvalidValue, match=cause) as refusal:
        encode_value({"inside": [value]})
    assert "hunter2" not in refusal.value.detail


async def test_a_refusal_is_the_same_in_every_form(form):
    with pytest.raises(InvalidValue, match="secret"):
        await form.write_many([Write("/tasks/T/a", Login(password="hunter2"))])
    assert await form.try_write("/tasks/T/a", Loose(ratio=math.inf)) is None
    assert await form.read("/tasks/T/a") is None


def test_a_secret_may_be_excluded_or_revealed_on_purpose():
    class Excluded(BaseModel):
        password: SecretStr = Field(exclude=True)
        ratio: float = Field(math.nan, exclude=True)

    class Revealed(Login):
        @field_serializer("password", when_used="json")
        def reveal(self, password):
            return password.get_secret_value()

    assert encode_value([Excluded(password="a"), Revealed(password="b")]) == '[{},{"password":"b"}]'


async def test_an_event_is_refused_although_it_is_a_dataclass(state):
    event = await state.write("/tasks/T/a", 1)
    assert event.value == 1
    for value in (event, Link(event)):
        with pytest.raises(InvalidValue, match="to_dict"):
            await state.write("/tasks/T/b", value)


async def test_the_limits_count_what_is_inside_a_model(state):
    limits = state.settings.model_copy(update={"max_value_depth": 3, "max_value_bytes": 30})
    assert encode_value([Link([1])], limits) == '[{"next":[1]}]'
    holds_itself = [Link()]
    holds_itself += [holds_itself, holds_itself]
    for value, limit in (([Link([[1]])], "DEPTH"), (holds_itself, "DEPTH"), (Link("x" * 30), "BYTES")):
        with pytest.raises(TooLarge, match=limit):
            encode_value(value, limits)
