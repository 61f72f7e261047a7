"""OpenTelemetry spans. A write's trace context is stored with each run that it fires, so a chain is one trace.

Without an SDK no span is made, but a `traceparent` is still passed along. Like a log line, a span never holds a value.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

from opentelemetry import context, trace
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

_tracer = trace.get_tracer("statelayer")
_NOTHING = nullcontext()


def current_traceparent() -> str | None:
    """Returns the W3C `traceparent` of the current span, or None if there is no span."""
    span = trace.get_current_span().get_span_context()
    return f"00-{span.trace_id:032x}-{span.span_id:016x}-{span.trace_flags:02x}" if span.is_valid else None


def below(traceparent: str | None) -> AbstractContextManager[None]:
    """Makes the span that `traceparent` names the parent of those started in the block. Invalid text is ignored."""
    return _NOTHING if traceparent is None else _attached(traceparent)


def span(name: str, **attributes: str | int) -> AbstractContextManager[None]:
    """Starts a span, for use in `with`. Without an SDK this takes about a microsecond, so every write can call it."""
    # Until the program sets a provider, which it may do at any time, the tracer returns a span that already exists.
    started = _tracer.start_span(name)
    if started is trace.INVALID_SPAN or started is trace.get_current_span():
        return _NOTHING
    started.set_attributes({f"statelayer.{key}": value for key, value in attributes.items()})
    return _current_until_ended(started)


def mark_failed(code: str) -> None:
    """Sets the current span's status to error, with `code` as its `error.type`."""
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
def _current_until_ended(started: trace.Span) -> Iterator[None]:
    # OpenTelemetry would record an exception's message, which can quote a value. Only its code or type is kept.
    with trace.use_span(started, end_on_exit=True, record_exception=False, set_status_on_exception=False):
        try:
            yield
        except Exception as error:
            mark_failed(str(getattr(error, "code", None) or type(error).__name__))
            raise
