"""Finds out who a request's caller is. What the caller may do is decided by the operations, never here."""

from typing import Annotated

from fastapi import Depends, Request, Security
from fastapi.security import HTTPBearer

from statelayer.model.access import NOBODY, Caller
from statelayer.operations.embedded import Embedded
from statelayer.state import State

_BEARER = HTTPBearer(scheme_name="key", description="A key from `POST /v1/keys`.", auto_error=False)


def database_of(request: Request) -> Embedded:
    """Returns the database with its owner's rights. It is for settings and authentication, not for a caller's work."""
    database: Embedded = request.app.state.database
    return database


async def caller_of(request: Request) -> Caller:
    """Returns the holder of the request's key, with the rights that it has now. Raises `Unauthenticated`."""
    return await database_of(request).authenticate(_key_of(request))


def _key_of(request: Request) -> str | None:
    for name, value in request.scope["headers"]:
        if name == b"authorization":
            scheme, _, key = value.decode("latin-1").partition(" ")
            return key.strip() if scheme.lower() == "bearer" else None
    return None


async def caller_state(request: Request, _: Annotated[object, Security(_BEARER)] = None) -> State:
    return database_of(request).acting_as(await caller_of(request))


async def keyless_state(request: Request) -> State:
    return database_of(request).acting_as(NOBODY)


CallerState = Annotated[State, Depends(caller_state)]
"""Annotates an endpoint's `state`, which then has the rights of the request's key."""
KeylessState = Annotated[State, Depends(keyless_state)]
"""Annotates an endpoint's `state`, which then has no rights. It is for operations that a run's token authorises."""
