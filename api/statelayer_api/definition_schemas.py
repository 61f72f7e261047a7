"""Adds the schemas of definitions to OpenAPI. Their routes take plain JSON, so these come from the library's models."""

from typing import Any

from pydantic import TypeAdapter

from statelayer.model.definitions.kinds import SPECS, models_of
from statelayer.model.definitions.nouns import NOUNS
from statelayer.model.definitions.spec import Spec
from statelayer.model.names import camel

Schemas = dict[str, Any]

_REF_PREFIX = "#/components/schemas/"


def reference(name: str) -> dict[str, str]:
    return {"$ref": _REF_PREFIX + name}


def describe_definitions(paths: Schemas, schemas: Schemas) -> None:
    tops, parts = TypeAdapter.json_schemas(
        [(kind, "validation", adapter) for kind, adapter in SPECS.items()], ref_template=_REF_PREFIX + "{model}"
    )
    schemas.update(parts["$defs"])
    models = {model.__name__: model for kind in SPECS for model in models_of(kind)}
    for kind, noun in NOUNS.items():
        name, top = noun.title(), tops[kind, "validation"]
        variants = [variant["$ref"].removeprefix(_REF_PREFIX) for variant in top.get("oneOf", [top])]
        schemas.update({f"Stored{it}": _stored(schemas[it], models[it]) for it in variants})
        if len(variants) > 1:
            schemas[name] = {"oneOf": [reference(variant) for variant in variants]}
            schemas[f"Stored{name}"] = {"oneOf": [reference(f"Stored{variant}") for variant in variants]}
        schemas[f"{name}Page"] = _page(reference(f"Stored{name}"))
        _point_routes_at(name, paths[f"/v1/{kind}"]["get"], paths[f"/v1/{kind}/{{id}}"])
        paths[f"/v1/{kind}/{{id}}/rollback"]["post"]["responses"]["200"]["content"] = _json(f"Stored{name}")
    schemas["ApplyRequest"]["properties"]["definitions"] = _object(
        {kind: {"type": "object", "additionalProperties": reference(noun.title())} for kind, noun in NOUNS.items()}, []
    )


def _point_routes_at(name: str, listing: Schemas, methods: Schemas) -> None:
    methods["put"]["requestBody"]["content"] = _json(name)
    listing["responses"]["200"]["content"] = _json(f"{name}Page")
    for operation in methods.values():
        operation["responses"]["200"]["content"] = _json(f"Stored{name}")


def _stored(given: Schemas, model: type[Spec]) -> Schemas:
    added = {
        "id": {"type": "string"},
        "version": {"type": "integer"},
        "warnings": {"type": "array", "items": reference("DefinitionWarning")},
    }
    always_present = [*added, *given.get("required", []), *map(camel, model.stored_defaults)]
    return _object({**added, **given["properties"]}, always_present)


def _page(item: Schemas) -> Schemas:
    members = {"items": {"type": "array", "items": item}, "next": {"type": ["string", "null"]}}
    return _object(members, list(members))


def _object(properties: Schemas, required: list[str]) -> Schemas:
    return {"type": "object", "properties": properties, "required": required}


def _json(name: str) -> Schemas:
    return {"application/json": {"schema": reference(name)}}
