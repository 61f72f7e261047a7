"""How the system is doing: for people, and for Prometheus."""

from dataclasses import dataclass

from fastapi import Request, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from statelayer.metrics import Metrics
from statelayer.model.replies import Link, Reply, Status
from statelayer_api.callers import Acting
from statelayer_api.routing import strict_router

router = strict_router("Health", prefix="")


@dataclass
class Links(Reply):
    items: list[Link]


@router.get("/v1/status")
async def get_status(state: Acting) -> Status:
    """Recent writes, each subscription's backlog and failures, and the workers that are alive."""
    return await state.status()


@router.get("/v1/links")
async def list_links(state: Acting) -> Links:
    """Which subscription can trigger which: as definitions tell, and as the latest thousand runs show."""
    return Links(await state.links())


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
async def get_metrics(state: Acting, request: Request) -> Response:
    """Prometheus text. Any key may read it, one with no patterns too."""
    metrics: Metrics = request.app.state.metrics
    await metrics.refresh()
    return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)
