"""An operation is one declaration and one implementation. Its other forms and its access check are derived."""

import asyncio
import inspect
import subprocess
import sys
from contextlib import AsyncExitStack

import pytest

import statelayer
from statelayer import Event, State
from statelayer.client.blocking import BlockingState, with_blocking_methods
from statelayer.client.connections import Connections
from statelayer.client.http_methods import with_http_methods
from statelayer.client.http_state import HttpState
from statelayer.client.transport import Transport
from statelayer.model import access_rules as access
from statelayer.model.declarations import operation, operations_of
from statelayer.model.parameters import Count, FactPath, NamespacePath
from statelayer.operations.embedded import Embedded
from statelayer_api import create_app
from tests.api.calling import Api, ok, refused
from tests.rig.server import serving


class Counting(State):
    @operation("Log", "GET /count", access.reads_whole_namespace("namespace"))
    async def count_events(self, namespace: NamespacePath, *, after_seq: Count = 0) -> int:
        """Counts the namespace's events."""

    @operation("Facts", "POST /touch/{path:path}", access.admin("touch a fact"), effect="repeatable")
    async def touch(self, path: FactPath, *, idempotency_key: str | None = None) -> Event | None:
        """Writes the fact's value again."""


class EmbeddedCounting(Embedded, Counting):
    """Neither method looks at its caller."""

    async def count_events(self, namespace, *, after_seq=0):
        return len(await self.events(namespace, after_seq=after_seq))

    async def touch(self, path, *, idempotency_key=None):
        fact = await self.read(path)
        return fact and await self.write(path, fact.value, idempotency_key=idempotency_key)


@with_http_methods
class HttpCounting(HttpState, Counting):
    pass


@with_blocking_methods(Counting)
class BlockingCounting(BlockingState):
    pass


class InThread:
    def __init__(self, blocking):
        self._blocking = blocking

    def __getattr__(self, name):
        return lambda *args, **kwargs: asyncio.to_thread(getattr(self._blocking, name), *args, **kwargs)


@pytest.fixture
async def database(embedded):
    await embedded.write_many([statelayer.Write("/tasks/T/a", 1), statelayer.Write("/tasks/T/b", 2)])
    return EmbeddedCounting(embedded.engine, embedded.caller)


@pytest.fixture(params=["embedded", "http", "blocking"])
async def connect_as(request, database):
    """Gives a function that makes a key with some rights, and connects with it in one of the three ways."""
    await database.create_key("ops", admin=True)
    async with serving(database) as url, AsyncExitStack() as stack:

        async def connect(**rights):
            key = (await database.create_key("someone", **rights)).key

            async def over_http():
                return HttpCounting(Transport(Connections(url, key), 30, 0))

            if request.param == "embedded":
                return database.acting_as(await database.authenticate(key))
            state = await over_http() if request.param == "http" else InThread(BlockingCounting(over_http))
            stack.push_async_callback(state.close)
            return state

        yield connect


async def test_a_new_operation_works_in_every_form(connect_as, database):
    state = await connect_as(admin=True)

    assert (await state.count_events("/tasks/T"), await state.count_events("tasks/T", after_seq=1)) == (2, 1)
    touched = await state.touch("/tasks/T/a", idempotency_key="once")
    assert touched == await state.touch("/tasks/T/a", idempotency_key="once") == await database.read("/tasks/T/a")
    assert touched.version == 2
    assert await state.touch("/tasks/T/missing") is None
    with pytest.raises(statelayer.InvalidRequest, match="afterSeq"):
        await state.count_events("/tasks/T", after_seq=-1)
    with pytest.raises(TypeError, match="after"):
        await state.count_events("/tasks/T", after=1)


async def test_the_declared_access_rule_is_enforced_in_every_form(connect_as, database):
    state = await connect_as(read=["/tasks/T/**", "/tasks/U/a"], write=["/**"])

    assert await state.count_events("/tasks/T") == await state.count_events(namespace="/tasks/T") == 2
    for refused_call in (state.count_events("/tasks/U"), state.count_events(namespace="/tasks/U")):
        with pytest.raises(statelayer.Forbidden, match="/tasks/U"):
            await refused_call
    with pytest.raises(statelayer.Forbidden, match="Only an admin may touch a fact"):
        await state.touch("/tasks/T/a")
    with pytest.raises(TypeError, match="namespace"):
        await state.count_events()
    assert (await database.read("/tasks/T/a")).version == 1


async def test_the_route_validates_and_describes_itself(database):
    async with serving(database) as url, Api(url) as api:
        assert ok(await api.look("count", namespace="/tasks/T", afterSeq=1)) == {"result": 1}
        assert "namespace is missing" in refused(await api.look("count"), 422, "invalid_request")
        misspelt = await api.look("count", namespace="/tasks/T", afterSq=1)
        assert "Did you mean afterSeq?" in refused(misspelt, 422, "invalid_request")
        first, again = [ok(await api.post("/v1/touch/tasks/T/a", headers={"Idempotency-Key": "k"})) for _ in range(2)]
        assert first == again
        described = ok(await api.get("/openapi.json"))["paths"]["/v1/count"]["get"]

    assert described["operationId"] == "countEvents"
    assert [(it["name"], it["required"]) for it in described["parameters"]] == [
        ("namespace", True),
        ("afterSeq", False),
    ]
    assert described["description"].startswith("Counts the namespace's events.\n\nNeeds a key that may read all")


def test_a_declaration_needs_an_access_rule_that_fits_it():
    async def count(self, namespace: str) -> int: ...

    with pytest.raises(TypeError, match="access"):
        operation("Log", "GET /count")
    with pytest.raises(TypeError, match="names path"):
        operation("Log", "GET /count", access.reads_path("path"))(count)


async def test_a_declaration_needs_an_implementation(database):
    class Forgetful(Embedded, Counting):
        pass

    with pytest.raises(TypeError, match="count_events"):
        Forgetful(database.engine, database.caller)


def test_every_method_of_state_is_declared_unless_it_needs_no_route():
    public = {name for name in vars(State) if not name.startswith("_")}
    assert public - operations_of(State).keys() == {"try_write", "completed_step_ids", "close", "within"}


def test_the_implementations_have_the_declared_parameters():
    def parameters(method):
        return [(it.name, it.kind, it.default) for it in inspect.signature(method).parameters.values()]

    for name, declared in operations_of(State).items():
        assert parameters(getattr(Embedded, name)) == parameters(declared.method), name


async def test_a_hand_written_route_is_where_its_declaration_says(embedded):
    routes = {(method, route.path) for route in create_app(embedded).routes for method in route.methods}
    for declared in operations_of(State).values():
        assert (declared.http_method, "/v1" + declared.path.replace("{kind}", "agents")) in routes


async def test_a_write_to_a_server_imports_neither_the_server_nor_the_database_layer(server_url, embedded):
    script = f"""
import statelayer, sys
statelayer.connect_sync({server_url!r}).write("/tasks/T/a", 1)
print(sorted({{"fastapi", "pydantic", "sqlalchemy"}} & sys.modules.keys()))
"""
    done = await asyncio.to_thread(subprocess.run, [sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout.strip() == "[]", done.stderr
    assert (await embedded.read("/tasks/T/a")).value == 1
