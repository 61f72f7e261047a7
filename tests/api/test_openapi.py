"""The OpenAPI document tells the truth."""

import asyncio
import json
import re
import sys
from pathlib import Path

import jsonschema_rs
import openapi_spec_validator

from tests.api.calling import ok, started
from tests.api.expectations import EXPECTATIONS, PUBLIC, TOKEN, Access, walk

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


def operations_of(document):
    paths = document["paths"]
    return {f"{method.upper()} {path}": paths[path][method] for path in paths for method in paths[path]}


def faults(document, schema, instance):
    """Returns how the instance differs from the schema. A field that the schema does not name is a fault too."""
    closed = {
        name: {"additionalProperties": False, **it} if "properties" in it else it
        for name, it in document["components"]["schemas"].items()
    }
    validator = jsonschema_rs.Draft202012Validator({**schema, "components": {"schemas": closed}}, validate_formats=True)
    return [fault.message for fault in validator.iter_errors(instance)]


async def test_the_document_is_valid_and_every_reference_leads_to_a_schema(http):
    document = ok(await http.get("/openapi.json"))
    openapi_spec_validator.validate(document)
    referred_to = set(re.findall(r'"#/components/schemas/(\w+)"', json.dumps(document)))
    assert referred_to == set(document["components"]["schemas"])


async def test_no_field_has_the_keyword_default_which_would_make_it_required_in_generated_types(http):
    schemas = ok(await http.get("/openapi.json"))["components"]["schemas"]
    assert not [
        name for name, it in schemas.items() for field in it.get("properties", {}).values() if "default" in field
    ]
    admin = schemas["CreateKeyRequest"]["properties"]["admin"]
    assert (admin["x-default"], admin["examples"]) == (False, [False])
    assert admin["description"].endswith("The default is `false`.")


async def test_each_operation_has_an_id_its_refusals_and_the_key_that_it_needs(http):
    document = ok(await http.get("/openapi.json"))
    operations = operations_of(document)
    assert {route for route in EXPECTATIONS if " /v1/" in route} <= set(operations)
    ids = [operation["operationId"] for operation in operations.values()]
    assert len(set(ids)) == len(ids)
    assert {"write", "writeMany", "listFacts", "putSubscription", "claimRuns", "traceCausation"} <= set(ids)
    assert document["components"]["securitySchemes"]["key"]["scheme"] == "bearer"
    for route, operation in operations.items():
        assert ("security" in operation) == (EXPECTATIONS[route].access not in (PUBLIC, TOKEN)), route
        assert list(operation["responses"]["4XX"]["content"]) == ["application/problem+json"]
        assert not any("_" in parameter["name"] for parameter in operation.get("parameters", []))
    for name, schema in document["components"]["schemas"].items():
        assert not any("_" in field for field in schema.get("properties", {})), name


async def test_real_requests_and_replies_fit_their_schemas(admin, private):
    document = ok(await admin.get("/openapi.json"))
    operations, checked = operations_of(document), 0
    async for route, reply in walk(admin, private, *Access):
        if route not in operations:
            continue
        responses, media_type = operations[route]["responses"], reply.headers["content-type"].partition(";")[0]
        schema = responses.get(str(reply.status_code), responses["4XX"])["content"][media_type]["schema"]
        if media_type.endswith(("/json", "+json")):
            assert faults(document, schema, reply.json()) == [], route
            checked += reply.is_success
        if body := EXPECTATIONS[route].body:
            schema = operations[route]["requestBody"]["content"]["application/json"]["schema"]
            assert faults(document, schema, body) == [], route
    assert checked > 45


async def test_the_messages_of_streams_fit_their_schemas(admin, private):
    document = ok(await admin.get("/openapi.json"))
    ok(await admin.post(f"/v1/runs/{private['run']}/emit", json={"token": private["token"], "chunks": [1]}))
    for route in ("GET /v1/watch", "GET /v1/feed/stream", "GET /v1/runs/{id}/stream"):
        schema = operations_of(document)[route]["responses"]["200"]["content"]["text/event-stream"]["x-data"]
        async with admin.stream("GET", EXPECTATIONS[route].url.format(**private)) as reply:
            data = await anext(line async for line in reply.aiter_lines() if line.startswith("data:"))
        assert faults(document, schema, json.loads(data.removeprefix("data:"))) == [], route


async def test_schemathesis_finds_no_server_error_and_no_reply_outside_the_schema(sqlite_url, tmp_path):
    """No worker runs, so a URL in a made-up agent is never called."""
    async with started(sqlite_url, max_streams=1) as api:
        admin = await api.with_key("ops", admin=True)
        await admin.subscribe_pull_agent()
        await admin.write("/tasks/T/in/1", {"ok": True})
        # This watch holds the only place, so that no made-up request waits.
        async with admin.watching("/tasks/T"):
            run = await asyncio.create_subprocess_exec(
                Path(sys.executable).with_name("schemathesis"),
                *("run", str(api.base_url.join("/openapi.json")), "--header", f"Authorization: Bearer {admin.key}"),
                *("--checks", CHECKS, "--phases", "examples,fuzzing", "--max-examples", "8", "--seed", "1"),
                *("--suppress-health-check", "all", "--generation-database", "none", "--no-color", "--no-shrink"),
                # It would find its own key in the list of keys, and then change or revoke it.
                *("--exclude-path", "/v1/keys/{id}"),
                # It would send files to made-up folders and buckets.
                *("--exclude-path", "/v1/archive"),
                cwd=tmp_path,
                env={"PYTHONIOENCODING": "utf-8"},
                stdout=asyncio.subprocess.PIPE,
            )
            try:
                report = (await run.communicate())[0].decode()
            finally:
                if run.returncode is None:
                    run.kill()
        assert run.returncode == 0, report


async def test_a_generated_client_may_percent_encode_the_slashes_of_a_path(http):
    assert ok(await http.put("/v1/facts/tasks%2FT%2Fescrow", json={"value": 1}))["path"] == "/tasks/T/escrow"
