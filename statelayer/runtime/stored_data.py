"""Converts Python data, such as tuples, bytes and dates, to JSON and back without losing its types.

Plain text, numbers, booleans and None are stored as they are. Anything else is a list that starts with a tag, such as
`["tuple", 1, 2]` or `["decimal", "9.50"]`. Only the types named here are ever built, so nothing is unpickled.
"""

import math
from base64 import b64decode, b64encode
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from ipaddress import IPv4Address, IPv4Interface, IPv4Network, IPv6Address, IPv6Interface, IPv6Network
from itertools import chain, islice
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any, NamedTuple, TypeVar
from uuid import UUID
from zoneinfo import ZoneInfo

from statelayer.model.values import dumps

T = TypeVar("T")

_COLLECTIONS: dict[str, Any] = {"list": list, "tuple": tuple, "set": set, "frozenset": frozenset, "deque": deque}
# Each type that is stored as its `str`, with the function that parses it. A subclass comes before its base.
_AS_TEXT: dict[str, tuple[type, Callable[[str], Any]]] = {
    "float": (float, float),
    "complex": (complex, complex),
    "decimal": (Decimal, Decimal),
    "fraction": (Fraction, Fraction),
    "date": (date, date.fromisoformat),
    "time": (time, time.fromisoformat),
    "uuid": (UUID, UUID),
    "path": (Path, Path),
    "posix path": (PurePosixPath, PurePosixPath),
    "windows path": (PureWindowsPath, PureWindowsPath),
    **{
        kind.__name__: (kind, kind)
        for kind in (IPv4Interface, IPv6Interface, IPv4Address, IPv6Address, IPv4Network, IPv6Network)
    },
}


class NotData(Exception):
    """The value is not data, holds something that is not, holds itself, or is nested too deeply."""


class OutOfRoom(Exception):
    """The values that an encoder was given take more than its limit on bytes."""


class Limits(NamedTuple):
    """Bounds what is stored. A text or a collection that is longer than `length` is cut."""

    bytes: int
    length: int
    depth: int


class Placeholder(str):
    """Stands for an object that is not data. It prints as that object did, with both `str` and `repr`."""

    shown: str

    def __repr__(self) -> str:
        return self.shown


class DataEncoder:
    """Encodes values that share one limit on bytes. That limit bounds the work too, however the values are linked."""

    def __init__(self, limits: Limits) -> None:
        self.limits, self._room = limits, limits.bytes
        self._enclosing: list[int] = []

    def encode(self, value: Any) -> Any:
        """Returns JSON that `DataDecoder.decode` turns back into the value, or raises `NotData` or `OutOfRoom`."""
        self.spend(2)
        if isinstance(value, Placeholder):
            return self._placeholder(value)
        if isinstance(value, Enum):
            return self._tagged("enum", *name_of(type(value)), value.name, value.value)
        if isinstance(value, str):
            return self._text(str.__str__(value)[: self.limits.length])
        if isinstance(value, int) and value.bit_length() > 64:
            # Python refuses to convert a very long integer to or from decimal digits.
            return self._whole("int", hex(value))
        if value is None or isinstance(value, int) or (isinstance(value, float) and math.isfinite(value)):
            self.spend(len(dumps(value)))
            return value
        if isinstance(value, bytes | bytearray):
            tag = "bytes" if isinstance(value, bytes) else "bytearray"
            return self._whole(tag, b64encode(value[: self.limits.length]).decode())
        if isinstance(value, (dict, *_COLLECTIONS.values())):
            return self._collection(value)
        return self._other(value)

    def encode_or_describe(self, value: Any) -> Any:
        """Encodes the value, or a `Placeholder` for it if it is not data."""
        try:
            return self.encode(value)
        except NotData:
            return self._placeholder(value)

    def first(self, items: Iterable[T]) -> Iterator[T]:
        """Yields as many of the items as the limit on length allows."""
        return islice(items, self.limits.length)

    def spend(self, size: int) -> None:
        self._room -= size
        if self._room < 0:
            raise OutOfRoom

    @contextmanager
    def inside(self, container: object) -> Iterator[None]:
        """Marks the time during which the container's contents are encoded, so that a cycle is noticed."""
        if id(container) in self._enclosing or len(self._enclosing) >= self.limits.depth:
            raise NotData
        self._enclosing.append(id(container))
        try:
            yield
        finally:
            self._enclosing.pop()

    def _text(self, text: str) -> Any:
        try:
            self.spend(len(dumps(text).encode()))
        except UnicodeEncodeError:
            return self._whole("surrogates", b64encode(text.encode(errors="surrogatepass")).decode())
        return text

    def _whole(self, tag: str, text: str) -> list[Any]:
        """Tags a text that is never cut, because a part of it would mean something else."""
        self.spend(len(tag) + 4)
        return [tag, self._text(text)]

    def _tagged(self, tag: str, *parts: Any) -> list[Any]:
        self.spend(len(tag) + 4)
        return [tag, *map(self.encode, parts)]

    def _placeholder(self, value: Any) -> list[Any]:
        return self._tagged("placeholder", printed(value), printed(value, repr))

    def _collection(self, value: Any) -> list[Any]:
        with self.inside(value):
            if isinstance(value, dict):
                return self._tagged("dict", *chain.from_iterable(self.first(value.items())))
            if isinstance(value, tuple) and hasattr(value, "_fields"):
                return self._tagged("named tuple", *name_of(type(value)), *value)
            tag = next(tag for tag, kind in _COLLECTIONS.items() if isinstance(value, kind))
            return self._tagged(tag, *self.first(value))

    def _other(self, value: Any) -> list[Any]:
        if isinstance(value, datetime):
            zone = value.tzinfo.key if isinstance(value.tzinfo, ZoneInfo) else None
            return self._tagged("datetime", value.isoformat(), zone, value.fold)
        if isinstance(value, timedelta):
            return self._tagged("timedelta", value.days, value.seconds, value.microseconds)
        if isinstance(value, range):
            return self._tagged("range", value.start, value.stop, value.step)
        for tag, (kind, _) in _AS_TEXT.items():
            if isinstance(value, kind):
                with suppress(ValueError):
                    return self._whole(tag, str(value))
        raise NotData


class DataDecoder:
    """Turns what `DataEncoder` stored back into values."""

    def decode(self, stored: Any) -> Any:
        if not isinstance(stored, list):
            return stored
        tag, parts = stored[0], [self.decode(part) for part in stored[1:]]
        if tag in _COLLECTIONS:
            return _COLLECTIONS[tag](parts)
        return _AS_TEXT[tag][1](*parts) if tag in _AS_TEXT else _BUILDERS[tag](*parts)


def name_of(kind: type) -> list[str]:
    return [str(kind.__module__), kind.__qualname__]


def loaded_subclasses(base: type[T]) -> Iterator[type[T]]:
    """Yields a class and all of its subclasses, direct or not.

    Two classes can share a name, as when a function defines one each time it runs. The newer is then yielded later.
    """
    yield base
    for subclass in type.__subclasses__(base):
        yield from loaded_subclasses(subclass)


def printed(value: Any, convert: Callable[[Any], str] = str) -> str:
    """Returns the value's `str` or `repr`, or a note if that raises."""
    try:
        return str.__str__(convert(value))
    except Exception:
        return "(its message cannot be printed)"


def _newest_class(base: type[Any], module: str, name: str) -> Any:
    found = [kind for kind in loaded_subclasses(base) if kind.__qualname__ == name and kind.__module__ == module]
    return found[-1] if found else None


def _enum_member(module: str, name: str, member: str | None, value: Any) -> Any:
    kind = _newest_class(Enum, module, name)
    return kind.__members__.get(member, value) if kind else value


def _named_tuple(module: str, name: str, *items: Any) -> Any:
    kind = _newest_class(tuple, module, name)
    return tuple.__new__(kind, items) if len(getattr(kind, "_fields", ())) == len(items) > 0 else items


def _datetime(text: str, zone: str | None, fold: int) -> datetime:
    value = datetime.fromisoformat(text).replace(fold=fold)
    with suppress(KeyError):  # This machine may not know the zone. The offset then stands for it.
        return value.replace(tzinfo=ZoneInfo(zone)) if zone else value
    return value


def _placeholder(text: str, shown: str) -> Placeholder:
    placeholder = Placeholder(text)
    placeholder.shown = shown
    return placeholder


_BUILDERS: dict[str, Callable[..., Any]] = {
    "dict": lambda *parts: dict(zip(parts[::2], parts[1::2], strict=True)),
    "int": lambda digits: int(digits, 16),
    "bytes": b64decode,
    "bytearray": lambda text: bytearray(b64decode(text)),
    "surrogates": lambda text: b64decode(text).decode(errors="surrogatepass"),
    "datetime": _datetime,
    "timedelta": timedelta,
    "range": range,
    "enum": _enum_member,
    "named tuple": _named_tuple,
    "placeholder": _placeholder,
}
