"""For tests that need more than Python: they skip loudly on a laptop, and fail in CI."""

import os
import shutil
from pathlib import Path

import pytest

TOOLS = Path(os.environ["STATELAYER_TEST_TOOLS"]) if os.environ.get("STATELAYER_TEST_TOOLS") else None
"""A folder of programs that are not on the PATH."""


def need(found, what):
    """Returns `found`, unless it is missing."""
    if found:
        return found
    if os.environ.get("CI"):
        pytest.fail(f"{what} is missing, and nothing may skip in CI")
    return pytest.skip(f"NOT TESTED: {what} is missing")


def need_program(name):
    return need(shutil.which(name) or (TOOLS and shutil.which(name, path=TOOLS)), f"The program {name}")


def need_models():
    need(os.environ.get("STATELAYER_TEST_MODELS"), "STATELAYER_TEST_MODELS=1, which allows small models to be fetched,")
