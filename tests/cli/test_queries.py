"""Sorting, aggregates and indexes."""

import json

import pytest

import statelayer
from statelayer import Write

ESCROWS, CENTS, STATUS = "/tasks/*/escrow", "$event.value.cents", "$event.value.status"
HELD, HUGE = f"{STATUS} eq held", 10**999 + 1
INDEX = f"indexes:\n  by-status: {{pattern: '{ESCROWS}', fields: [{STATUS}, {CENTS}]}}"


@pytest.fixture(autouse=True)
def escrows(sqlite_url):
    values = {"A": ("held", HUGE), "B": ("held", 2), "C": ("\x1b[2J", 5), "D": ("held", "much")}
    with statelayer.connect_sync(sqlite_url) as state:
        state.write_many([Write(f"/tasks/{k}/escrow", {"status": it[0], "cents": it[1]}) for k, it in values.items()])


def tasks(reply):
    return "".join(fact["path"].split("/")[2] for fact in reply["items"])


def test_ls_sorts_by_a_field_and_goes_on_from_a_cursor(either_cli):
    assert tasks(either_cli.json("ls", ESCROWS, "--order-by", CENTS)) == "BCAD"
    descending = ["ls", "/tasks", "--where", HELD, "--order-by", CENTS, "--order", "desc"]
    first = either_cli.json(*descending, "--limit", 2)
    assert (tasks(first), tasks(either_cli.json(*descending, "--cursor", first["next"]))) == ("DA", "B")
    assert "$event.path" in either_cli("ls", "--order", "desc", status=1).stderr


def test_aggregate_prints_integers_exactly_and_groups_as_text(either_cli):
    totals = ["aggregate", ESCROWS, "--group-by", STATUS, "--sum", CENTS]
    assert [line.split() for line in either_cli(*totals).stdout.splitlines()] == [
        ["GROUP", "COUNT", "SUM", "MIN", "MAX", "SKIPPED"],
        [r'"\u001b[2J"', "1", "5", "5", "5", "0"],
        ['"held"', "3", str(HUGE + 2), "2", str(HUGE), "1"],
    ]
    held = {"group": "held", "count": 3, "sum": HUGE + 2, "min": 2, "max": HUGE, "skipped": 1}
    assert either_cli.json(*totals, "--where", HELD) == {"items": [held], "next": None, "archived": 0}
    assert either_cli("aggregate", "/tasks/A").stdout.split() == ["COUNT", "1"]
    assert either_cli("aggregate", "/nothing").stdout.split() == ["COUNT", "0"]


@pytest.mark.parametrize(
    "query",
    [["ls", "--where", HELD, "--order-by", CENTS], ["aggregate", "--group-by", STATUS, "--sum", CENTS], ["aggregate"]],
)
def test_explain_suggests_an_index_and_then_names_it(either_cli, query):
    query = [*query, ESCROWS]
    plan, answer = either_cli.json(*query, "--explain"), either_cli.json(*query)
    assert plan["index"] is None
    either_cli("apply", "-", stdin=json.dumps({"indexes": {"suggested": plan["suggested"]}}))
    assert either_cli.json(*query) == answer
    assert either_cli(*query, "--explain").stdout.startswith("The index suggested finds the facts by ")


def test_explain_is_refused_for_the_past(cli):
    assert "current facts" in cli("ls", "/tasks/A", "--explain", "--as-of-seq", 1, status=2).stderr


def test_too_many_facts_to_sort_gives_the_index_to_define(cli):
    cli.env["STATELAYER_MAX_SCAN_FACTS"] = "2"
    assert f'"fields":["{CENTS}"]' in cli("ls", ESCROWS, "--order-by", CENTS, status=1).stderr


def test_an_index_is_applied_listed_compared_and_removed_as_any_definition_is(either_cli):
    assert either_cli("apply", "-", "--dry-run", stdin=INDEX).stdout.startswith("indexes/by-status would be created")
    either_cli("apply", "-", stdin=INDEX)
    for kind in ([], ["list", "indexes"]):
        assert f"{ESCROWS} by {STATUS}, {CENTS}" in either_cli("definitions", *kind).stdout
    assert "updated (version 2)" in either_cli("apply", "-", stdin=INDEX.replace("cents", "dueAt")).stdout
    assert "dueAt" in either_cli("diff", "/$system/indexes/by-status").stdout
    assert either_cli.json("definitions", "show", "indexes", "by-status")["version"] == 2
    assert "line 2" in either_cli("apply", "-", stdin=INDEX.replace(CENTS, STATUS), status=1).stderr
    either_cli("definitions", "remove", "indexes", "by-status")
    assert either_cli.json("definitions")["indexes"] == []
