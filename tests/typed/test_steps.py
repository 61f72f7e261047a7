"""A step gives the type that its function is annotated to return, on the first pass and on a replay alike."""

import functools
from collections.abc import Coroutine
from typing import Annotated, Any, NamedTuple, NewType, Optional, TypedDict
from uuid import UUID, uuid4

import pytest
from pydantic import BaseModel, Field
from typing_extensions import TypeAliasType

import statelayer
from tests.rig.working import only_run, working
from tests.typed import postponed
from tests.typed.samples import ORDER, ORDER_JSON, Box, Order, Price, Strict


def returning(value, annotation):
    def function():
        return value

    function.__annotations__["return"] = annotation
    return function


async def fetch(number=0) -> Order:
    return ORDER


def decorated(function):
    @functools.wraps(function)
    def wrapper(*args):
        return function(*args)

    return wrapper


class Client:
    @decorated
    def method(self) -> "Order":
        return ORDER

    async def __call__(self) -> Order:
        return ORDER


class Totals(TypedDict):
    pair: tuple[int, int]


class Pair(NamedTuple):
    order: Order
    count: int


def coroutine() -> Coroutine[Any, Any, Order]:
    return fetch()


TYPED = {
    "async": (fetch, ORDER),
    "plain": (returning(ORDER, Order), ORDER),
    "from a dict": (returning(ORDER_JSON, Order), ORDER),
    "strict": (returning(ORDER, Strict), Strict(**dict(ORDER))),
    "dataclass": (returning(ORDER.price, Price), ORDER.price),
    "list": (returning([ORDER], list["Order"]), [ORDER]),
    "dict": (returning({"a": ORDER}, dict[str, Order]), {"a": ORDER}),
    "tuple": (returning((ORDER, 1), tuple[Order, int]), (ORDER, 1)),
    "named tuple": (returning(Pair(ORDER, 1), Pair), Pair(ORDER, 1)),
    "none": (returning(None, Order | None), None),
    "optional": (returning(ORDER, Optional[Order]), ORDER),  # noqa: UP045
    "annotated": (returning(ORDER, Annotated[Order, "x"]), ORDER),
    "alias": (returning([ORDER], TypeAliasType("Orders", list[Order])), [ORDER]),
    "new type": (returning(ORDER, NewType("Paid", Order)), ORDER),
    "coroutine": (coroutine, ORDER),
    "partial": (functools.partial(decorated(fetch), 1), ORDER),
    "cached": (functools.cache(returning(ORDER, Order)), ORDER),
    "method": (Client().method, ORDER),
    "object": (Client(), ORDER),
    "class": (functools.partial(Order, **ORDER_JSON), ORDER),
    "generic class": (functools.partial(Box[Order], item=ORDER), Box[Order](item=ORDER)),
    "model_validate": (functools.partial(Order.model_validate, ORDER_JSON), ORDER),
    "unknown parameter": (postponed.with_unknown_parameter, [ORDER]),
    "awaitable": (postponed.awaitable, [ORDER]),
    "nested class": (postponed.Shop().receipt, postponed.Shop.Receipt(1)),
    "self": (postponed.Shop.branches, [postponed.Shop()]),
    "local class": postponed.local_class(),
}
PLAIN = {
    "unannotated": (lambda: ORDER, ORDER_JSON),
    "any": (returning(ORDER, Any), ORDER_JSON),
    "tuple": (returning((1, 2), tuple[int, int]), [1, 2]),
    "typed dict": (returning({"pair": (1, 2), "more": 3}, Totals), {"pair": [1, 2], "more": 3}),
    "wrong": (returning("text", dict), "text"),
    "unknown": (postponed.unknown_and_plain, [1, 2]),
    "prose": (returning(1, "the number of orders"), 1),
    "beyond pydantic": (returning(None, Order | Client | None), None),
    "built in": (dict, {}),
    "built-in method": ("a".upper, "A"),
}


async def passes(state, app, take_steps, between=lambda: None):
    """Runs the steps, parks the run and resumes it. Returns what each pass got, and the run."""
    got = []
    app.subscribe("s", "/tasks/*/go", workflow="w")

    @app.workflow("w")
    async def handle(run):
        got.append(await take_steps(run))
        await run.ask("Go on?")

    async with working(state, app) as scratch:
        await state.write("/tasks/T/go", 1)
        await scratch.run_until_idle()
        for run in await state.runs(status="needs_input"):
            between()
            await state.resume(run.id)
    return got, await only_run(state)


@pytest.mark.parametrize("cases", [TYPED, PLAIN], ids=["with a model", "without"])
async def test_the_annotation_decides_what_both_passes_get(state, app, cases):
    async def take_steps(run):
        return {name: await run.step(name, function) for name, (function, _) in cases.items()}

    got, run = await passes(state, app, take_steps)
    assert (run.status, run.error) == ("completed", None)
    assert got == [{name: expected for name, (_, expected) in cases.items()}] * 2


async def test_a_branchs_step_is_typed_and_is_not_repeated(state, app):
    calls = []

    def once() -> Order:
        calls.append(1)
        return ORDER

    got, _ = await passes(state, app, lambda run: run.branch("b").step("once", once))
    assert (got, calls) == ([ORDER, ORDER], [1])


async def test_a_step_inside_a_step_gives_the_same_type_and_leaves_anything_else_alone(state, app):
    inner, unwritable = [], Box(item=object())

    async def take_steps(run):
        async def outer():
            for function in (fetch, returning(ORDER_JSON, Order), lambda: (1, 2), returning(unwritable, Box)):
                inner.append(await run.step("inner", function))

        await run.step("outer", outer)

    await passes(state, app, take_steps)
    assert inner == [ORDER, ORDER, (1, 2), unwritable]


async def test_a_default_that_was_drawn_for_a_plain_result_is_the_same_on_a_replay(state, app):
    class Ticket(BaseModel):
        id: UUID = Field(default_factory=uuid4)

    [first, replayed], _ = await passes(state, app, lambda run: run.step("open", returning({}, Ticket)))
    assert isinstance(first, Ticket)
    assert first == replayed


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (returning({**ORDER_JSON, "at": "soon"}, Order), "does not fit Order: value.at"),
        (returning(None, Order), "does not fit Order"),
        (returning(Price("soon"), Price), "does not fit Price: value.amount"),
        (returning(ORDER, BaseModel), "BaseModel"),
        (postponed.unknown_and_model, "name 'Price' is not defined"),
    ],
)
async def test_a_result_that_cannot_be_given_as_annotated_fails_the_first_pass(state, app, function, cause):
    got, run = await passes(state, app, lambda run: run.step("s", function))
    assert (got, run.status, run.error.code, run.attempt) == ([], "failed", "invalid_value", 1)
    assert cause in run.error.message
    assert "soon" not in run.error.message


async def test_a_step_whose_result_does_not_fit_commits_no_write_and_fails_alike_on_a_replay(state, app):
    async def take_steps(run):
        def misfit() -> Order:
            run.write("/tasks/T/out", 1)

        with pytest.raises(statelayer.InvalidValue) as caught:
            await run.step("misfit", misfit)
        return caught.value.detail

    [first, replayed], run = await passes(state, app, take_steps)
    assert (first, run.status, await state.read("/tasks/T/out")) == (replayed, "completed", None)


async def test_a_record_that_no_longer_fits_the_model_is_a_mismatch_that_the_handler_cannot_catch(state, app):
    function = returning(ORDER, Order)

    async def take_steps(run):
        try:
            return await run.step("fetch", function)
        except Exception:
            return "caught"

    got, run = await passes(state, app, take_steps, lambda: function.__annotations__.update({"return": Price}))
    assert (got, run.error.code) == ([ORDER], "record_mismatch")
    assert "value.amount: Field required" in run.error.message
