"""Keys, and who the caller is."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Query, Request
from pydantic import Field

from statelayer.model.access import ANYONE
from statelayer.model.replies import Key, NewKey, Page, Reply
from statelayer_api.callers import Acting, caller_of
from statelayer_api.fields import NO_FIELDS, Fields, NoFields, Paging, PatternText
from statelayer_api.routing import strict_router

router = strict_router("Keys")
Patterns = Annotated[list[PatternText], Field(fail_fast=True)]


class CreateKeyRequest(Fields):
    """With neither `read` nor `write`, both are `["/**"]`; with one, the other is `[]`."""

    actor: str
    admin: bool = False
    read: Patterns | None = None
    write: Patterns | None = None


class UpdateKeyRequest(Fields):
    actor: str | None = None
    admin: bool | None = None
    read: Patterns | None = None
    write: Patterns | None = None


@dataclass
class Identity(Reply):
    actor: str
    admin: bool
    read: list[str]
    write: list[str]
    open: bool


@router.post("/keys")
async def create_key(state: Acting, body: CreateKeyRequest) -> NewKey:
    """The secret is shown this once. The first key must be an admin's, and closes the server for good."""
    return await state.create_key(**vars(body))


@router.get("/keys")
async def list_keys(state: Acting, query: Annotated[Paging, Query()]) -> Page[Key]:
    return await state.keys(**vars(query))


@router.patch("/keys/{id}")
async def update_key(state: Acting, id: str, body: UpdateKeyRequest) -> Key:
    """Changes the fields that are given."""
    return await state.update_key(id, **vars(body))


@router.delete("/keys/{id}")
async def revoke_key(state: Acting, id: str, body: NoFields = NO_FIELDS) -> Key:
    """Takes effect everywhere within a second, open streams included."""
    return await state.revoke_key(id)


@router.get("/whoami")
async def whoami(state: Acting, request: Request) -> Identity:
    """The caller's actor and rights. `open` is true until the first key is made."""
    caller = await caller_of(request)
    if caller.admin:
        return Identity(caller.actor, True, ["/**"], ["/**"], open=caller is ANYONE)
    read, write = ([pattern.text for pattern in patterns] for patterns in (caller.read, caller.write))
    return Identity(caller.actor, False, read, write, open=False)
