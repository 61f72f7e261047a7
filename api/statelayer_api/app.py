"""The application: every router, behind one gate."""

from functools import partial
from importlib.metadata import version

from fastapi import FastAPI

from statelayer.errors import ConfigurationError
from statelayer.metrics import Metrics
from statelayer.operations.embedded import Embedded
from statelayer.state import State
from statelayer_api import openapi, problems
from statelayer_api.bodies import Buffers
from statelayer_api.gate import Gate
from statelayer_api.routes import (
    definitions,
    facts,
    forensics,
    health,
    keys,
    log,
    monitoring,
    pages,
    protocols,
    runs,
    search,
    tasks,
    transfer,
    watch,
)
from statelayer_api.streams import Streams
from statelayer_api.telemetry import Telemetry

# Routes are tried in this order, so the busiest come first. Each has a line in tests/api/expectations.py.
ROUTERS = [
    facts.router,
    runs.router,
    log.router,
    watch.router,
    tasks.router,
    forensics.router,
    definitions.router,
    keys.router,
    transfer.router,
    search.router,
    health.router,
    monitoring.router,
    protocols.router,
    pages.router,
]


def create_app(state: State) -> FastAPI:
    """The HTTP API over a database. The caller keeps `state` open for as long as the application runs."""
    if not isinstance(state, Embedded):
        raise ConfigurationError("A server needs a database. Give it a sqlite:/// or postgresql:// URL.")
    app = FastAPI(
        title="statelayer",
        version=version("statelayer"),
        description=openapi.DESCRIPTION,
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        exception_handlers=problems.HANDLERS,
        # FastAPI would export the text of exceptions, which can quote a value.
        telemetry={"logs": False},
    )
    app.state.database, app.state.metrics = state, Metrics(state)
    app.state.streams = Streams(state.settings.max_streams)
    # Callers with no key have room of their own, so that they cannot crowd out those who have one.
    app.state.buffers, app.state.keyless_buffers = Buffers(state.settings), Buffers(state.settings)
    # `include_router` would match each request against a router's routes twice.
    app.router.routes[:0] = [route for router in ROUTERS for route in router.routes]
    app.add_middleware(Gate, database=state)
    app.add_middleware(Telemetry, registry=app.state.metrics.registry)
    app.openapi = partial(openapi.document, app)  # type: ignore[method-assign]
    return app
