"""Reads a whole file as text, up to the size limit."""

import io
import os
from typing import IO

import click

from statelayer.errors import InvalidRequest, limit_exceeded
from statelayer.text import decode_lines

_SMALL_FILE_BYTES = 64 * 1024


def name_of(file: str) -> str:
    return "standard input" if file == "-" else file


def error_at(name: str, line: int, message: str) -> InvalidRequest:
    """Returns an input error that names the file and the line."""
    return InvalidRequest(f"{name}, line {line}: {message}", file=name, line=line)


def read_text(file: str) -> str:
    """Returns the text of a file, or of standard input for `-`. Every line ending becomes a newline."""
    with click.open_file(file, "rb") as stream:
        data = _read_bounded(stream, name_of(file))
    try:
        return "".join(decode_lines(io.BytesIO(data)))
    except InvalidRequest as error:
        raise error_at(name_of(file), error.fields["line"], "This is not UTF-8 text. Save the file as UTF-8.") from None


def _read_bounded(stream: IO[bytes], name: str) -> bytes:
    data = stream.read(_SMALL_FILE_BYTES)
    # Loading the settings takes longer than a whole write, so they are not loaded for a file that is well under the
    # default limit.
    if len(data) < _SMALL_FILE_BYTES and "STATELAYER_MAX_FILE_BYTES" not in os.environ:
        return data
    from statelayer.settings import load_settings

    limit = load_settings().max_file_bytes
    data += stream.read(max(0, limit + 1 - len(data)))
    if len(data) > limit:
        raise limit_exceeded(f"The size of {name}", "max_file_bytes", limit)
    return data
