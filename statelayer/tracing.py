"""OpenTelemetry. The caller's trace is kept with each run that its write fires, so one chain is one trace.

With no SDK no span is made, and a `traceparent` is still passed along. Like a log line, a span never holds a value.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

from opentelemetry import context, trace
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

_tracer = trace.get_tracer("statelayer")
_NOTHING = nullcontext()


def current_traceparent() -> str | None:
    """The W3C `traceparent` of the current span; None where there is none."""
    span = trace.get_current_span().get_span_context()
    return f"00-{span.trace_id:032x}-{span.span_id:016x}-{span.trace_flags:02x}" if span.is_valid else None


def below(traceparent: str | None) -> AbstractContextManager[None]:
    """Makes that span the current one. Text that names none is ignored."""
    return _NOTHING if traceparent is None else _attached(traceparent)


def span(name: str, **attributes: str | int) -> AbstractContextManager[None]:
    return _NOTHING if _is_off() else _recorded(name, attributes)


def _is_off() -> bool:
    """With no provider set, the public call searches the environment each time. The private name saves that."""
    if getattr(trace, "_TRACER_PROVIDER", True) is None:
        return True
    return type(trace.get_tracer_provider()) in (trace.ProxyTracerProvider, trace.NoOpTracerProvider)


def mark_failed(code: str) -> None:
    current = trace.get_current_span()
    current.set_attribute("error.type", code)
    current.set_status(trace.StatusCode.ERROR)


@contextmanager
def _attached(traceparent: str) -> Iterator[None]:
    token = context.attach(TraceContextTextMapPropagator().extract({"traceparent": traceparent}))
    try:
        yield
    finally:
        context.detach(token)


@contextmanager
def _recorded(name: str, attributes: dict[str, str | int]) -> Iterator[None]:
    named = {f"statelayer.{key}": value for key, value in attributes.items()}
    with _tracer.start_as_current_span(name, attributes=named, record_exception=False, set_status_on_exception=False):
        try:
            yield
        except Exception as error:
            mark_failed(str(getattr(error, "code", None) or type(error).__name__))
            raise
