"""The manual's fragments of applications cannot run by themselves, so each is an excerpt of a file that does."""

import re
import textwrap

from tests.rig.processes import ROOT

FOLDERS = ("examples/shop", "examples/django_shop", "tests/applications")


def test_every_fragment_is_copied_exactly_from_a_file_that_is_tested():
    page = (ROOT / "docs/your-application.md").read_text(encoding="utf-8")
    sources = [file.read_text(encoding="utf-8") for folder in FOLDERS for file in (ROOT / folder).rglob("*.py")]

    def is_excerpt(fragment):
        return any("\n" + textwrap.indent(fragment, " " * depth) in source for source in sources for depth in (0, 4, 8))

    fragments = re.findall(r"^```py\n(.*?)^```", page, re.DOTALL | re.MULTILINE)
    assert fragments
    assert [fragment for fragment in fragments if not is_excerpt(fragment)] == []
