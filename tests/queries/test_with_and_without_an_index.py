"""Over awkward values, and while facts change under the build, an index gives the answers that plain Python does."""

import asyncio
import random
from contextlib import suppress
from fractions import Fraction

import pytest

from statelayer import NotFound, Write
from statelayer.engine import index_builder
from statelayer.model.condition_syntax import parse_condition
from statelayer.model.conditions import event_scope
from statelayer.model.fields import EVENT_ROOTS
from statelayer.model.values import json_equal
from statelayer.operations import queries
from statelayer.store import candidates, log
from tests.queries.awkward import ABSENT, VALUES, is_number, rank

PATTERN, A, B = "/tasks/*/escrow", "$event.value.a", "$event.value.b"
# Some of these sort one way as namespaces and another as paths.
PATHS = [f"/tasks/T{n // 3}{('', '-x', '.y')[n % 3]}/escrow" for n in range(90)]
OPS = ["eq", "eq", "eq", "gt", "gte", "lt", "lte", "ne", "in", "startsWith", "exists"]


class Chance(random.Random):
    def __init__(self, seed):
        super().__init__(seed)
        self.common = self.sample(VALUES, 4)

    def value(self):
        return self.choice(self.common if self.random() < 0.4 else VALUES)

    def fact(self):
        return {name: self.value() for name in "ab" if self.random() < 0.9} if self.random() < 0.95 else 7

    def comparison(self, field, op=None):
        op = op or self.choice(OPS)
        value = [self.value(), self.value()] if op == "in" else self.random() < 0.5 if op == "exists" else self.value()
        return {"field": field, "op": op, "value": value}

    def where(self):
        return self.choice(
            [
                None,
                self.comparison(A),
                [self.comparison(A), self.comparison(A)],
                [self.comparison(A, "eq"), self.comparison(B)],
                {"field": A, "op": "eq", "value": self.common[0]},
                {"any": [self.comparison(A), self.comparison(B)]},
                {"not": self.comparison(A)},
            ]
        )


async def change_facts(state, chance, count):
    for path in chance.choices(PATHS, k=count):
        with suppress(NotFound):
            act = chance.choice(["write", "write", "delete", "redact"])
            await getattr(state, act)(
                path, *[chance.fact()][: act == "write"], **{"reason": "asked"} if act == "redact" else {}
            )


async def in_pages(ask, limit, **options):
    found, cursor = [], None
    while True:
        page = await ask(PATTERN, limit=limit, cursor=cursor, **options)
        found += page
        if (cursor := page.next) is None:
            return found


def field_of(event, field):
    return event.value.get(field[-1], ABSENT) if isinstance(event.value, dict) else ABSENT


def assert_totals(groups, facts, group_by, summed):
    assert sum(group.count for group in groups) == len(facts)
    for group in groups:
        keys = [None if (key := field_of(it, group_by)) is ABSENT else key for it in facts]
        members = [field_of(it, summed) for it, key in zip(facts, keys, strict=True) if json_equal(key, group.group)]
        numbers = [*filter(is_number, members)]
        exact = sum(map(Fraction, numbers), Fraction())
        assert group.sum == (round(exact) if exact.denominator == 1 or abs(exact) >= 2**53 else float(exact))
        assert (group.count, group.skipped) == (len(members), len(members) - len(numbers))
        assert (group.min, group.max) == (min(numbers, default=None), max(numbers, default=None))


async def ask_and_check(state, seed):
    """Returns the aggregates, and how many queries an index served."""
    chance, everything, aggregates, served = Chance(seed), await state.facts(PATTERN), [], 0
    for _ in range(25):
        where, field, limit = chance.where(), chance.choice([A, B]), chance.choice([3, 11, 100])
        condition = where and parse_condition(where, EVENT_ROOTS)
        facts = [it for it in everything if not condition or condition.holds(event_scope(it, None, {}))]
        assert await in_pages(state.facts, limit, where=where) == facts, where
        order = chance.choice(["asc", "desc"])
        expected = sorted(facts, key=lambda it: (rank(field_of(it, field)), it.path), reverse=order == "desc")
        assert await in_pages(state.facts, limit, where=where, order_by=field, order=order) == expected, (where, field)
        assert await state.facts(PATTERN, where=where, order_by=field, order=order) == expected
        summed = A if field == B else B
        groups = await in_pages(state.aggregate, limit, where=where, group_by=field, sum=summed)
        assert_totals(groups, facts, field, summed)
        aggregates.append(repr(groups))
        served += (await state.query_plan(PATTERN, where=where, order_by=field)).index is not None
    return aggregates, served


@pytest.mark.parametrize(("seed", "window", "few"), [(1, 2000, 10_000), (2, 16, 5), (3, 25, 10_000)])
async def test_an_index_changes_no_answer(state, monkeypatch, seed, window, few):
    monkeypatch.setattr(index_builder, "_FACTS_PER_STEP", 5)
    monkeypatch.setattr(log, "WINDOW", window)
    monkeypatch.setattr(candidates, "FEW", few)
    monkeypatch.setattr(candidates, "_WALKED_PER_CANDIDATE", 4)
    monkeypatch.setattr(queries, "CANDIDATES_PER_PAGE", window)
    chance = Chance(seed)
    await state.write_many([Write(path, chance.fact()) for path in PATHS] + [Write("/tasks/T1/other", {"a": 1})])
    indexes = {"ab": {"pattern": PATTERN, "fields": [A, B]}, "b": {"pattern": "/tasks/**", "fields": [B]}}
    await asyncio.gather(
        state.apply({"indexes": indexes}), *(change_facts(state, Chance(seed + n), 20) for n in (7, 8))
    )
    await state.engine.index_builder.build(60)
    await change_facts(state, chance, 10)
    indexed, served = await ask_and_check(state, seed)
    for id in indexes:
        await state.undefine("indexes", id)
    assert (await ask_and_check(state, seed), served) == ((indexed, 0), 25)
