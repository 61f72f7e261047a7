"""The fields of a write, which several routes take."""

from typing import Annotated, Any, Literal

from fastapi import Request
from pydantic import Field, SkipValidation

from statelayer.errors import InvalidRequest
from statelayer.model.paths import quoted
from statelayer.model.writes import Write
from statelayer_api.fields import Count, Fields, PathText, PatternText, header_of
from statelayer_api.openapi import header

IDEMPOTENCY_HEADER = header("Idempotency-Key", "The same as `idempotencyKey`, in UTF-8.")


class VersionGuard(Fields):
    path: PathText
    version: Count


class ExistsGuard(Fields):
    path: PathText
    exists: bool


class UnchangedGuard(Fields):
    """Nothing that matches the pattern, within one namespace, was written after that seq."""

    pattern: PatternText
    unchanged_since_seq: Count


class Options(Fields):
    # The operation checks guards, so that every way in gives the same errors.
    guards: SkipValidation[list[VersionGuard | ExistsGuard | UnchangedGuard] | None] = None
    idempotency_key: str | None = Field(None, description="The same request again gets the same events.")
    actor: str | None = Field(None, description="Only an admin may name another than the key's own.")
    source: str | None = None
    caused_by: str | None = Field(None, description="The id of the event that led to this one.")


class Preconditions(Fields):
    expected_version: Count | None = Field(None, description="0 means never written.")
    if_absent: bool = Field(False, description="Skips the write if the fact exists, and replies with its event.")


class OneWrite(Preconditions):
    path: PathText
    op: Literal["set", "merge", "delete"] = "set"
    value: Any = Field(None, description="Needed for a set or a merge.")

    def to_write(self) -> Write:
        if self.op != "delete" and "value" not in self.model_fields_set:
            raise InvalidRequest(f"The field value is missing from the write to {quoted(self.path)}. It may be null.")
        return Write(
            self.path, self.value, op=self.op, expected_version=self.expected_version, if_absent=self.if_absent
        )


Writes = Annotated[list[OneWrite], Field(fail_fast=True)]


def arguments_of(request: Request, body: Options) -> dict[str, Any]:
    """The body's fields by their Python names, with the idempotency key from wherever it was sent."""
    arguments = dict(vars(body))
    if (key := header_of(request.scope, b"idempotency-key")) is not None:
        if body.idempotency_key not in (None, key):
            raise InvalidRequest("The Idempotency-Key header and idempotencyKey differ. Send one of them.")
        arguments["idempotency_key"] = key
    return arguments
