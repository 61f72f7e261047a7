"""The health checks for load balancers and supervisors. Neither route needs a key."""

from dataclasses import dataclass
from typing import Literal

from fastapi import Request

from statelayer.model.replies import Reply
from statelayer_api.callers import database_of
from statelayer_api.routing import strict_router

router = strict_router("Health", prefix="")


@dataclass
class Health(Reply):
    status: Literal["ok"] = "ok"


@router.get("/healthz")
async def alive() -> Health:
    """Replies 200 while the process is up, whether or not its database is."""
    return Health()


@router.get("/readyz")
async def ready(request: Request) -> Health:
    """Replies 200 while the database can be written."""
    await database_of(request).ping()
    return Health()
