"""Builds the OpenAPI document, adding what FastAPI cannot read from routes: problem replies and definitions."""

import json
from typing import Any

from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi

from statelayer.model.replies import Chunk
from statelayer_api.definition_schemas import Schemas, describe_definitions, reference
from statelayer_api.problems import MEDIA_TYPE
from statelayer_api.schemas import schema_of

DESCRIPTION = """\
A fact is written, a subscription matches it, and a run acts on it and writes more facts.

Fields and query parameters may also be spelt in snake_case. Every error is an RFC 9457 problem with a stable `code`.
Until the first key is made the server is open to callers on its own machine, and needs no key."""

_PROBLEM = {
    "title": "Problem",
    "description": "An RFC 9457 problem. Some codes bring more members, such as `actualVersion` or `limit`.",
    "type": "object",
    "required": ["title", "status", "code", "detail"],
    "properties": {
        "title": {"type": "string"},
        "status": {"type": "integer"},
        "code": {"type": "string", "description": "Stable, for programs.", "examples": ["version_conflict"]},
        "detail": {"type": "string", "description": "The cause and the remedy, for people."},
    },
    "additionalProperties": True,
}
_REFUSALS = {
    "4XX": "Refused, and nothing was written. `code` says why.",
    "500": "The server met an error of its own.",
    "503": "The database is unreachable or the server is overloaded. Try again after `Retry-After` seconds. If `code` "
    "is `outcome_unknown`, the write may have been committed, so repeat it with the same idempotency key.",
}


def header(name: str, description: str) -> dict[str, Any]:
    """Returns the `openapi_extra` of a route that reads this header."""
    return {"parameters": [{"name": name, "in": "header", "description": description, "schema": {"type": "string"}}]}


def event_stream(description: str, data: str) -> dict[int | str, dict[str, Any]]:
    """Returns the `responses` of a route of server-sent events. `data` names the schema of each message's JSON.

    OpenAPI 3.1 can describe such a reply only as text, so that schema is given in the extension `x-data`.
    """
    content = {"text/event-stream": {"schema": {"type": "string"}, "x-data": reference(data)}}
    return {200: {"description": f"{description} The `data` of each is a JSON `{data}`.", "content": content}}


def document(app: FastAPI) -> dict[str, Any]:
    if app.openapi_schema is None:
        whole = get_openapi(title=app.title, version=app.version, description=app.description, routes=app.routes)
        schemas = whole["components"]["schemas"]
        del schemas["HTTPValidationError"], schemas["ValidationError"]
        schemas["Problem"] = _PROBLEM
        schemas["Chunk"] = schema_of(Chunk).model_json_schema()
        describe_definitions(whole["paths"], schemas)
        whole["components"]["schemas"] = {name: _with_defaults_as_notes(it) for name, it in schemas.items()}
        for methods in whole["paths"].values():
            for operation in methods.values():
                _add_refusals(operation["responses"])
        app.openapi_schema = whole
    return app.openapi_schema


def _with_defaults_as_notes(schema: Schemas) -> Schemas:
    """Replaces the `default` of each field, because generators of types take a field that has one to be always present.

    They would make a caller send `ifAbsent` with every write, and promise fields that a stored definition leaves out.
    """
    if "properties" not in schema:
        return schema
    return {**schema, "properties": {name: _with_default_as_note(it) for name, it in schema["properties"].items()}}


def _with_default_as_note(field: Schemas) -> Schemas:
    noted = {"x-default" if keyword == "default" else keyword: value for keyword, value in field.items()}
    if (default := field.get("default")) is None:
        return noted
    description = f"{field.get('description', '')} The default is `{json.dumps(default)}`.".lstrip()
    # Without an example, the page at /docs would fill in `true` for options such as `admin` and `prune`.
    return {"examples": [default], **noted, "description": description}


def _add_refusals(responses: dict[str, Any]) -> None:
    responses.pop("422", None)
    for status, description in _REFUSALS.items():
        responses[status] = {"description": description, "content": {MEDIA_TYPE: {"schema": reference("Problem")}}}
