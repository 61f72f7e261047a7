import ast
import inspect
import re

from tests.rig.processes import ROOT


async def test_the_examples_in_the_manual_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(encoding="utf-8"), re.DOTALL)
    names = {}
    for example in examples:
        ran = eval(compile(example, "docs/python.md", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), names)
        if inspect.isawaitable(ran):
            await ran
    assert (len(examples), names["paths"]) == (3, ["/tasks/T/escrow"])
