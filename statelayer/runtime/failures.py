"""Classifies the errors that fail a run, and stores a step's exception so that a replay can raise it again.

A run's error has one of three types. `validation` means that its input or its code is wrong, `business` that a rule or
the handler said no, and `execution` that something else went wrong. Only `execution` errors are ever retried.
"""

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
    """Fails a run with an explicit error type and code. statelayer's own executors raise it; handlers do not."""

    def __init__(self, type: ErrorType, code: str, message: str) -> None:
        super().__init__(message)
        self.type, self.code = type, code


class RecordMismatch(BaseException):
    """The handler's calls no longer match what the run recorded, usually because its code has changed.

    This is not an `Exception`, so `except Exception` cannot swallow it. A handler that carried on could repeat or skip
    an effect.
    """

    def __init__(self, what_changed: str, recorded: StepRecord) -> None:
        super().__init__(
            f"{what_changed} the {recorded.kind} {quoted(recorded.name)}. Its code no longer fits this run's record: "
            "deploy the earlier code and retry the run."
        )


def failure_of_refusal(refusal: StateLayerError) -> Fail:
    """Converts the error that refused a run's commit into the run's failure.

    A write that could never be stored is a `validation` error. One that the current state or a policy forbids is a
    `business` error.
    """
    cannot_be_stored = isinstance(refusal, InvalidInput | TooLarge) or refusal.status >= 500
    is_business = not cannot_be_stored or isinstance(refusal, SchemaViolation | IdempotencyMismatch)
    return Fail(run_error("business" if is_business else "validation", refusal.code, refusal.detail))


def failure_of(error: BaseException) -> Fail:
    """Converts an exception that escaped from a handler into the run's failure. Of a group, the first one counts."""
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


def serialize_exception(error: Exception) -> dict[str, Any]:
    """Converts a step's exception to JSON for the record: its class and base classes, its message and its code."""
    kinds = [[kind.__module__, kind.__qualname__] for kind in type(error).__mro__ if issubclass(kind, Exception)]
    code = getattr(error, "code", None)
    message = run_error("execution", "", _text_of(error)).message
    return {
        "classes": kinds,
        "message": message,
        "code": code if isinstance(code, str) and code.isprintable() else None,
    }


def deserialize_exception(recorded: dict[str, Any]) -> Exception:
    """Rebuilds a recorded exception, so that on a replay the same `except` clause catches it.

    It uses the most specific of the recorded classes that is already loaded. It imports nothing and runs no `__init__`,
    so stored data cannot choose code to execute.
    """
    known = {(kind.__module__, kind.__qualname__): kind for kind in _subclasses_of(Exception)}
    for kind in filter(None, (known.get((module, name)) for module, name in recorded["classes"])):
        if kind is ValidationError:
            return ValidationError.from_exception_data(recorded["message"], [])
        with suppress(TypeError):
            error = kind.__new__(kind)
            error.args = (recorded["message"],)
            vars(error).update(detail=recorded["message"], message=recorded["message"], fields={})
            vars(error).update({"code": recorded["code"]} if recorded["code"] else {})
            return error
    return Exception(recorded["message"])


def _subclasses_of(kind: type[Exception]) -> Iterator[type[Exception]]:
    """Yields a class and all of its subclasses, direct or not.

    Two classes can share a name, as when a function defines one each time it runs. The newer is then yielded later.
    """
    yield kind
    for subclass in type.__subclasses__(kind):
        yield from _subclasses_of(subclass)


def _text_of(error: BaseException) -> str:
    try:
        return str(error)
    except Exception:
        return "(its message cannot be printed)"
