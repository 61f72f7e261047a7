"""Stores a step's exception in the run's record, so that a replay can raise it again.

Every record has the exception's `classes`, `message` and `code`, which is all that release 0.1 wrote and reads. The
rest holds its `args`, its attributes and its cause, as far as they are data.

Rebuilding uses the most specific of the recorded classes that is already loaded. It imports nothing and runs no
`__init__`, so stored data cannot choose code to execute.
"""

from abc import ABCMeta
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import product
from types import BuiltinFunctionType, GetSetDescriptorType, MemberDescriptorType
from typing import Any, Literal

from pydantic import ValidationError
from pydantic_core import PydanticCustomError

from statelayer.model.runs import run_error
from statelayer.model.values import dumps
from statelayer.runtime.stored_data import (
    DataDecoder,
    DataEncoder,
    Limits,
    NotData,
    loaded_subclasses,
    name_of,
    printed,
)

MAX_BYTES = 512 * 1024
# These are tried in turn. Cutting what is longest first keeps a small `returncode` beside a huge `output`.
_LIMITS = [
    Limits(MAX_BYTES, length, depth)
    for length, depth in ((MAX_BYTES, 32), (128 * 1024, 32), (32 * 1024, 16), (4096, 12), (512, 8), (64, 4), (64, 2))
]
_MAX_CODE_LENGTH = 2000
_ARGS, _CAUSE = vars(BaseException)["args"], vars(BaseException)["__cause__"]
_INPUT_TYPES: tuple[Literal["python", "json"], ...] = ("python", "json")
_UNSET = object()


def serialize_exception(error: Exception) -> dict[str, Any]:
    """Converts a step's exception to JSON of a bounded size. It never raises, whatever the exception holds."""
    for limits in _LIMITS:
        with suppress(Exception):
            return _ExceptionEncoder(limits).record_of(error)
    return _summary(error, printed(error))


def deserialize_exception(recorded: dict[str, Any]) -> Exception:
    """Rebuilds a recorded exception, so that on a replay the same `except` clause catches it and sees the same."""
    decoder = _ExceptionDecoder()
    if "attributes" in recorded:
        # A record that cannot be rebuilt in full, such as a later release's, still has its summary.
        with suppress(Exception):
            return decoder.exception_of(recorded)
    return _from_summary(recorded, decoder.classes_of(recorded))


def _summary(error: Exception, text: str) -> dict[str, Any]:
    code = None
    with suppress(Exception):
        code = getattr(error, "code", None)
    return {
        "classes": [name_of(kind) for kind in type(error).__mro__ if issubclass(kind, Exception)],
        "message": run_error("execution", "", text).message,
        "code": code if isinstance(code, str) and len(code) <= _MAX_CODE_LENGTH and code.isprintable() else None,
    }


def _from_summary(recorded: dict[str, Any], kinds: Iterable[type[Exception]]) -> Exception:
    """Rebuilds an exception as release 0.1 did. Runs that it parked have taken decisions on exactly this result."""
    for kind in kinds:
        if kind is ValidationError:
            return ValidationError.from_exception_data(recorded["message"], [])
        with suppress(TypeError):
            error = kind.__new__(kind)
            error.args = (recorded["message"],)
            vars(error).update(detail=recorded["message"], message=recorded["message"], fields={})
            vars(error).update({"code": recorded["code"]} if recorded["code"] else {})
            return error
    return Exception(recorded["message"])


class _ExceptionEncoder(DataEncoder):
    """Also encodes exceptions, since one often holds another. An exception is stored as a JSON object."""

    def encode(self, value: Any) -> Any:
        return self.record_of(value) if isinstance(value, Exception) else super().encode(value)

    def record_of(self, error: Exception) -> dict[str, Any]:
        with self.inside(error):
            record = _summary(error, text := printed(error))
            self.spend(len(dumps(record).encode()) + 100)
            if text != record["message"]:
                record |= {"text": self.encode(text), "isTextCut": len(text) > self.limits.length}
            if isinstance(error, ValidationError):
                record |= {"title": self.encode(error.title), "errors": self._line_errors(error)}
            if isinstance(error, ExceptionGroup):
                record["group"] = [self.encode(error.message), *map(self.record_of, self.first(error.exceptions))]
            if not _has_args_of_a_group(error):
                record["args"] = [self.encode_or_describe(it) for it in self.first(_ARGS.__get__(error))]
            record["slots"] = self._data_among(_slot_values(error))
            record["attributes"] = self._data_among(vars(error).items())
            with suppress(NotData):
                record["cause"] = self.encode(_CAUSE.__get__(error))
            return record

    def _data_among(self, attributes: Iterable[tuple[str, Any]]) -> list[list[Any]]:
        """Returns a pair of a name and a value for each attribute that is data."""
        pairs = []
        for name, value in self.first(attributes):
            with suppress(NotData):
                pairs.append([self.encode(name), self.encode(value)])
        return pairs

    def _line_errors(self, error: ValidationError) -> list[dict[str, Any]]:
        lines = []
        for line in self.first(error.errors()):
            self.spend(60)
            stored = {name: self.encode_or_describe(it) for name, it in line.items() if name != "ctx"}
            if "ctx" in line:
                stored["ctx"] = [[self.encode(name), self.encode_or_describe(it)] for name, it in line["ctx"].items()]
            lines.append(stored)
        return lines


class _ExceptionDecoder(DataDecoder):
    def __init__(self) -> None:
        kinds = (kind for kind in loaded_subclasses(Exception) if _RecordedText not in kind.__mro__)
        self._known = {(kind.__module__, kind.__qualname__): kind for kind in kinds}

    def decode(self, stored: Any) -> Any:
        return self.exception_of(stored) if isinstance(stored, dict) else super().decode(stored)

    def classes_of(self, record: dict[str, Any]) -> list[type[Exception]]:
        """Returns those of the recorded classes that are loaded, the most specific first."""
        return [kind for module, name in record["classes"] if (kind := self._known.get((module, name)))]

    def exception_of(self, record: dict[str, Any]) -> Exception:
        text = self.decode(record.get("text", record["message"]))
        parts: dict[str, Any] = {
            **{name: list(map(self.decode, record[name])) for name in ("args", "group") if name in record},
            **{name: self._dict(record[name]) for name in ("slots", "attributes")},
            **{name: self.decode(record.get(name)) for name in ("cause", "title")},
            "errors": [self._line_error(line) for line in record.get("errors", ())],
        }
        error = next(it for kind in self.classes_of(record) if (it := _rebuilt(kind, parts, text)) is not None)
        shown = printed(error)
        # A text that was cut cannot be matched in full, so its beginning has to do.
        if shown == text or (record.get("isTextCut") and shown[:50] == text[:50]):
            return error
        # Its `__str__` needs something that was not stored. Only a subclass can make it print as it did.
        kind: type = type(error)
        with suppress(TypeError):
            if (lookalike := _rebuilt(_with_recorded_text(kind), parts, text)) is not None:
                vars(lookalike)["_recorded_text"] = text
                return lookalike
        return error

    def _dict(self, pairs: list[list[Any]]) -> dict[str, Any]:
        return {self.decode(name): self.decode(value) for name, value in pairs}

    def _line_error(self, line: dict[str, Any]) -> dict[str, Any]:
        return {name: self._dict(it) if name == "ctx" else self.decode(it) for name, it in line.items()}


class _RecordedText:
    """Makes an exception print the text that was recorded for it."""

    __slots__ = ()

    def __init_subclass__(cls) -> None:
        """Hides the subclass from the exception's own hook, which may keep a register of its classes."""

    def __str__(self) -> str:
        return str(vars(self)["_recorded_text"])


@lru_cache(maxsize=256)
def _with_recorded_text(kind: type[Exception]) -> Any:
    """Returns a subclass with the same name that prints the recorded text, or raises `TypeError`."""
    if type(kind) not in (type, ABCMeta):
        raise TypeError("Making a subclass would run the code of its metaclass.")
    return type(
        kind.__name__, (_RecordedText, kind), {"__module__": kind.__module__, "__qualname__": kind.__qualname__}
    )


def _rebuilt(kind: type[Exception], parts: dict[str, Any], text: str) -> Exception | None:
    """Returns an exception of this class with these parts, or None if the class cannot be instantiated."""
    error = _validation_error(kind, parts, text) if issubclass(kind, ValidationError) else _allocate(kind, parts)
    if error is None:
        return None
    if "args" in parts:
        _ARGS.__set__(error, tuple(parts["args"]))
    # Descriptors and the dictionary are used directly, because a frozen dataclass refuses `setattr`.
    current = dict(_slot_values(error))
    for name, slot in _slots(kind).items():
        # An empty slot reads as None, but `OSError` prints differently once None has been put there.
        if name in parts["slots"] and parts["slots"][name] is not current.get(name, _UNSET):
            with suppress(AttributeError, TypeError):
                slot.__set__(error, parts["slots"][name])
    vars(error).update(parts["attributes"])
    if parts["cause"] is not None:
        _CAUSE.__set__(error, parts["cause"])
    return error


def _allocate(kind: type[Exception], parts: dict[str, Any]) -> Exception | None:
    """Creates an instance with a built-in `__new__`, so that none of the class's own Python code runs."""
    group = parts.get("group") if issubclass(kind, ExceptionGroup) else None
    for arguments, base in product([(group[0], group[1:])] if group else [(), parts.get("args", ())], kind.__mro__):
        if isinstance(new := vars(base).get("__new__"), BuiltinFunctionType):
            with suppress(TypeError):
                error: Exception = new(kind, *arguments)
                return error
    return None


def _slots(kind: type[Exception]) -> dict[str, Any]:
    """Returns the descriptors of the attributes that are held in `__slots__` or in C, such as `OSError.errno`."""
    return {
        name: slot
        for base in reversed(kind.__mro__)
        if base not in (BaseException, BaseExceptionGroup)
        for name, slot in vars(base).items()
        if isinstance(slot, MemberDescriptorType | GetSetDescriptorType) and not name.startswith("__")
    }


def _slot_values(error: Exception) -> Iterator[tuple[str, Any]]:
    for name, slot in _slots(type(error)).items():
        with suppress(AttributeError):
            yield name, slot.__get__(error)


def _has_args_of_a_group(error: Exception) -> bool:
    """True if `args` only repeats a group's message and exceptions, which would double at each level of nesting."""
    args = _ARGS.__get__(error)
    return isinstance(error, ExceptionGroup) and args == (error.message, list(error.exceptions))


def _validation_error(kind: type[ValidationError], parts: dict[str, Any], text: str) -> ValidationError:
    """Rebuilds pydantic's error. It does not tell two of its options, so those that give the same text are chosen."""
    candidates = []
    for input_type in _INPUT_TYPES:
        lines = [_line_error_details(line, input_type) for line in parts["errors"]]
        candidates += [kind.from_exception_data(parts["title"], lines, input_type, hide) for hide in (False, True)]
    return next((it for it in candidates if ValidationError.__str__(it) == text), candidates[0])


def _line_error_details(line: dict[str, Any], input_type: Literal["python", "json"]) -> Any:
    """Converts one item of `errors()` to what `from_exception_data` takes. Only pydantic's own types have a URL."""
    details: Any = {name: line[name] for name in ("type", "loc", "input", "ctx") if name in line}
    with suppress(KeyError, TypeError, ValueError):
        [rebuilt] = ValidationError.from_exception_data("", [details], input_type).errors()
        if rebuilt["msg"] == line["msg"] and ("url" in rebuilt) == ("url" in line):
            return details
    return {**details, "type": PydanticCustomError(line["type"], line["msg"], line.get("ctx"))}
