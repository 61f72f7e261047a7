"""The caller's trace, which each run that its write fires carries on."""

from opentelemetry.trace import get_current_span


def current_traceparent() -> str | None:
    """The W3C `traceparent` of the current span; None where there is none."""
    span = get_current_span().get_span_context()
    return f"00-{span.trace_id:032x}-{span.span_id:016x}-{span.trace_flags:02x}" if span.is_valid else None
