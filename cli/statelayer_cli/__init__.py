"""The `statelayer` command."""

import sys
from typing import Any, cast

__all__ = ["main"]


def main() -> None:
    # httpx loads its own command line, with Rich and Pygments, unless that import fails. That costs cron 60 ms.
    sys.modules.setdefault("httpx._main", cast(Any, None))
    from statelayer_cli.root import root

    root(prog_name="statelayer", windows_expand_args=False)
