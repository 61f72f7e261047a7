"""Structured logs, sent through the standard library so that the host program decides where they go.

A log line carries event, run and namespace ids. It never carries a value, a key or a password.
"""

import logging
import sys
import traceback
from collections.abc import Iterator
from typing import Any

import structlog
from structlog.typing import EventDict

_as_pairs = structlog.processors.KeyValueRenderer()


def logger(name: str) -> structlog.stdlib.BoundLogger:
    """Returns a logger that takes fields as keywords, and that does not depend on structlog's global configuration."""
    return structlog.stdlib.BoundLogger(logging.getLogger(name), [structlog.stdlib.filter_by_level, _as_record], {})


def traceback_fields(error: BaseException) -> dict[str, str]:
    """Returns the fields with which to log an unexpected exception: its type, and its traceback with all its causes.

    Use this in place of `exc_info`, which also prints each exception's message. A message can quote a user's value.
    """
    return {"exception": type(error).__name__, "traceback": "".join(_frames_of(error, set()))}


def _frames_of(error: BaseException | None, seen: set[int]) -> Iterator[str]:
    if error is None or id(error) in seen:
        return
    seen.add(id(error))
    yield from _frames_of(error.__cause__ if error.__suppress_context__ else error.__context__, seen)
    for member in error.exceptions if isinstance(error, BaseExceptionGroup) else ():
        yield from _frames_of(member, seen)
    yield from traceback.format_tb(error.__traceback__)
    yield f"{type(error).__name__}\n"


def _as_record(_: Any, level: str, fields: EventDict) -> dict[str, Any]:
    """Builds a standard log record. A plain handler prints it as `message key='value'`.

    The fields also travel in `extra`, so that the handler of `configure_logging` can print each on its own.
    """
    exc_info = fields.pop("exc_info", None)
    pairs = _as_pairs(None, level, {name: value for name, value in fields.items() if name != "event"})
    return {"msg": f"{fields['event']} {pairs}".rstrip(), "exc_info": exc_info, "extra": {"fields": fields}}


def _with_fields(_: Any, __: str, line: EventDict) -> EventDict:
    return {**line, **getattr(line["_record"], "fields", {})}


def configure_logging(level: str = "info") -> None:
    """Sends the logs of statelayer's own processes to standard error, as JSON lines unless that is a terminal."""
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
    # These libraries log the requests that they refuse, and a request can hold a user's value.
    for name in ("a2a", "mcp"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
