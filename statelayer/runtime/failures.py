"""Which type of error a run fails with. Only `execution` is ever retried."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from pydantic import ValidationError

from statelayer.errors import (
    BudgetExhausted,
    BusinessError,
    Forbidden,
    IdempotencyMismatch,
    InvalidInput,
    SchemaViolation,
    StateLayerError,
    TooLarge,
)
from statelayer.model.decisions.run_endings import Fail
from statelayer.model.paths import quoted
from statelayer.model.replies import ErrorType
from statelayer.model.runs import StepRecord, run_error


class RunFailure(Exception):
    """For executors, which know the type and the code of what went wrong."""

    def __init__(self, type: ErrorType, code: str, message: str) -> None:
        super().__init__(message)
        self.type, self.code = type, code


class RecordMismatch(BaseException):
    """The code no longer fits its record. Not an `Exception`: a handler that went on would repeat or skip an effect."""

    def __init__(self, what_changed: str, recorded: StepRecord) -> None:
        super().__init__(
            f"{what_changed} the {recorded.kind} {quoted(recorded.name)}. Its code no longer fits this run's record: "
            "deploy the earlier code and retry the run."
        )


def failure_of_refusal(refusal: StateLayerError) -> Fail:
    """Of a commit. What cannot be stored at all is `validation`; what the state forbids is `business`."""
    cannot_be_stored = isinstance(refusal, InvalidInput | TooLarge) or refusal.status >= 500
    is_business = not cannot_be_stored or isinstance(refusal, SchemaViolation | IdempotencyMismatch)
    return Fail(run_error("business" if is_business else "validation", refusal.code, refusal.detail))


def failure_of(error: BaseException) -> Fail:
    """Of whatever a handler let out."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, BusinessError):
        status: Any = "exhausted" if isinstance(error, BudgetExhausted) else "failed"
        return Fail(run_error("business", error.code, error.detail), status)
    if isinstance(error, RunFailure):
        return Fail(run_error(error.type, error.code, str(error)))
    if isinstance(error, RecordMismatch):
        return Fail(run_error("validation", "record_mismatch", str(error)))
    if isinstance(error, InvalidInput | TooLarge | Forbidden):
        return failure_of_refusal(error)
    return Fail(run_error("execution", "exception", f"{type(error).__name__}: {_text_of(error)}"))


def describe(error: Exception) -> dict[str, Any]:
    """A step's exception, as it is recorded when the handler catches it and goes on."""
    kinds = [[kind.__module__, kind.__qualname__] for kind in type(error).__mro__ if issubclass(kind, Exception)]
    code = getattr(error, "code", None)
    message = run_error("execution", "", _text_of(error)).message
    return {
        "classes": kinds,
        "message": message,
        "code": code if isinstance(code, str) and code.isprintable() else None,
    }


def revive(described: dict[str, Any]) -> Exception:
    """An exception that the same `except` catches. Nothing is imported, and no constructor is run, to make it."""
    known = {(kind.__module__, kind.__qualname__): kind for kind in _kinds_of(Exception)}
    for kind in filter(None, (known.get((module, name)) for module, name in described["classes"])):
        if kind is ValidationError:
            return ValidationError.from_exception_data(described["message"], [])
        with suppress(TypeError):
            error = kind.__new__(kind)
            error.args = (described["message"],)
            vars(error).update(detail=described["message"], message=described["message"], fields={})
            vars(error).update({"code": described["code"]} if described["code"] else {})
            return error
    return Exception(described["message"])


def _kinds_of(kind: type[Exception]) -> Iterator[type[Exception]]:
    """Of two with one name, as when a function defines a class each time that it runs, the newer comes later."""
    yield kind
    for below in type.__subclasses__(kind):
        yield from _kinds_of(below)


def _text_of(error: BaseException) -> str:
    try:
        return str(error)
    except Exception:
        return "(its message cannot be printed)"
