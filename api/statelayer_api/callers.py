"""From a request to its caller. What that caller may do is decided in the operations, never here."""

from typing import Annotated

from fastapi import Depends, Request, Security
from fastapi.security import HTTPBearer

from statelayer.model.access import NOBODY, Caller
from statelayer.operations.embedded import Embedded
from statelayer.state import State

_BEARER = HTTPBearer(scheme_name="key", description="A key from `POST /v1/keys`.", auto_error=False)


def database_of(request: Request) -> Embedded:
    """The database with its owner's rights: for settings and authentication, never for a caller's work."""
    database: Embedded = request.app.state.database
    return database


async def caller_of(request: Request) -> Caller:
    """Who holds the request's key at this moment. Raises `Unauthenticated`."""
    return await database_of(request).authenticate(_key_of(request))


def _key_of(request: Request) -> str | None:
    for name, value in request.scope["headers"]:
        if name == b"authorization":
            scheme, _, key = value.decode("latin-1").partition(" ")
            return key.strip() if scheme.lower() == "bearer" else None
    return None


async def acting(request: Request, _: Annotated[object, Security(_BEARER)] = None) -> State:
    return database_of(request).acting_as(await caller_of(request))


async def keyless(request: Request) -> State:
    return database_of(request).acting_as(NOBODY)


Acting = Annotated[State, Depends(acting)]
"""The operations, with the rights of the request's key."""
Keyless = Annotated[State, Depends(keyless)]
"""The operations, with no rights at all: for those that a run's token authorises."""
