"""Converts between JSON values and parts, the pieces of content that make up a message in the A2A protocol.

A data part stores every number as a float, which would alter a large integer, for example. A value that would not
survive that is also sent as JSON text, which `value_of` prefers.
"""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from a2a.types import Part
from google.protobuf.json_format import MessageToDict, ParseDict

_JSON = "application/json"


def parts_of(value: Any, with_text: bool = False) -> list[Part]:
    """Converts a string to a text part, and any other value to a data part. `with_text` always adds the JSON text."""
    if isinstance(value, str):
        return [Part(text=value)]
    exact = Part(text=json.dumps(value, ensure_ascii=False), media_type=_JSON)
    # Protobuf rejects a value that is nested too deeply or has too large a number. That is sent as text alone.
    with suppress(Exception):
        data = ParseDict({"data": value}, Part())
        is_exact = json.dumps(_data_of(data), sort_keys=True) == json.dumps(value, sort_keys=True)
        return [data] if is_exact and not with_text else [data, exact]
    return [exact]


def value_of(parts: Sequence[Part]) -> Any:
    """Converts parts to one value: the data, the joined text, or `{text, data}` if there are both.

    Anything more, such as a file or several data parts, is returned as `{"parts": […]}`.
    """
    kinds = [part.WhichOneof("content") for part in parts]
    if not {"text", "data"}.issuperset(kinds) or kinds.count("data") > 1:
        return {"parts": [_restore_integers(MessageToDict(part)) for part in parts]}
    texts = [part for part in parts if part.HasField("text")]
    if len(texts) == 1 and texts[0].media_type == _JSON:
        with suppress(ValueError):
            return json.loads(texts[0].text)
    text = "".join(part.text for part in texts)
    if "data" not in kinds:
        return text
    data = _data_of(parts[kinds.index("data")])
    return {"text": text, "data": data} if text else data


def _data_of(part: Part) -> Any:
    return _restore_integers(MessageToDict(part).get("data"))


def _restore_integers(value: Any) -> Any:
    """Turns whole floats back into integers throughout a value, within the range where a float is exact."""
    if isinstance(value, dict):
        return {key: _restore_integers(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_restore_integers(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) <= 2**53 else value
