"""Awkward JSON values, and their order as the manual states it, written without the product's keys."""

LONG = "p" * 120
VALUES = [
    *(None, False, True, 0, -0.0, 1, 1.0, -1, 1.5, -1.5, 0.1, 2, 3, 16, 17, -16, -17, 5e-324, 1e308, -1e308),
    *(2**53, 2**53 + 1, float(2**53), 1e23, 10**23, 10**999, 10**999 + 1, -(10**999), -(10**999) - 1),
    *("", "1", "a", "A", "a\0", "a\0b", "a\x01", "a b", "ab", "é", "\uffff", "\U0001f600", "%", "'"),
    *(LONG, LONG + "a", LONG + "b", LONG + "\0", LONG[:95], LONG[:94], LONG[:94] + "\0"),
    *([], [1], [1.0], [True], {}, {"a": 1, "b": 2}, {"b": 2, "a": 1.0}),
]
ABSENT = object()


def is_number(value):
    return type(value) in (int, float)


def rank(value):
    for place, constant in enumerate((ABSENT, None, False, True)):
        if value is constant:
            return place, 0
    return (4, value) if is_number(value) else (5, value) if isinstance(value, str) else (6, 0)
