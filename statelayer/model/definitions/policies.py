"""The definition of a policy, and the compilation of JSON Schemas."""

from functools import cached_property
from typing import Any, Self

import jsonschema_rs
from pydantic import Field, field_validator, model_validator

from statelayer.model import fields
from statelayer.model.condition_syntax import parse_condition
from statelayer.model.conditions import Condition, uses_previous
from statelayer.model.definitions.spec import Actor, PatternText, PolicyCondition, PolicyRead, TopSpec
from statelayer.model.fields import EVENT_ROOTS, POLICY_ROOTS
from statelayer.model.patterns import Pattern, parse_pattern
from statelayer.model.templates import Text, compile_path


def compile_schema(schema: Any) -> "jsonschema_rs.Validator":
    """Compiles a JSON Schema in offline mode, so that a user's `$ref` cannot make the server read a file or a URL."""
    return jsonschema_rs.validator_for(schema, offline=True)


def check_schema(schema: Any) -> Any:
    """Returns the schema if it compiles, and otherwise raises `ValueError` for pydantic to report."""
    try:
        compile_schema(schema)
    except Exception as error:
        reason = str(error).partition("\n")[0]
        raise ValueError(f"This is not a JSON Schema that stands alone: {reason}") from None
    return schema


class Policy(TopSpec):
    """Requirements that every write to a path matching `pattern` must meet, whoever makes it.

    `writers` lists the actors who may write, `schema` is a JSON Schema for the value, and `condition` must hold. The
    condition can refer to the facts in `stateReads` as `$reads.NAME`.
    """

    pattern: PatternText
    writers: list[Actor] | None = None
    value_schema: dict[str, Any] | bool | None = Field(None, alias="schema")
    state_reads: dict[str, PolicyRead] = {}
    condition: PolicyCondition = None

    @field_validator("value_schema")
    @classmethod
    def _is_a_schema(cls, schema: Any) -> Any:
        return None if schema is None else check_schema(schema)

    @model_validator(mode="after")
    def _uses_only_captured_params(self) -> Self:
        captured = {name for name, _ in self.compiled_pattern.params}
        for name, template in self.compiled_reads.items():
            for part in template.parts:
                if not isinstance(part, str) and part.root == "params" and not captured.issuperset(part.steps):
                    raise ValueError(f"stateReads.{name} uses {part.text}, which the pattern does not capture.")
        for writer in self.writers or ():
            for rest in writer.split("{")[1:]:
                if "}" in rest and (param := rest.partition("}")[0]) not in captured:
                    raise ValueError(f"writers uses {{{param}}}, which the pattern does not capture.")
        return self

    @cached_property
    def compiled_pattern(self) -> Pattern:
        return parse_pattern(self.pattern)

    @cached_property
    def compiled_schema(self) -> "jsonschema_rs.Validator | None":
        return None if self.value_schema is None else compile_schema(self.value_schema)

    @cached_property
    def compiled_reads(self) -> dict[str, Text]:
        return {name: compile_path(source, EVENT_ROOTS) for name, source in self.state_reads.items()}

    @cached_property
    def uses_previous(self) -> bool:
        """True if the condition or a read uses `$previous`. If not, the previous event need not be decoded."""
        in_condition = self.compiled_condition is not None and uses_previous(self.compiled_condition)
        return in_condition or any(field.root == "previous" for field in self._fields_in_reads())

    @cached_property
    def reads_depend_on_value(self) -> bool:
        return any(field.root == "event" and field.steps[:1] == ("value",) for field in self._fields_in_reads())

    def _fields_in_reads(self) -> list[fields.Field]:
        return [part for read in self.compiled_reads.values() for part in read.parts if not isinstance(part, str)]

    @cached_property
    def compiled_condition(self) -> Condition | None:
        return None if self.condition is None else parse_condition(self.condition, POLICY_ROOTS)
