"""OpenTelemetry spans. A write's trace context is stored with each run that it fires, so a chain is one trace.

Without an SDK no span is made, but `traceparent` and `tracestate` are still passed along. Like a log line, a span never
holds a value.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

from opentelemetry import context, trace
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

_tracer = trace.get_tracer("statelayer")
_NOTHING = nullcontext()
_TRACEPARENT_LENGTH = 55
# W3C Trace Context asks that this much of a `tracestate` be passed on, and that long entries be the first to go.
_MAX_STATE_LENGTH, _LONG_ENTRY = 512, 128


def current_traceparent() -> str | None:
    """Returns the current span's context as it is stored with a run, or None if there is no span.

    It is the W3C `traceparent`. A `tracestate` is appended as a fifth field, under version 01: readers must skip the
    extra fields of a later version, so a worker of release 0.1 still continues the trace. To send it, use
    `trace_headers`.
    """
    span = trace.get_current_span().get_span_context()
    if not span.is_valid:
        return None
    return f"01-{_ids_of(span)}-{state}" if (state := _state_of(span)) else f"00-{_ids_of(span)}"


def trace_headers() -> dict[str, str]:
    """Returns the HTTP headers that continue the current trace. There are none if there is no span."""
    span = trace.get_current_span().get_span_context()
    headers = {"traceparent": f"00-{_ids_of(span)}", "tracestate": _state_of(span)} if span.is_valid else {}
    return {name: value for name, value in headers.items() if value}


def below(stored: str | None) -> AbstractContextManager[None]:
    """Makes the span that `current_traceparent` described the parent of those started in the block."""
    return (
        _NOTHING if stored is None else below_headers(stored[:_TRACEPARENT_LENGTH], stored[_TRACEPARENT_LENGTH + 1 :])
    )


@contextmanager
def below_headers(traceparent: str, tracestate: str) -> Iterator[None]:
    """Makes a caller's span the parent of those started in the block. A header that is invalid is ignored."""
    headers = {"traceparent": traceparent, "tracestate": tracestate}
    token = context.attach(TraceContextTextMapPropagator().extract(headers))
    try:
        yield
    finally:
        context.detach(token)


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


def _ids_of(span: trace.SpanContext) -> str:
    return f"{span.trace_id:032x}-{span.span_id:016x}-{span.trace_flags:02x}"


def _state_of(span: trace.SpanContext) -> str:
    """Returns the `tracestate`, cut to size by whole entries. OpenTelemetry admits only printable ASCII to them."""
    entries = [f"{key}={value}" for key, value in (span.trace_state or {}).items()]
    while len(header := ",".join(entries)) > _MAX_STATE_LENGTH:
        entries.remove(next((it for it in reversed(entries) if len(it) > _LONG_ENTRY), entries[-1]))
    return header


@contextmanager
def _current_until_ended(started: trace.Span) -> Iterator[None]:
    # OpenTelemetry would record an exception's message, which can quote a value. Only its code or type is kept.
    with trace.use_span(started, end_on_exit=True, record_exception=False, set_status_on_exception=False):
        try:
            yield
        except Exception as error:
            mark_failed(str(getattr(error, "code", None) or type(error).__name__))
            raise
