"""`value_as` gives back what was written, or names what does not fit without quoting it."""

from typing import Annotated, Literal
from uuid import UUID

import pytest
from pydantic import BaseModel, Field, field_validator
from pydantic_core import PydanticCustomError

from statelayer import InvalidValue
from tests.typed.samples import CAMEL, INSTANCES, ORDER, ORDER_JSON, Camel, Order, Tagged


class Cat(BaseModel):
    kind: Literal["cat"] = "cat"


class Dog(BaseModel):
    kind: Literal["dog"] = "dog"


class Person(BaseModel):
    id: UUID | None = None
    age: int = 0
    name: str = ""
    email: str = ""
    pet: Annotated[Cat | Dog, Field(discriminator="kind")] = Cat()

    @field_validator("name")
    @classmethod
    def refuse_name(cls, name):
        raise ValueError(f"{name} is no name")

    @field_validator("email")
    @classmethod
    def refuse_email(cls, email):
        raise PydanticCustomError("bad_email", f"{email} is no address")


async def test_each_sort_of_model_comes_back_as_it_went_in(form):
    for instance in INSTANCES:
        await form.write("/tasks/T/a", instance)
        read = (await form.read("/tasks/T/a")).value_as(type(instance))
        assert read == instance
        # Equality overlooks a decimal's digits. Only a set's order may differ.
        assert isinstance(read, Tagged) or digits_and_offsets(read) == digits_and_offsets(instance)


def digits_and_offsets(model):
    return [it.isoformat() if hasattr(it, "isoformat") else no_zone(it) for it in vars(model).values()]


def no_zone(value):
    return digits_and_offsets(value) if isinstance(value, BaseModel) else repr(value)


async def test_any_type_that_pydantic_validates_will_do(state):
    for value, kind in [
        ([ORDER], list[Order]),
        ((ORDER, 1), tuple[Order, int]),
        (None, Order | None),
        (ORDER, Order | None),
        (3, int),
        (3, Annotated[int, {"cannot": "be hashed"}]),
    ]:
        assert (await state.write("/tasks/T/a", value)).value_as(kind) == value


async def test_a_field_is_read_under_its_alias_or_its_name(state):
    assert (await state.write("/tasks/T/a", {"unit_count": 2, "from": "Oslo"})).value_as(Camel) == CAMEL


async def test_the_order_of_a_union_is_kept(state):
    event = await state.write("/tasks/T/a", {})
    assert (event.value_as(Cat | Dog), event.value_as(Dog | Cat)) == (Cat(), Dog())


async def test_a_misfit_names_the_path_and_the_field(state):
    event = await state.write("/tasks/T/a", [{**ORDER_JSON, "price": {}}])
    with pytest.raises(InvalidValue, match=r"'/tasks/T/a' .* value\[0\].price.amount: Field required") as misfit:
        event.value_as(list[Order])
    assert misfit.value.fields == {"path": "/tasks/T/a", "location": [0, "price", "amount"]}


@pytest.mark.parametrize("field", Person.model_fields)
async def test_a_misfit_never_quotes_the_value(state, field):
    event = await state.write("/tasks/T/a", {field: {"kind": "§Ada"} if field == "pet" else "§Ada"})
    with pytest.raises(InvalidValue, match=f"value.{field}") as misfit:
        event.value_as(Person)
    assert "§" not in repr(misfit.value.to_problem())
    assert misfit.value.__context__ is None


async def test_a_delete_and_a_redacted_event_say_why_they_have_no_value(state):
    await state.write("/tasks/T/a", ORDER)
    with pytest.raises(InvalidValue, match="Version 2 of '/tasks/T/a' is a delete"):
        (await state.delete("/tasks/T/a")).value_as(Order | None)
    await state.redact("/tasks/T/a", reason="asked")
    with pytest.raises(InvalidValue, match="Version 1 of '/tasks/T/a' was redacted"):
        (await state.read_version("/tasks/T/a", 1)).value_as(Order)
