import pytest

import statelayer
from statelayer.model.condition_syntax import parse_condition
from statelayer.model.fields import EVENT_ROOTS, WORKFLOW_ROOTS
from statelayer.settings import Settings

VALUE = {"n": 1, "t": True, "s": "held", "none": None, "list": [1.0, "a"], "验收": "是", "hs-code": "1", "a.b": 2}
SCOPE = {"event": {"value": VALUE}, "previous": {"value": {"n": 1.0, "s": "open"}}, "params": {"word": "held"}}


def holds(source):
    source = f"$event.value{source}" if isinstance(source, str) else source
    return parse_condition(source, EVENT_ROOTS).holds(SCOPE)


@pytest.mark.parametrize(
    "source",
    [
        *(".n eq 1.0", ".t eq True", ".none eq None", ".s eq held", ".s eq 'held'", ".s eq $params.word", ".t ne 1"),
        *(".n gte 1", ".s gt Zebra", ".s in [held, released]", ".n nin [true]", ".list contains 1", ".s contains el"),
        *(".s startsWith he", ".s endsWith ld", ".none exists", ".gone exists false", ".gone ne 1", ".gone nin [1]"),
        *(".s changed", ".none changed", ".验收 eq 是", '.hs-code eq "1"', "['a.b'] eq 2", ".list[-1] eq a"),
        [],
        {"any": ["$event.value.n eq 2", {"not": "$event.value.gone exists"}]},
        {"field": "$event.value.s", "op": "eq", "value_field": "$params.word"},
    ],
)
def test_what_holds(source):
    assert holds(source) is True


@pytest.mark.parametrize(
    "source",
    [
        *(".t eq 1", ".hs-code eq 1", ".gone eq null", ".gone eq $previous.value.gone", ".t gt 0", ".s gt 1"),
        *(".n contains 1", ".n startsWith 1", ".n changed", ".gone changed", ".gone in [null]", ".s[0] exists"),
        {"any": []},
    ],
)
def test_what_does_not_hold(source):
    assert holds(source) is False


@pytest.mark.parametrize(
    ("source", "named"),
    [
        ("$event.value.n == 1", "no op"),
        ("$event.value.n matches .*", "no op"),
        ("$event.accepted eq true", r"under \.value"),
        ("$reads.x exists", r"no \$reads here"),
        ("$event.value.n eq 1 and $event.value.t eq true", "cannot stand inside a value"),
        ("$event.value.list[*] eq 1", "FIELD OP VALUE"),
        ("__import__('os').system('true')", "FIELD OP VALUE"),
        ("$event.value.n in 1", "takes a list"),
        ({"feild": "$event.op"}, "field"),
    ],
)
def test_what_is_refused(source, named):
    with pytest.raises(statelayer.InvalidRequest, match=named):
        parse_condition(source, EVENT_ROOTS)


def test_a_conditions_size_and_depth_are_limited_by_name():
    deep = "$event exists"
    for _ in range(5000):
        deep = {"not": deep}
    for source, limit in ((deep, "DEPTH"), (["$event exists"] * 100_000, "TERMS")):
        with pytest.raises(statelayer.TooLarge, match=f"STATELAYER_MAX_CONDITION_{limit}"):
            parse_condition(source, WORKFLOW_ROOTS, Settings())


def test_in_object_form_a_value_is_never_a_field_and_a_value_field_is():
    same = {"field": "$event.value.s", "op": "eq"}
    assert holds({**same, "valueField": "$params.word"})
    assert not holds({**same, "value": "$params.word"})
