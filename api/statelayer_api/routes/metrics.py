"""The route that Prometheus scrapes."""

from fastapi import Request, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from statelayer.metrics import Metrics
from statelayer_api.callers import CallerState
from statelayer_api.routing import strict_router

router = strict_router("Health", prefix="")
_TEXT = {"text/plain": {"schema": {"type": "string"}}}


@router.get("/metrics", response_class=Response, responses={200: {"content": _TEXT}})
async def get_metrics(state: CallerState, request: Request) -> Response:
    """Returns the metrics as Prometheus text. Any key may read them, even one with no patterns."""
    metrics: Metrics = request.app.state.metrics
    await metrics.refresh()
    return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)
