"""The route that Prometheus scrapes."""

import asyncio

from fastapi import Depends, Request, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from statelayer.errors import ConfigurationError, Unavailable
from statelayer.metrics import ANSWER_SECONDS, Gauges, Metrics, database_up
from statelayer_api.callers import caller_state
from statelayer_api.routing import strict_router

router = strict_router("Health", prefix="")
_TEXT = {"text/plain": {"schema": {"type": "string"}}}


# The dependency only tells OpenAPI of the key. The endpoint checks it, since it must answer even when that fails.
@router.get(
    "/metrics", response_class=Response, responses={200: {"content": _TEXT}}, dependencies=[Depends(caller_state)]
)
async def get_metrics(request: Request) -> Response:
    """Returns the metrics as Prometheus text. Any key may read them, even one with no patterns.

    While the database is down no key can be checked, so the reply holds only `statelayer_database_up 0`.
    """
    metrics: Metrics = request.app.state.metrics
    try:
        async with asyncio.timeout(ANSWER_SECONDS):
            await caller_state(request)
    except (Unavailable, ConfigurationError, TimeoutError) as error:
        if not await metrics.database_answers():
            return Response(generate_latest(Gauges(database_up(False))), media_type=CONTENT_TYPE_PLAIN_0_0_4)
        if isinstance(error, TimeoutError):
            raise Unavailable("The caller's key or token could not be checked in time. Try again shortly.") from None
        raise
    await metrics.refresh()
    return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)
