"""The definition of an index."""

from functools import cached_property
from typing import Annotated, Self

import pydantic

from statelayer.model.definitions.spec import PatternText, TopSpec, checked
from statelayer.model.fields import Field, parse_field
from statelayer.model.patterns import Pattern, parse_pattern

MAX_FIELDS = 4
_ROOTS = ("event", "params")

FieldText = Annotated[str, checked(lambda text: parse_field(text, _ROOTS).text)]


class Index(TopSpec):
    """Keeps the facts that match `pattern` in the order of `fields`, so that queries on them need not read every one.

    It serves equality on its first fields, with a range, an order or a grouping on the next. It changes no answer.
    """

    pattern: PatternText
    fields: list[FieldText] = pydantic.Field(min_length=1, max_length=MAX_FIELDS)

    @pydantic.model_validator(mode="after")
    def _has_usable_fields(self) -> Self:
        captured = {name for name, _ in self.compiled_pattern.params}
        for count, field in enumerate(self.compiled_fields):
            if field.root == "params" and not (len(field.steps) == 1 and field.steps[0] in captured):
                raise ValueError(f"fields has {field.text}, which the pattern does not capture.")
            if any(field.target == earlier.target for earlier in self.compiled_fields[:count]):
                raise ValueError(f"fields has {field.text} twice. Keep one.")
        return self

    @cached_property
    def compiled_pattern(self) -> Pattern:
        return parse_pattern(self.pattern)

    @cached_property
    def compiled_fields(self) -> tuple[Field, ...]:
        return tuple(parse_field(text, _ROOTS) for text in self.fields)

    @cached_property
    def reads_only_values(self) -> bool:
        return all(field.root == "event" and field.steps[:1] == ("value",) for field in self.compiled_fields)
