"""The route that tells callers who they are."""

from dataclasses import dataclass

from fastapi import Request

from statelayer.model.access import ANYONE
from statelayer.model.replies import Reply
from statelayer_api.callers import CallerState, caller_of
from statelayer_api.routing import strict_router

router = strict_router("Keys")


@dataclass
class Identity(Reply):
    actor: str
    admin: bool
    read: list[str]
    write: list[str]
    open: bool


@router.get("/whoami")
async def whoami(state: CallerState, request: Request) -> Identity:
    """Returns the caller's actor and rights. `open` is true until the first key is made."""
    caller = await caller_of(request)
    if caller.admin:
        return Identity(caller.actor, True, ["/**"], ["/**"], open=caller is ANYONE)
    read, write = ([pattern.text for pattern in patterns] for patterns in (caller.read, caller.write))
    return Identity(caller.actor, False, read, write, open=False)
