"""Builds the HTTP request of an operation from its declaration and its arguments."""

import os
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote, urlencode

from statelayer.client.transport import HttpRequest
from statelayer.errors import InvalidInput, InvalidRequest, InvalidValue
from statelayer.model.declarations import Operation, Parameter
from statelayer.model.paths import parse_segment
from statelayer.model.values import encode_value


def build_request(operation: Operation, arguments: Mapping[str, Any]) -> HttpRequest:
    """Returns the request for these arguments, which are named as in Python.

    An operation that takes an idempotency key gets a random one if the caller gave none, so that it can be sent again.
    """
    key, is_made_up = None, False
    if "idempotency_key" in operation.field_names and (key := arguments.get("idempotency_key")) is None:
        arguments, is_made_up = {**arguments, "idempotency_key": (key := os.urandom(16).hex())}, True
    target, fields = path_of(operation, arguments), _fields_to_send(operation, arguments)
    waits = None if operation.slow else arguments.get(operation.waits or "") or 0
    if operation.http_method == "GET":
        return HttpRequest("GET", target + _query(fields), None, operation.effect, waits)
    # A key of the caller's own is never dropped, because the caller may repeat the request and rely on it.
    needed = [it for it in fields if not it[0].over_http.is_dispensable] if is_made_up else fields
    body_without_key = _body(needed) if len(needed) < len(fields) else None
    return HttpRequest(operation.http_method, target, _body(fields), operation.effect, waits, key, body_without_key)


def path_of(operation: Operation, arguments: Mapping[str, Any]) -> str:
    """Returns the operation's path below `/v1/`, with its placeholders filled and escaped.

    Each argument is validated first, because `.` and `..` in a URL are resolved on the way and would name another path.
    """
    filled = {}
    for placeholder, parameter in operation.path_parameters.items():
        encode = parameter.over_http.encode or parse_segment
        filled[placeholder] = quote(encode(arguments[parameter.name], parameter.name.replace("_", " ")).lstrip("/"))
    return operation.path[1:].replace(":path}", "}").format_map(filled)


def json_text(value: Any, error_type: type[InvalidInput] = InvalidRequest) -> str:
    """Serialises an argument that is not a user's value. It raises `error_type` for what JSON would alter."""
    try:
        return encode_value(dict(value) if isinstance(value, Mapping) else value)
    except InvalidValue as error:
        raise error_type(error.detail) from None


def _fields_to_send(operation: Operation, arguments: Mapping[str, Any]) -> list[tuple[Parameter, Any]]:
    """Leaves out None and defaults, so that an older server only refuses a new parameter if the caller uses it."""
    fields = []
    for field in operation.fields:
        value = arguments.get(field.name)
        if (value is not None and value is not field.default) or field.required:
            encode = field.over_http.encode
            fields.append((field, encode(value, field.json_name) if encode else value))
    return fields


def _query(fields: list[tuple[Parameter, Any]]) -> str:
    pairs = [(field.json_name, _query_text(value)) for field, value in fields]
    try:
        return f"?{urlencode(pairs, quote_via=quote)}" if pairs else ""
    except UnicodeEncodeError:
        raise InvalidRequest("An argument holds a lone surrogate, which is not Unicode text.") from None


def _query_text(value: Any) -> str:
    return json_text(value) if isinstance(value, bool | list | tuple | Mapping) else str(value)


def _body(fields: list[tuple[Parameter, Any]]) -> bytes:
    members = [
        f'"{field.json_name}":{encode_value(value) if field.over_http.is_user_data else json_text(value)}'
        for field, value in fields
    ]
    return ("{" + ",".join(members) + "}").encode()
