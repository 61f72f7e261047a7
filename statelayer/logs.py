"""Structured logs, sent through the standard library so that the host program decides where they go.

A log line carries event, run and namespace ids. It never carries a value, a key or a password.
"""

import logging
import sys
from typing import Any

import structlog
from structlog.typing import EventDict

_as_pairs = structlog.processors.KeyValueRenderer()


def logger(name: str) -> structlog.stdlib.BoundLogger:
    return structlog.stdlib.BoundLogger(logging.getLogger(name), [structlog.stdlib.filter_by_level, _as_record], {})


def _as_record(_: Any, level: str, fields: EventDict) -> dict[str, Any]:
    """A plain handler prints `message key='value'`; `configure_logging` takes the fields back out."""
    exc_info = fields.pop("exc_info", None)
    pairs = _as_pairs(None, level, {name: value for name, value in fields.items() if name != "event"})
    return {"msg": f"{fields['event']} {pairs}".rstrip(), "exc_info": exc_info, "extra": {"fields": fields}}


def _with_fields(_: Any, __: str, line: EventDict) -> EventDict:
    return {**line, **getattr(line["_record"], "fields", {})}


def configure_logging(level: str = "info") -> None:
    """For statelayer's own processes: JSON lines on standard error, or plain lines where that is a terminal."""
    renderer: Any = structlog.processors.JSONRenderer()
    if sys.stderr.isatty():
        renderer = structlog.dev.ConsoleRenderer(exception_formatter=structlog.dev.plain_traceback)
    handler = logging.StreamHandler()
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            foreign_pre_chain=[_with_fields, structlog.stdlib.add_log_level, structlog.processors.TimeStamper("iso")],
            processors=[
                structlog.stdlib.ProcessorFormatter.remove_processors_meta,
                structlog.processors.format_exc_info,
                renderer,
            ],
        )
    )
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    for name in ("statelayer", "statelayer_api", "statelayer_workers", "statelayer_cli"):
        logging.getLogger(name).setLevel(level.upper())
    # These quote the requests that they refuse.
    for name in ("a2a", "mcp"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
