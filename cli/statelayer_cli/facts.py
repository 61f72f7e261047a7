"""The commands that query many facts at once: `ls` and `aggregate`."""

from functools import partial
from typing import Any

import click

from statelayer.model.events import Event
from statelayer.model.patterns import parse_pattern
from statelayer.model.replies import Aggregate, QueryPlan
from statelayer.model.values import parse_json
from statelayer.state import State
from statelayer_cli.lists import Columns, paging_options, show_list
from statelayer_cli.options import Parsed, with_state
from statelayer_cli.output import as_json, print_reply
from statelayer_cli.queries import FACT_COLUMNS, WRITE_COLUMNS, as_of_options

_FACT_COLUMNS: Columns[Event] = {**FACT_COLUMNS, **WRITE_COLUMNS}
# A group is shown as JSON and in full, so that no two look alike.
_GROUP_COLUMNS: Columns[Aggregate] = {"GROUP": lambda total: as_json(total.group)}
_SUM_COLUMNS: Columns[Aggregate] = {
    "SUM": lambda total: total.sum,
    "MIN": lambda total: total.min,
    "MAX": lambda total: total.max,
    "SKIPPED": lambda total: total.skipped,
}


def _parse_pattern_or_folder(text: str) -> str:
    has_wildcards = "*" in text or "{" in text
    return parse_pattern(text if has_wildcards else text.removesuffix("/") + "/**").text


_pattern = click.argument("pattern", type=Parsed("pattern", _parse_pattern_or_folder), default="/**")
_where = click.option("--where", multiple=True, metavar="CONDITION", help="Such as '$event.value.status eq held'.")
_explain = click.option("--explain", is_flag=True, help="Say which index would serve the query, and do not run it.")


@click.command()
@_pattern
@_where
@click.option("--order-by", metavar="FIELD", help="Sort by a field, such as '$event.value.dueAt'. [by path]")
@click.option("--order", type=click.Choice(["asc", "desc"]), default="asc", help="With --order-by. [asc]")
@_explain
@as_of_options
@paging_options
@with_state("existing")
async def ls(
    state: State, pattern: str, where: tuple[str, ...], explain: bool, limit: int | None, cursor: str | None, **how: Any
) -> None:
    """List current facts.

    PATTERN may have wildcards, as in '/tasks/*/escrow'. One that has none lists that path and all beneath it.
    """
    if not explain:
        await show_list(partial(state.facts, pattern, where=_conditions(where), **how), _FACT_COLUMNS, limit, cursor)
    elif how["as_of"] is None and how["as_of_seq"] is None:
        _show_plan(await state.query_plan(pattern, where=_conditions(where), order_by=how["order_by"]))
    else:
        raise click.UsageError("--explain is for current facts. No index serves --as-of or --as-of-seq.")


@click.command()
@_pattern
@_where
@click.option("--group-by", metavar="FIELD", help="One row for each value of a field, such as '$event.value.status'.")
@click.option("--sum", metavar="FIELD", help="Add up a field, such as '$event.value.cents'.")
@_explain
@paging_options
@with_state("existing")
async def aggregate(
    state: State, pattern: str, where: tuple[str, ...], explain: bool, limit: int | None, cursor: str | None, **by: Any
) -> None:
    """Count current facts and add up a field, in all or by group.

    PATTERN is as for ls. Integers add up exactly. SKIPPED counts the facts whose field is not a number.
    """
    if explain:
        return _show_plan(await state.query_plan(pattern, where=_conditions(where), **by, aggregate=True))
    columns: Columns[Aggregate] = {
        **(_GROUP_COLUMNS if by["group_by"] else {}),
        "COUNT": lambda total: total.count,
        **(_SUM_COLUMNS if by["sum"] else {}),
    }
    return await show_list(partial(state.aggregate, pattern, where=_conditions(where), **by), columns, limit, cursor)


def _conditions(where: tuple[str, ...]) -> list[Any] | None:
    return [parse_json(text, "--where") if text.lstrip()[:1] in ("{", "[") else text for text in where] or None


def _show_plan(plan: QueryPlan) -> None:
    print_reply(plan, plan.detail)
