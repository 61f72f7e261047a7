"""A JSON or YAML file's value, and the way back from a field to its line."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any, Literal

from statelayer.errors import InvalidInput, InvalidRequest, StateLayerError
from statelayer.model.values import encode_value, parse_json
from statelayer_cli.files.text import fault, name_of, read_text

Format = Literal["json", "yaml"]
_FORMATS: dict[str, Format] = {".json": "json", ".jsonc": "json", ".yaml": "yaml", ".yml": "yaml"}
# An unclosed string or comment runs to the end, so that no text is scanned twice.
_STRING = r'("(?:[^"\\\n]++|\\.)*+"?)'
_COMMENT = re.compile(_STRING + r"|(?://|#)[^\n]*|/\*(?s:.*?)(?:\*/|\Z)")
_LAST_COMMA = re.compile(_STRING + r"|[\[{]\s*+,|,(?=\s*+[\]}])")
_CONSTANT = re.compile(_STRING + r"|NaN|Infinity")


@dataclass(frozen=True)
class Document:
    name: str
    value: Any
    source: str
    """The text as YAML, line for line. JSON is YAML too."""

    def located(self, error: StateLayerError) -> StateLayerError:
        """The error about the field at `error.fields["location"]`, with the file and the line put first."""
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
    """The file's name tells its format. Failing that it is `default`, or JSON if it starts as JSON does."""
    name, text = name_of(file), _without_fence(read_text(file))
    format = _FORMATS.get(PurePath(file).suffix.lower())
    if format == "json" or (format is None and (default == "json" or _starts_as_json(text))):
        plain = _LAST_COMMA.sub(lambda found: found[0] if found[0] != "," else " ", _without_comments(text))
        source = plain.replace("\t", " ")
        return Document(name, _read_json(plain, source, name), source)
    from statelayer_cli.files.yaml import read_yaml

    return Document(name, read_yaml(text, name).value, text)


def _without_fence(text: str) -> str:
    """What was pasted from Markdown, whole, with its fence."""
    first, _, rest = text.lstrip().partition("\n")
    if not (first.startswith("```") and rest.rstrip().endswith("\n```")):
        return text
    return text.replace(first, "", 1).rstrip().removesuffix("```")


def _without_comments(text: str) -> str:
    """Comments become spaces, so lines and columns stay where they were."""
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
    """The JSON parser gives no line for a repeated key or a number that JSON lacks. The YAML reader does."""
    from statelayer_cli.files.yaml import read_yaml

    if "line" in error.fields:
        return fault(name, error.fields["line"], error.detail)
    if constant := next((found for found in _CONSTANT.finditer(source) if not found[1]), None):
        return fault(name, source.count("\n", 0, constant.start()) + 1, error.detail)
    try:
        read_yaml(source, name)
    except StateLayerError as with_line:
        return with_line
    return type(error)(f"{name}: {error.detail}")
