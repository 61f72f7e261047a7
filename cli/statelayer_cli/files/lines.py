"""Opens a JSON Lines file, such as an export, to be read one line at a time."""

from collections.abc import Iterator
from contextlib import contextmanager

import click

from statelayer.errors import InvalidInput, TooLarge
from statelayer.text import decode_lines
from statelayer_cli.files.text import name_of
from statelayer_cli.progress import progress


@contextmanager
def open_lines(file: str) -> Iterator[Iterator[str]]:
    """Gives the lines of a file, or of standard input for `-`. An input error in the block gets the file's name.

    Blank lines are kept, so that line numbers are those that an editor shows.
    """
    with click.open_file(file, "rb") as stream, progress("lines") as reached:
        try:
            yield (reached(number) or line for number, line in enumerate(decode_lines(stream), 1))
        except (InvalidInput, TooLarge) as error:
            raise type(error)(f"{name_of(file)}: {error.detail}", **error.fields) from None
