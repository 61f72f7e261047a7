"""Files as people save them."""

import json
from pathlib import Path

import pytest

from statelayer.errors import StateLayerError, TooLarge
from statelayer_cli.files.documents import read_document

RULES = """\
# Files each month's request.
workflows:
  file:
    nodes:
      - id: copy
        state_writes:
          - {path: '/tasks/{task}/filings/{period}', value: $event.value}

subscriptions:
  2026:
    description: Déclaration
    pattern: /tasks/{task}/requests/{period}
    action:
      type: execute_workflow
      workflow_id: file
"""
SAVINGS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": lambda text: text.encode("utf-16-be"),
    "markdown fence": lambda text: f"```yaml\n{text}\n```\n".encode(),
    "blank lines": lambda text: ("\n" + text.replace("\n", "\n\n")).encode(),
}


def read(name, content):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_document(name, default="yaml").value


@pytest.mark.parametrize("saved", SAVINGS.values(), ids=SAVINGS)
def test_however_a_file_is_saved_it_reads_the_same(saved):
    rules = read("rules.yaml", RULES)
    as_json = json.dumps(rules, indent="\t", ensure_ascii=False)
    assert (
        read("rules.yaml", saved(RULES)) == read("rules.json", saved(as_json)) == read("rules", saved(as_json)) == rules
    )
    assert rules["subscriptions"]["2026"]["description"] == "Déclaration"


def test_json_may_have_comments_and_a_last_comma_and_its_strings_are_left_alone():
    text = '// note\n{"url": "http://a/#b /* c */ ,]", /* x\ny */ "list": [1, 2,], # end\n}'
    assert read("value.json", text) == {"url": "http://a/#b /* c */ ,]", "list": [1, 2]}


def test_yaml_turns_no_word_into_something_else():
    words = ["on", "no", "Y", "2026-01-02", "012", "0o12", "0x1F", "1_000", "12:30", "+4930123", "1.2.3", "="]
    assert read("v.yaml", "%YAML 1.1\n---\n" + "".join(f"- {word}\n" for word in words)) == words
    assert list(read("v.yaml", "on: 1\n012: 2\ntrue: 3\nnull: 4\n1.0: 5")) == ["on", "012", "true", "null", "1.0"]
    plain = read("v.yaml", r'[12, -1.0, 1e3, true, False, null, ~, "7", !!str 8, "\ud83d\ude00"]')
    assert repr(plain) == repr([12, -1.0, 1000.0, True, False, None, None, "7", "8", "😀"])


def test_yaml_anchors_and_merges_work():
    value = read("v.yaml", "a: &a {x: 1, y: 2}\nb:\n  y: 3\n  <<: *a\nc: [*a]\n---\n")
    assert value == {"a": {"x": 1, "y": 2}, "b": {"x": 1, "y": 3}, "c": [{"x": 1, "y": 2}]}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.yaml", "a: 1\nb: 2\n'a': 3", "line 3: The key 'a' was already given on line 1"),
        ("a.json", '{"a": 1,\n\t"a": 2}', "line 2: The key 'a' was already given on line 1"),
        ("a.json", '{"a":\n NaN}', "line 2: .*NaN"),
        ("a.json", '{"a":\n 1e999}', "line 2: 1e999"),
        ("a.json", '{\n"a": "\\ud800"}', "line 2: .*surrogate"),
        ("a.json", '{"a": 1\n "b": 2}', "line 2: This is not JSON"),
        ("a.json", "[,]", "line 1: This is not JSON"),
        ("a.json", "// nothing", "is empty"),
        ("a.yaml", "# nothing", "is empty"),
        ("a.yaml", "a:\n\tb: 1", "line 2: .*not tabs"),
        ("a.yaml", "a:\n  path: {$event.path}/acceptance", "line 2: .*in quotes"),
        ("a.yaml", "a:\n  value: {$event.path}", "line 2: .*in quotes"),
        ("a.yaml", "a:\n  b:\u00a01\n  c: 2", "line 2: .*no-break"),
        ("a.yaml", "a:\n\u00a0\u00a0b: 1", "line 2: .*no-break"),
        ("a.yaml", "a:\n  - .inf", "line 2: .inf is not a number"),
        ("a.yaml", "a: !!python/name:os.getcwd", "line 1: The tag"),
        ("a.yaml", "a: &a [*a]", "line 1: .*no anchor"),
        ("a.yaml", "a: 1\n---\nb: 2", "line 3: A second document"),
        ("a.yaml", "a: 1\nb: \x1b", "line 2: .*U\\+001B"),
        ("a.yaml", "a: 1\nb: é".encode("cp1252"), "line 2: This is not UTF-8"),
    ],
)
def test_a_bad_file_is_refused_by_name_and_line(name, content, message):
    with pytest.raises(StateLayerError, match=f"^{name},? {message}"):
        read(name, content)


@pytest.mark.parametrize(
    ("content", "limit"),
    [
        ("a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)), "MAX_FILE_BYTES"),
        ("- &a x\n" + "- *a\n" * 1001, "MAX_YAML_ALIASES"),
        ("- " * 5000, "MAX_VALUE_DEPTH"),
        ("- &a0 x\n" + "".join(f"- &a{n + 1} [*a{n}]\n" for n in range(900)), "MAX_VALUE_DEPTH"),
        ("#" * (8 * 2**20 + 1), "MAX_FILE_BYTES"),
    ],
    ids=["doubling aliases", "many aliases", "deep", "deep through aliases", "long"],
)
def test_a_file_past_a_limit_names_the_setting(content, limit):
    with pytest.raises(TooLarge, match=f"a.yaml.*STATELAYER_{limit}"):
        read("a.yaml", content)


def test_apply_takes_either_format_and_either_spelling(either_cli):
    cli = either_cli
    camel = (
        json.dumps(read("rules.yaml", RULES))
        .replace("state_writes", "stateWrites")
        .replace("workflow_id", "workflowId")
    )

    assert "subscriptions/2026 would be created" in cli("apply", "rules.yaml", "--dry-run").stdout
    assert "subscriptions/2026 created (version 1)" in cli("apply", "rules.yaml").stdout
    assert [item["change"] for item in cli.json("apply", "-", stdin=camel)["items"]] == ["unchanged"] * 2


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("workflow_id", "workflw_id", "line 15: subscriptions.2026.action.workflw_id: "),
        ("workflow_id: file", "workflow_id: [file]", "line 15: subscriptions.2026.action.workflow"),
        ("    pattern: /tasks/{task}/requests/{period}\n", "", "line 10: subscriptions.2026.pattern: "),
        ("filings", "fil*", "line 7: workflows.file.nodes[0]."),
        ("subscriptions:", "subscription:", "line 9: "),
    ],
)
def test_a_bad_definition_names_the_file_the_line_and_the_field(cli, right, wrong, message):
    Path("rules.yaml").write_text(RULES.replace(right, wrong), encoding="utf-8")
    assert f"rules.yaml, {message}" in cli("apply", "rules.yaml", status=1).stderr
    assert cli.json("definitions", "list", "workflows")["items"] == []


def test_a_dry_run_needs_no_database_and_makes_none(cli):
    assert "would be created" in cli("apply", "-", "--dry-run", "--url", "sqlite:///new.db", stdin=RULES).stdout
    assert not Path("new.db").exists()


def test_a_value_comes_from_a_json_or_a_yaml_file_and_plain_text_is_refused(cli):
    Path("v.json").write_bytes('{"ß": 1.0}\r\n'.encode("utf-16"))
    Path("v.yml").write_text("country: no\n")
    Path("v.txt").write_text("hello\n")
    assert cli.json("write", "/tasks/T/a", "@v.json")["value"] == {"ß": 1.0}
    assert cli.json("write", "/tasks/T/a", "@v.yml")["value"] == {"country": "no"}
    assert "v.txt, line 1" in cli("write", "/tasks/T/a", "@v.txt", status=1).stderr
