"""For tests that need more than Python: they skip loudly on a laptop, and fail in CI."""

import os

import pytest


def need(found, what):
    """Returns `found`, unless it is missing."""
    if found:
        return found
    if os.environ.get("CI"):
        pytest.fail(f"{what} is missing, and nothing may skip in CI")
    return pytest.skip(f"NOT TESTED: {what} is missing")
