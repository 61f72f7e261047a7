"""Shows a running count during long work. It appears only on a terminal, and is erased when the work ends."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from statelayer_cli.output import wants_json


@contextmanager
def progress(unit: str) -> Iterator[Callable[[int], None]]:
    """Gives a function to call with each count that is reached. The count that is shown never goes down."""
    # JSON is printed in pieces of a line, which a redrawn display on the same screen would break up.
    if not sys.stderr.isatty() or (wants_json() and sys.stdout.isatty()):
        yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    columns = SpinnerColumn(), TextColumn("{task.completed:,} " + unit), TimeElapsedColumn()
    # Lines printed meanwhile go above the display, unless standard output is a file or a pipe.
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=sys.stdout.isatty()) as shown:
        task = shown.add_task(unit, total=None)
        yield lambda count: shown.update(task, completed=max(count, shown.tasks[0].completed))
