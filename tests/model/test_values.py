"""A value's text is hashed, and an import spells it again, so it must not depend on which encoder took it."""

import enum
import json
import uuid
from collections import OrderedDict
from dataclasses import make_dataclass
from datetime import date

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from statelayer import InvalidValue, StateLayerError
from statelayer.model.values import canonical_json, encode_value
from statelayer.settings import Settings

TEXT = st.text(st.characters(exclude_categories=["Cs"]))
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | TEXT,
    lambda inner: st.lists(inner) | st.tuples(inner) | st.dictionaries(TEXT, inner),
    max_leaves=8,
)
REORDERED = OrderedDict(a=1, b=2)
REORDERED.move_to_end("a")


def nested(depth):
    return json.loads("[" * depth + "]" * depth)


@settings(max_examples=300)
@given(VALUES)
@example("".join(map(chr, [*range(0xD800), *range(0xE000, 0x11000)])))
@example([1e-5])
@example([1e-7, 1e16, -0.0, 5e-324])
@example([2**63, -(2**63)])
@example([2**64, -(2**63) - 1])
@example(REORDERED)
@example({enum.StrEnum("Kind", "a").a: enum.IntEnum("Level", "low").low})
@example(nested(256))
def test_a_value_is_spelled_as_the_standard_library_spells_it(value):
    assert encode_value(value) == json.dumps(value, ensure_ascii=False, separators=(",", ":"))


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (float("nan"), "NaN"),
        (float("-inf"), "infinity"),
        (uuid.UUID(int=1), "UUID"),
        (date(2026, 1, 2), "date"),
        (enum.Enum("Colour", "red").red, "Colour"),
        (make_dataclass("Order", []), "class Order"),
        ({1: 2}, "key of type int"),
        ({"\ud800": 1}, "surrogate"),
        (10**1000, "digits"),
    ],
    ids=lambda it: it if isinstance(it, str) else "",
)
def test_what_would_not_come_back_is_refused_by_name(value, cause):
    with pytest.raises(InvalidValue, match=cause):
        encode_value({"inside": [value]})


@pytest.mark.parametrize(
    ("fits", "passes"), [(nested(3), nested(4)), ("é" * 4, "é" * 4 + "e"), (("é" * 3,), ("é" * 4,))]
)
def test_the_limits_are_exact(fits, passes):
    limits = Settings().model_copy(update={"max_value_depth": 3, "max_value_bytes": 10})
    assert json.dumps(json.loads(encode_value(fits, limits))) == json.dumps(fits)
    with pytest.raises(StateLayerError, match="STATELAYER_MAX_VALUE"):
        encode_value(passes, limits)


@settings(max_examples=300)
@given(VALUES)
@example({"b": "\x7f", "a": ["é", "\x1f", 1e22, 2**70, -0.0]})
@example({"b": 1, "B": 1.5, "a": {"z": None, "": True}})
@example({"b": 2**70, "a": 1})
@example({"b": 10**400, "a": 1})
@example({"b": 1e-7, "a": 1e16})
@example({"b": nested(255), "a": 1})
def test_canonical_json_is_spelt_as_in_the_fingerprints_that_are_stored(value):
    data = encode_value(value).encode()
    assert canonical_json(data) == json.dumps(value, sort_keys=True, separators=(",", ":")).encode()
