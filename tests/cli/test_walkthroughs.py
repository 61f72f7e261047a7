"""The pages that walk through commands. In what a page shows as output, … stands for any text."""

import re
import shlex

import pytest

from examples.fulfilment import app
from tests.client.servers import served
from tests.rig.processes import ROOT


@pytest.mark.parametrize(
    ("name", "first", "its_app"),
    [("dispute", "serve --app examples.fulfilment:app", app), ("tutorial", "serve", None)],
    ids=["dispute", "tutorial"],
)
def test_a_walkthrough_goes_as_it_says(cli, sqlite_url, tmp_path, name, first, its_app):
    page = (ROOT / f"docs/{name}.md").read_text(encoding="utf-8")
    for rules in re.findall(r"^```yaml\n(.*?)^```", page, re.DOTALL | re.MULTILINE):
        (tmp_path / "rules.yaml").write_text(rules, encoding="utf-8")
    steps = re.findall(r"^\$ statelayer ((?:.*\\\n)*.*)\n((?:(?!\$ |```).*\n)*)", page, re.MULTILINE)
    anchor = ""
    with served(sqlite_url, its_app) as cli.env["STATELAYER_URL"]:
        for command, expected in steps[1:]:
            words = shlex.split(command.replace("\\\n", "").replace("$HASH", anchor))
            shown = cli(*words, status=1 if expected.startswith("Error") else 0).output
            pattern = "(?s:.*)".join(map(re.escape, expected.split("…")))
            assert not expected or re.fullmatch(pattern, shown), f"{command}\n{shown}"
            anchor = shown.partition("--hash ")[2].strip() or anchor
    assert (steps[0][0], len(steps) > 10) == (first, True)
