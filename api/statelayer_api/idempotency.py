"""Reads the `Idempotency-Key` header, whose value may be bare or a quoted structured-field string (RFC 9651)."""

import re

from starlette.types import Scope

from statelayer.errors import InvalidRequest
from statelayer.model.writes import AliasedKey
from statelayer_api.fields import header_of
from statelayer_api.openapi import header

IDEMPOTENCY_HEADER = header("Idempotency-Key", "The same as `idempotencyKey`, in UTF-8. It may be in double quotes.")

_QUOTED = re.compile(r'"((?:[^"\\]|\\["\\])+)"')
_ESCAPE = re.compile(r"\\(.)")


def unquoted(value: str) -> str:
    """Returns the key that a header stands for. A value that is not a well-formed quoted string is the key itself."""
    found = _QUOTED.fullmatch(value)
    return _ESCAPE.sub(r"\1", found[1]) if found else value


def idempotency_key_of(scope: Scope, field: str | None) -> str | None:
    """Returns a request's idempotency key, from its header or from its `idempotencyKey` field.

    Release 0.1 stored a quoted header with its quotes, so that spelling goes along as an alias. Without it, a retry
    across the upgrade would write twice.
    """
    if (value := header_of(scope, b"idempotency-key")) is None:
        return field
    key = unquoted(value)
    if field not in (None, key, value):
        raise InvalidRequest("The Idempotency-Key header and idempotencyKey differ. Send one of them.")
    if key == value:
        return key
    # A field is never unquoted. If it has the header's quotes too, a retry that sends only the field must find it.
    return AliasedKey.of(value, alias=key) if field == value else AliasedKey.of(key, alias=value)
