"""Reads a JSON or YAML file into a value, and finds the line of a field for error messages."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any, Literal

from statelayer.errors import InvalidInput, InvalidRequest, StateLayerError
from statelayer.model.values import encode_value, parse_json
from statelayer_cli.files.text import error_at, name_of, read_text

Format = Literal["json", "yaml"]
_FORMATS: dict[str, Format] = {".json": "json", ".jsonc": "json", ".yaml": "yaml", ".yml": "yaml"}
# These patterns match strings first, so that text inside one is left alone. An unclosed string or comment matches to
# its end, so that no text is scanned twice and the time stays linear.
_STRING = r'("(?:[^"\\\n]++|\\.)*+"?)'
_COMMENT = re.compile(_STRING + r"|(?://|#)[^\n]*|/\*(?s:.*?)(?:\*/|\Z)")
_TRAILING_COMMA = re.compile(_STRING + r"|[\[{]\s*+,|,(?=\s*+[\]}])")
_CONSTANT = re.compile(_STRING + r"|NaN|Infinity")


@dataclass(frozen=True)
class Document:
    """A parsed file, with the name by which errors refer to it."""

    name: str
    value: Any
    source: str
    """The text in a form that the YAML reader accepts, with the same line numbers. It is used to find fields' lines."""

    def located(self, error: StateLayerError) -> StateLayerError:
        """Returns the error with this file's name, and the line of the field at `error.fields["location"]`, added."""
        line = self._line_of(error.fields.get("location") or ())
        place = f"{self.name}, line {line}" if line else self.name
        return type(error)(f"{place}: {error.detail}", **{**error.fields, "file": self.name, "line": line})

    def _line_of(self, location: Sequence[str | int]) -> int | None:
        from statelayer_cli.files.yaml import read_yaml

        try:
            return read_yaml(self.source, self.name).line_of(location) if location else None
        except StateLayerError:
            return None  # JSON that YAML cannot read, such as a key of over 1,024 characters


def read_document(file: str, default: Format) -> Document:
    """Reads a file in the format that its extension names.

    With no known extension, the format is JSON if the text starts like a JSON object, and `default` otherwise.
    """
    name, text = name_of(file), _without_fence(read_text(file))
    format = _FORMATS.get(PurePath(file).suffix.lower())
    if format == "json" or (format is None and (default == "json" or _starts_as_json(text))):
        plain = _TRAILING_COMMA.sub(lambda found: found[0] if found[0] != "," else " ", _without_comments(text))
        source = plain.replace("\t", " ")
        return Document(name, _read_json(plain, source, name), source)
    from statelayer_cli.files.yaml import read_yaml

    return Document(name, read_yaml(text, name).value, text)


def _without_fence(text: str) -> str:
    """Removes the code fence around text that was pasted from Markdown. Line numbers do not change."""
    first, _, rest = text.lstrip().partition("\n")
    if not (first.startswith("```") and rest.rstrip().endswith("\n```")):
        return text
    return text.replace(first, "", 1).rstrip().removesuffix("```")


def _without_comments(text: str) -> str:
    """Replaces comments with spaces, so that lines and columns stay where they were."""
    return _COMMENT.sub(lambda found: found[1] or re.sub(r"[^\n]", " ", found[0]), text)


def _starts_as_json(text: str) -> bool:
    return re.match(r'\s*\{\s*"', _without_comments(text)) is not None


def _read_json(text: str, source: str, name: str) -> Any:
    if not text.strip():
        raise InvalidRequest(f"{name} is empty.")
    try:
        value = parse_json(text, "This")
        encode_value(value)
    except InvalidInput as error:
        raise _with_line(error, source, name) from None
    return value


def _with_line(error: InvalidInput, source: str, name: str) -> StateLayerError:
    """Adds the line to a JSON error.

    The JSON parser reports no line for a repeated key or a number that JSON lacks, so the YAML reader is asked for it.
    """
    from statelayer_cli.files.yaml import read_yaml

    if "line" in error.fields:
        return error_at(name, error.fields["line"], error.detail)
    if constant := next((found for found in _CONSTANT.finditer(source) if not found[1]), None):
        return error_at(name, source.count("\n", 0, constant.start()) + 1, error.detail)
    try:
        read_yaml(source, name)
    except StateLayerError as with_line:
        return with_line
    return type(error)(f"{name}: {error.detail}")
