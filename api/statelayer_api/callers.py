"""Finds out who a request's caller is. What the caller may do is decided by the operations, never here."""

from typing import Annotated

from fastapi import Depends, Request, Security
from fastapi.security import HTTPBearer

from statelayer.errors import Unauthenticated
from statelayer.model.access import ANYONE, NOBODY, Caller
from statelayer.operations.embedded import Embedded
from statelayer.state import State
from statelayer_api.host_callers import host_caller_of

_BEARER = HTTPBearer(
    scheme_name="key",
    description="A key from `POST /v1/keys`, or a JWT from the server's identity provider.",
    auto_error=False,
)


def database_of(request: Request) -> Embedded:
    """Returns the database with its owner's rights. It is for settings and authentication, not for a caller's work."""
    database: Embedded = request.app.state.database
    return database


async def caller_of(request: Request) -> Caller:
    """Returns the request's caller, with the rights that they have now. Raises `Unauthenticated` or `Forbidden`."""
    authenticate = request.app.state.authenticate
    caller = await host_caller_of(request, authenticate) if authenticate else None
    caller = caller or await database_of(request).authenticate(_key_of(request))
    if authenticate and caller is ANYONE:
        raise Unauthenticated("Sign in to the application first, or send a key as `Authorization: Bearer KEY`.")
    return caller


async def is_open(request: Request) -> bool:
    """True if the server admits anyone, since it has no key, no identity provider and no host that names callers."""
    return request.app.state.authenticate is None and await database_of(request).is_open()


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
