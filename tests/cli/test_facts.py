"""Writing and reading from the command line."""

import json
from pathlib import Path

import pytest

import statelayer
from statelayer import Write


def test_a_fact_is_written_merged_read_and_deleted(either_cli):
    cli = either_cli
    first = cli.json("write", "/tasks/T/escrow", '{"cents": 5}', "--expected-version", 0, "--actor", "platform:pay")
    assert "version 2" in cli("merge", "tasks/T/escrow", "-", stdin='{"status": "held"}').stdout
    assert json.loads(cli("read", "/tasks/T/escrow").stdout) == {"cents": 5, "status": "held"}
    assert cli.json("write", "/tasks/T/escrow", "1", "--if-absent")["version"] == 2
    assert "deleted" in cli("delete", "/tasks/T/escrow", "--caused-by", first["id"]).stdout

    for option in (("--version", 1), ("--as-of-seq", 1), ("--as-of", first["at"])):
        assert cli.json("read", "/tasks/T/escrow", *option) == first
    assert cli.json("events", "--id", first["id"]) == first
    assert [event["op"] for event in cli.json("history", "/tasks/T/escrow")["items"]] == ["set", "merge", "delete"]
    assert "platform:pay" in cli("history", "/tasks/T/escrow").stdout.splitlines()[1]


def test_each_way_of_failing_has_its_exit_status(either_cli):
    cli = either_cli
    cli("write", "/tasks/T/a", "1")
    failures = [
        (1, "only statelayer writes", ["write", "/tasks/T/$runs", "1"]),
        (1, "missing.json: No such file", ["write", "/tasks/T/a", "@missing.json"]),
        (2, "Quote it for the shell", ["write", "/tasks/T/a", "{a: 1}"]),
        (2, "NaN", ["write", "/tasks/T/a", "NaN"]),
        (2, "'..'", ["write", "/tasks/T/b/../a", "2"]),
        (2, "--expected-version", ["write", "/tasks/T/a", "2", "--expected-verison", "0"]),
        (2, "Did you mean history", ["histroy"]),
        (2, "not a time", ["read", "/tasks/T/a", "--as-of", "yesterday"]),
        (2, "only one of", ["read", "/tasks/T/a", "--version", "1", "--wait", "1"]),
        (3, "version 1", ["write", "/tasks/T/a", "2", "--expected-version", "0"]),
        (3, "/tasks/T/b", ["write", "/tasks/T/a", "2", "--guard", '{"path": "/tasks/T/b", "exists": true}']),
        (4, "no fact at /tasks/T/b", ["read", "/tasks/T/b"]),
        (4, "--wait", ["read", "/tasks/T/a", "--wait", "0", "--after-version", "1"]),
        (4, "/tasks/T/b", ["delete", "/tasks/T/b"]),
        (4, "/tasks/T/b", ["history", "/tasks/T/b"]),
    ]
    for status, message, arguments in failures:
        result = cli(*arguments, status=status)
        assert (result.stdout, message in result.stderr) == ("", True), result.stderr
    assert cli.json("read", "/tasks/T/a")["version"] == 1


def test_with_json_an_error_is_the_problem_on_standard_error(cli):
    problem = json.loads(cli("write", "/tasks/T/a", "1", "--expected-version", 7, "--json", status=3).stderr)
    assert (problem["code"], problem["actualVersion"]) == ("version_conflict", 0)


def test_a_negative_number_is_a_value_and_an_option_s_value_stays_as_typed(cli):
    event = cli.json("write", "/tasks/T/a", "-1.5e3", "--actor", "-7")
    assert (event["value"], event["actor"]) == (-1500.0, "-7")


@pytest.mark.parametrize(
    "command",
    ["read /a/b", "ls", "history /a/b", "diff /a/b", "watch /a/b", "trace T", "verify", "runs", "keys", "export out"],
)
def test_reading_a_mistyped_file_says_so_and_creates_nothing(cli, command):
    before = set(Path().iterdir())
    assert "typo.db" in cli(*command.split(), "--url", "sqlite:///typo.db", status=1).stderr
    assert set(Path().iterdir()) == before


def test_the_url_may_stand_anywhere_and_defaults_to_a_file_here(cli):
    cli.env["STATELAYER_URL"] = None
    cli("write", "/tasks/T/a", "1")
    cli.env["STATELAYER_URL"] = "sqlite:///elsewhere.db"
    assert cli("--url", "sqlite:///statelayer.db", "read", "/tasks/T/a").stdout == "1\n"
    assert cli.json("runs", "--url", "sqlite:///statelayer.db", "list") == {"items": [], "next": None, "archived": 0}


def test_lists_are_whole_filtered_or_limited(either_cli, sqlite_url):
    cli = either_cli
    with statelayer.connect_sync(sqlite_url) as state:
        for task in "TU":
            state.write_many([Write(f"/tasks/{task}/n/{number:03}", number) for number in range(600)])

    def values(*arguments):
        return [event["value"] for event in cli.json(*arguments)["items"]]

    assert len(values("ls")) == len(cli("ls").stdout.splitlines()) - 1 == 1200
    assert values("ls", "/tasks/U", "--where", "$event.value gt 1", "--where", "$event.value lt 4") == [2, 3]
    assert values("ls", "/tasks/*/n/007") == [7, 7]
    assert values("ls", "--limit", 2, "--cursor", cli.json("ls", "--limit", 3)["next"]) == [3, 4]
    assert values("events", "/tasks/T", "--after-seq", 598) == [598, 599]
    assert [head["seq"] for head in cli.json("namespaces", "/tasks/*")["items"]] == [600, 600]
    lines = cli("watch", "/tasks/T", "--after-seq", 5, "--limit", 2, "--json").stdout.splitlines()
    assert [json.loads(line)["seq"] for line in lines] == [6, 7]


def test_diff_compares_two_versions_or_two_times(cli):
    first = cli.json("write", "/tasks/T/d", '{"files": ["a", "b"], "ok": 1, "a.b": null}')
    second = cli.json("write", "/tasks/T/d", '{"files": ["a"], "ok": true, "a.b": null, "by me": 0}', "--actor", "x:1")
    expected = [
        {"field": "value.files[1]", "from": "b"},
        {"field": "value.ok", "from": 1, "to": True},
        {"field": 'value["by me"]', "to": 0},
    ]
    for moments in ([], [1, 2], [first["at"], second["at"]], ["--from", "v1"]):
        assert cli.json("diff", "/tasks/T/d", *moments) == {"from": first, "to": second, "changes": expected}
    assert cli("diff", "/tasks/T/d").stdout.splitlines()[1:3] == [
        f"+++ /tasks/T/d v2, set by x:1 at {second['at']}",
        '- value.files[1]: "b"',
    ]
    cli("delete", "/tasks/T/d")
    assert cli.json("diff", "/tasks/T/d")["changes"] == [{"field": "value", "from": second["value"]}]
    cli("diff", "/tasks/T/d", 1, 9, status=4)


def test_text_from_facts_cannot_move_the_cursor_or_be_read_as_markup(cli):
    text = "\x1b[2J\x9b1A\r\n\x7f\u202e\u2028[bold]x[/bold]"
    path = "/tasks/T/\u202ea[red]"
    cli("write", path, json.dumps({text: text}), "--actor", "a\u202eb")
    commands = [["read", path], ["ls"], ["history", path], ["diff", path], ["trace", "T"], ["events", "--json"]]
    shown = [cli(*command).stdout for command in commands] + [cli("events", "--id", text, status=4).stderr]

    for output in shown:
        assert output.replace("\n", "").isprintable(), output
        assert "[bold]x" in output
    assert json.loads(shown[0]) == {text: text}
