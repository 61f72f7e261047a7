import enum
import errno
import json
import math
import sqlite3
import subprocess
import sys
import threading
from abc import ABC
from collections import deque
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction
from http import HTTPStatus
from ipaddress import ip_address, ip_network
from pathlib import Path, PureWindowsPath
from typing import NamedTuple
from urllib.error import HTTPError
from uuid import UUID
from zoneinfo import ZoneInfo

import httpx
import pytest
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator
from pydantic_core import PydanticCustomError

import statelayer
from statelayer.model.values import dumps, loads
from statelayer.runtime.stored_exceptions import MAX_BYTES, deserialize_exception, serialize_exception
from tests.rig.working import only_run, working


def replayed(error):
    stored = dumps(serialize_exception(error)).encode()
    assert len(stored) <= MAX_BYTES
    return deserialize_exception(loads(stored.decode()))


def raised(function, *args):
    with pytest.raises(Exception) as caught:
        function(*args)
    return caught.value


class Colour(enum.Enum):
    RED = "red"


class Point(NamedTuple):
    x: int
    y: int


class Declined(Exception):
    def __init__(self, card, *, cents):
        super().__init__(f"{card} was declined")
        self.card, self.cents = card, cents


class Slotted(Exception):
    __slots__ = ("__secret", "empty", "nothing", "size")

    def __init__(self, size):
        self.size, self.nothing, self.__secret = size, None, "s"

    def __str__(self):
        return f"{self.size} {self.nothing} {self.__secret}"


@dataclass(frozen=True)
class Frozen(Exception):
    sku: str
    left: int


@dataclass(slots=True)
class Short(Exception):
    sku: str


class Both(ValueError, OSError):
    pass


class Batch(ExceptionGroup):
    def __new__(cls, errors, batch):
        group = super().__new__(cls, f"batch {batch}", errors)
        group.batch = batch
        return group


@pytest.mark.parametrize(
    ("error", "names"),
    [
        (KeyError("coffee"), ""),
        (KeyError(("a", 1)), ""),
        (ValueError(), ""),
        (ValueError("x" * 5000), ""),
        (ValueError("lone \ud800 and \0"), ""),
        (
            subprocess.CalledProcessError(3, ("convert", Path("a")), b"\xff", "no"),
            "returncode cmd output stdout stderr",
        ),
        (subprocess.TimeoutExpired(["sleep"], 1.5), "cmd timeout output"),
        (raised(Path("/no/such/\udcff").read_text), "errno strerror filename filename2"),
        (OSError(errno.EXDEV, "elsewhere", "a", None, "b"), "errno filename filename2"),
        (OSError("plain"), "errno strerror filename"),
        (BlockingIOError(errno.EAGAIN, "later", 7), "characters_written"),
        (raised(b"a\xff".decode), "encoding object start end reason"),
        (raised("é".encode, "ascii"), "encoding object start end reason"),
        (raised(json.loads, '{\n"a": }'), "msg doc pos lineno colno"),
        (raised(compile, "a b", "f.py", "exec"), "msg filename lineno offset text"),
        (ModuleNotFoundError("gone", name="gone", path="/p"), "msg name path"),
        (StopIteration(5), "value"),
        (sqlite3.OperationalError("locked"), ""),
        (Declined("visa", cents=900), "card cents"),
        (Slotted(3), "size nothing"),
        (Frozen("tea", 2), "sku left"),
        (Short("tea"), "sku"),
        (Both("both"), ""),
        (PydanticCustomError("odd", "{n} is odd", {"n": 1}), "type context"),
        (statelayer.VersionConflict("late", path="/a/b", expectedVersion=1, actualVersion=2), "fields actual_version"),
        (statelayer.BusinessError("no_stock", "None is left."), "code message detail fields status"),
    ],
    ids=lambda it: type(it).__name__,
)
def test_an_exception_comes_back_with_its_class_args_text_and_attributes(error, names):
    again = replayed(error)
    assert (type(again), again.args, str(again), repr(again)) == (type(error), error.args, str(error), repr(error))
    assert vars(again) == vars(error)
    assert [getattr(again, name) for name in names.split()] == [getattr(error, name) for name in names.split()]


@pytest.mark.parametrize(
    "value",
    [
        *(None, True, 1.0, -0.0, math.nan, -math.inf, -(10**30), 2j, Decimal("9.50"), Fraction(1, 3), range(1, 9, 2)),
        *(b"\0\xff", bytearray(b"a"), (1, [2, (3,)]), {1}, frozenset({(1, 2)}), deque([1]), ["tuple", 1]),
        *({1: "a", (2, 3): {"classes": []}, "\udc00": None}, Point(1, 2), Colour.RED, HTTPStatus.NOT_FOUND),
        *(date(2026, 1, 2), time(3, 4, 5, 6), timedelta(days=-1, microseconds=1), datetime(2026, 1, 2, tzinfo=UTC)),
        datetime(2026, 10, 25, 2, 30, fold=1, tzinfo=ZoneInfo("Europe/Berlin")),
        *(UUID(int=7), Path("a/b"), PureWindowsPath("C:/a"), ip_address("::1"), ip_network("10.0.0.0/8")),
        KeyError("inner"),
    ],
    ids=ascii,
)
def test_data_keeps_its_type_in_args_and_in_attributes(value):
    error = ValueError(value)
    error.value = value
    again = replayed(error)
    assert [(type(it), repr(it)) for it in (*again.args, again.value)] == [(type(value), repr(value))] * 2


def test_an_integer_too_long_to_print_comes_back():
    assert replayed(ValueError(10**5000)).args == (10**5000,)


def test_a_group_keeps_its_members_and_an_exception_its_notes_and_cause():
    declined = Declined("visa", cents=1)
    declined.add_note("second try")
    declined.__cause__ = KeyError("card")
    group = ExceptionGroup("outer", [declined, Batch([OSError(errno.ENOENT, "gone")], 7)])
    again = replayed(group)
    assert (repr(again), str(again), again.args[1]) == (repr(group), str(group), list(again.exceptions))
    first, batch = again.exceptions
    assert (first.cents, first.__notes__, first.__cause__.args) == (1, ["second try"], ("card",))
    assert (type(batch), batch.batch, batch.exceptions[0].errno) == (Batch, 7, errno.ENOENT)


class Order(BaseModel):
    cents: int = Field(gt=0)
    skus: list[str]
    note: str = ""
    size: int = 0

    @field_validator("note")
    @classmethod
    def _is_refused(cls, note):
        raise ValueError("no notes")

    @field_validator("size")
    @classmethod
    def _is_odd(cls, size):
        raise PydanticCustomError("odd", "{size} is odd", {"size": size})


class Login(BaseModel):
    model_config = ConfigDict(hide_input_in_errors=True)
    pin: int


@pytest.mark.parametrize(
    "error",
    [
        raised(Order.model_validate, {"cents": 0, "skus": ["a", 1], "note": "x", "size": 1}),
        raised(Order.model_validate, {}),
        raised(Order.model_validate_json, '{"cents": "many", "skus": 1}'),
        raised(Order.model_validate_json, "{"),
        raised(Order.model_validate, threading.Lock()),
        raised(Login.model_validate, {"pin": "secret"}),
    ],
    ids=range(6),
)
def test_a_validation_error_keeps_its_list_of_errors(error):
    again = replayed(error)
    assert isinstance(again, ValidationError)
    assert (again.title, repr(again.errors()), str(again)) == (error.title, repr(error.errors()), str(error))


def test_an_arg_that_is_not_data_prints_as_it_did_and_such_an_attribute_is_left_out():
    lock, cycle = threading.Lock(), []
    cycle.append(cycle)
    for error in (KeyError(lock), ValueError(lock), ValueError(1, lock, cycle)):
        error.lock, error.cycle, error.itself, error.kept = lock, cycle, error, 1
        again = replayed(error)
        assert (type(again), str(again), len(again.args)) == (type(error), str(error), len(error.args))
        assert vars(again) == {"kept": 1}


def test_the_text_is_the_same_even_if_it_was_made_from_what_is_not_data():
    registered = []

    class Refused(Exception, ABC):
        def __init_subclass__(cls):
            registered.append(cls)

        def __str__(self):
            return f"refused with {self.response.status_code}"

    error = Refused()
    error.response, error.tries = httpx.Response(429), 3
    for again in (replayed(error), replayed(replayed(error))):
        assert isinstance(again, Refused) and not registered
        assert (type(again).__name__, str(again), again.tries) == ("Refused", "refused with 429", 3)


def test_an_http_error_of_the_standard_library_keeps_its_status():
    again = replayed(HTTPError("https://example.test", 503, "Busy", {}, None))
    assert (type(again), again.code, again.reason, str(again)) == (HTTPError, 503, "Busy", "HTTP Error 503: Busy")


def doubled(times):
    value = []
    for _ in range(times):
        value = [value, value]
    return value


def nested(times):
    value = []
    for _ in range(times):
        value = [value]
    return value


@pytest.mark.parametrize(
    "make",
    [
        lambda: b"\xff" * 5_000_000,
        lambda: "\0" * 5_000_000,
        lambda: list(range(1_000_000)),
        lambda: {str(n): "x" * 9000 for n in range(2000)},
        lambda: doubled(60),
        lambda: nested(5000),
    ],
)
def test_a_huge_attribute_is_cut_or_left_out_and_the_small_ones_stay(make):
    again = replayed(subprocess.CalledProcessError(3, ["convert"], output=make(), stderr=b"why"))
    assert (again.returncode, again.cmd, again.stderr) == (3, ["convert"], b"why")


def test_a_huge_message_keeps_its_class_and_its_beginning():
    again = replayed(ValueError("ab" * 5_000_000))
    assert type(again) is ValueError and len(str(again)) > 100_000 and str(again).startswith("abab")


def test_an_exception_that_cannot_be_printed_or_inspected_is_still_stored():
    class Unprintable(Exception):
        def __str__(self):
            raise RuntimeError

        @property
        def code(self):
            raise RuntimeError

    again = replayed(Unprintable(1))
    assert (type(again), again.args) == (Unprintable, (1,))


def test_rebuilding_imports_nothing_and_calls_no_constructor():
    calls = []

    class Counted(LookupError):
        def __new__(cls, *args):
            calls.append("new")
            return super().__new__(cls, *args)

        def __init__(self, *args):
            calls.append("init")

    stored = serialize_exception(Counted(1))
    stored["classes"].insert(0, ["this", "Zen"])
    again = deserialize_exception(stored)
    assert (type(again), again.args, calls, "this" in sys.modules) == (Counted, (1,), ["new", "init"], False)


def test_a_class_that_is_no_longer_loaded_gives_way_to_its_base():
    stored = serialize_exception(Declined("visa", cents=900))
    stored["classes"][0] = ["gone", "Declined"]
    again = deserialize_exception(stored)
    assert (type(again), str(again), again.cents) == (Exception, "visa was declined", 900)


@pytest.mark.parametrize("more", [{}, {"args": [["from a later release"]], "slots": [], "attributes": []}])
def test_a_record_of_the_release_replays_as_it_did(more):
    classes = [["builtins", "KeyError"], ["builtins", "LookupError"], ["builtins", "Exception"]]
    again = deserialize_exception({"classes": classes, "message": "'tea'", "code": "c", **more})
    assert (type(again), again.args) == (KeyError, ("'tea'",))
    assert vars(again) == {"detail": "'tea'", "message": "'tea'", "fields": {}, "code": "c"}


async def test_a_handler_sees_the_same_exception_before_and_after_it_is_parked(state, app, on_go):
    seen = []

    def convert():
        raise subprocess.CalledProcessError(3, ("convert", "\udcff\0"), output=b"\0\xff")

    @on_go()
    async def handler(run):
        try:
            await run.step("convert", convert)
        except subprocess.CalledProcessError as error:
            seen.append((error.returncode, error.cmd, error.output, str(error)))
        await run.ask("Go on?")

    async with working(state, app):
        await state.write("/tasks/T/go", 1)
    async with working(state, app):
        await state.resume((await only_run(state)).id, "yes")
    assert (await only_run(state)).status == "completed"
    assert len(seen) == 2 and seen[0] == seen[1]
