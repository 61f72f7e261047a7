"""Builds the OpenAPI document, adding what FastAPI cannot read from routes: problem replies and definitions."""

from typing import Any

from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi

from statelayer_api.definition_schemas import describe_definitions, reference
from statelayer_api.problems import MEDIA_TYPE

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
}
_REFUSALS = {
    "4XX": "Refused, and nothing was written. `code` says why.",
    "503": "The database is unreachable or the server is overloaded. Try again after `Retry-After` seconds.",
}


def header(name: str, description: str) -> dict[str, Any]:
    """Returns the `openapi_extra` of a route that reads this header."""
    return {"parameters": [{"name": name, "in": "header", "description": description, "schema": {"type": "string"}}]}


def document(app: FastAPI) -> dict[str, Any]:
    if app.openapi_schema is None:
        whole = get_openapi(title=app.title, version=app.version, description=app.description, routes=app.routes)
        schemas = whole["components"]["schemas"]
        del schemas["HTTPValidationError"], schemas["ValidationError"]
        schemas["Problem"] = _PROBLEM
        describe_definitions(whole["paths"], schemas)
        for methods in whole["paths"].values():
            for operation in methods.values():
                _add_refusals(operation["responses"])
        app.openapi_schema = whole
    return app.openapi_schema


def _add_refusals(responses: dict[str, Any]) -> None:
    responses.pop("422", None)
    for status, description in _REFUSALS.items():
        responses[status] = {"description": description, "content": {MEDIA_TYPE: {"schema": reference("Problem")}}}
