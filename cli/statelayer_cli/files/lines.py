"""JSON Lines, read as a stream."""

import io
import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

import click

from statelayer.errors import InvalidInput, InvalidRequest, TooLarge
from statelayer_cli.files.text import name_of
from statelayer_cli.progress import progress


@contextmanager
def open_lines(file: str) -> Iterator[Iterator[str]]:
    """The lines of a file, or of standard input for `-`. A refusal raised meanwhile is given the file's name.

    Blank lines are kept, so that line numbers are those that an editor shows.
    """
    with click.open_file(file, "rb") as stream, progress("lines") as reached:
        try:
            yield (reached(number) or line for number, line in _numbered(stream))
        except (InvalidInput, TooLarge) as error:
            raise type(error)(f"{name_of(file)}: {error.detail}", **error.fields) from None


def _numbered(stream: IO[bytes]) -> Iterator[tuple[int, str]]:
    buffered = io.BufferedReader(stream)  # type: ignore[type-var]
    encoding = json.detect_encoding(buffered.peek(4)[:4])
    text = io.TextIOWrapper(buffered, encoding, "surrogateescape" if encoding.startswith("utf-8") else "replace")
    for number, line in enumerate(text, 1):
        if not line.isascii():
            try:
                line.encode()
            except UnicodeEncodeError:
                raise InvalidRequest(f"Line {number} is not UTF-8 text. Save it as UTF-8.", line=number) from None
        yield number, line
