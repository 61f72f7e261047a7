import pytest

import statelayer


@pytest.fixture
def database_url(sqlite_url):
    return sqlite_url


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"concurrency": 0}, r"s\.concurrency: .*greater than or equal to 1"),
        ({"concurrency": True}, r"s\.concurrency: .*integer"),
        ({"concurrency": "3"}, r"s\.concurrency: .*integer"),
        ({"concurrency": {"key": "{order}"}}, r"s\.concurrency\.limit: This field is required"),
        ({"concurrency": {"limit": 1, "keys": "x"}}, r"s\.concurrency\.keys: .*Did you mean"),
        ({"concurrency": {"limit": 1, "key": "{seller}"}}, r"s\.concurrency: .*captures no \{seller\}"),
        ({"concurrency": {"limit": 1, "key": "{$event.seller}"}}, r"s\.concurrency\.key: .*under \.value"),
        ({"concurrency": {"limit": 1, "key": {"$event.value.seller": None}}}, r"s\.concurrency\.key: .*quotes"),
        ({"rateLimit": {"limit": 1, "seconds": 1, "key": "{$previous.value}"}}, r"s\.rateLimit\.key: .*no \$previous"),
        ({"rateLimit": {"limit": 1, "seconds": 0}}, r"s\.rateLimit\.seconds: .*greater than 0"),
        ({"rateLimit": 10}, r"s\.rateLimit: This must be an object"),
        ({"debounce": {"seconds": 5, "maxSeconds": 4}}, r"s\.debounce: maxSeconds must be at least"),
        ({"debounce": {"seconds": 5, "by": "seller"}}, r"s\.debounce\.by: .*'path' or 'namespace'"),
        ({"cancelOn": {"pattern": "/orders/{id}/void"}}, r"s\.cancelOn: .*captures no \{id\}"),
        ({"cancelOn": {"pattern": "/refunds/{order}/void"}}, r"s\.cancelOn: .*own namespace"),
        ({"cancelOn": {"pattern": "/orders/*/$runs/*"}}, r"s\.cancelOn: A reserved path"),
        ({"cancelOn": {"pattern": "/orders/*/void", "condition": "x"}}, r"s\.cancelOn\.condition: "),
    ],
)
async def test_a_mistake_is_named_with_its_field(flow, fields, message):
    with pytest.raises(statelayer.InvalidDefinition, match=message):
        await flow.subscribe(**fields)


@pytest.mark.parametrize(
    "fields",
    [
        {"concurrency": 3},
        {"concurrency": {"limit": 3}},
        {"concurrency": {"limit": 3, "key": "{order}"}, "rateLimit": {"limit": 10, "seconds": 0.5, "key": "{order}"}},
        {"debounce": {"seconds": 5, "maxSeconds": 60, "by": "namespace"}},
        {"cancelOn": {"pattern": "/**", "condition": "$event.value eq void"}},
    ],
)
async def test_it_is_stored_as_it_was_given(flow, state, fields):
    await flow.subscribe(**fields)
    stored = await state.definition("subscriptions", "s")
    assert fields.items() <= stored.items() and stored["warnings"] == []
    assert await state.define("subscriptions", "s", stored) == stored


async def test_a_key_that_names_no_field_is_warned_of(flow, state):
    await flow.subscribe(rateLimit={"limit": 1, "seconds": 1, "key": "event.value.seller"})
    assert [it["code"] for it in (await state.definition("subscriptions", "s"))["warnings"]] == ["constant_key"]
