"""A whole file as text."""

import json
import os
from typing import IO

import click

from statelayer.errors import InvalidRequest, limit_passed

_SMALL = 64 * 1024


def name_of(file: str) -> str:
    return "standard input" if file == "-" else file


def fault(name: str, line: int, message: str) -> InvalidRequest:
    return InvalidRequest(f"{name}, line {line}: {message}", file=name, line=line)


def read_text(file: str) -> str:
    """UTF-8, -16 or -32, with or without a byte-order mark. Every line ending becomes a newline."""
    with click.open_file(file, "rb") as stream:
        data = _read_bounded(stream, name_of(file))
    encoding = json.detect_encoding(data)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = error.object[: error.start].decode(encoding, "replace").count("\n") + 1
        raise fault(name_of(file), line, "This is not UTF-8 text. Save the file as UTF-8.") from None
    # Files that were joined, or saved twice, carry further marks at the starts of lines.
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\n\ufeff", "\n").lstrip("\ufeff")


def _read_bounded(stream: IO[bytes], name: str) -> bytes:
    data = stream.read(_SMALL)
    # Loading the settings takes longer than a whole write, so a small file under the default limit does without.
    if len(data) < _SMALL and "STATELAYER_MAX_FILE_BYTES" not in os.environ:
        return data
    from statelayer.settings import load_settings

    limit = load_settings().max_file_bytes
    data += stream.read(max(0, limit + 1 - len(data)))
    if len(data) > limit:
        raise limit_passed(f"The size of {name}", "max_file_bytes", limit)
    return data
