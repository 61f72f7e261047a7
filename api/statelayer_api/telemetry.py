"""The middleware that counts and times each request, and continues its caller's trace."""

from time import perf_counter

from prometheus_client import CollectorRegistry, Histogram
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from statelayer import tracing

_BUCKETS = (0.0025, 0.01, 0.05, 0.25, 1, 5, 30)


class Telemetry:
    """Times each request until its reply begins, so that a long stream does not count as a slow request."""

    def __init__(self, app: ASGIApp, registry: CollectorRegistry) -> None:
        self._app = app
        self._seconds = Histogram(
            "statelayer_http_request_seconds", "Requests.", ["operation", "status"], buckets=_BUCKETS, registry=registry
        )
        self._labelled: dict[tuple[str, int], Histogram] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        began = perf_counter()

        async def send_and_count(message: Message) -> None:
            if message["type"] == "http.response.start":
                # If none of our routes matched, `route` is missing or is the host application's mount.
                route = scope.get("route")
                labels = (route.name if isinstance(route, Route) else "none", message["status"])
                if labels not in self._labelled:
                    self._labelled[labels] = self._seconds.labels(*labels)
                self._labelled[labels].observe(perf_counter() - began)
            await send(message)

        for name, value in scope["headers"]:
            # If an OpenTelemetry SDK is installed, FastAPI has already begun a span below the caller's.
            if name == b"traceparent" and tracing.current_traceparent() is None:
                tracestate = b",".join(text for header, text in scope["headers"] if header == b"tracestate")
                with tracing.below_headers(value.decode("latin-1"), tracestate.decode("latin-1")):
                    return await self._app(scope, receive, send_and_count)
        return await self._app(scope, receive, send_and_count)
