"""Between JSON values and A2A's parts. A2A's data holds only floats, so what that would alter goes as JSON text too."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from a2a.types import Part
from google.protobuf.json_format import MessageToDict, ParseDict

_JSON = "application/json"


def parts_of(value: Any, with_text: bool = False) -> list[Part]:
    if isinstance(value, str):
        return [Part(text=value)]
    exact = Part(text=json.dumps(value, ensure_ascii=False), media_type=_JSON)
    with suppress(Exception):  # Too deep, or a number too large.
        data = ParseDict({"data": value}, Part())
        is_exact = json.dumps(_data_of(data), sort_keys=True) == json.dumps(value, sort_keys=True)
        return [data] if is_exact and not with_text else [data, exact]
    return [exact]


def value_of(parts: Sequence[Part]) -> Any:
    """The data if there is some, else the text; and the parts themselves if there is more, such as a file."""
    kinds = [part.WhichOneof("content") for part in parts]
    if not {"text", "data"}.issuperset(kinds) or kinds.count("data") > 1:
        return {"parts": [_whole(MessageToDict(part)) for part in parts]}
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
    return _whole(MessageToDict(part).get("data"))


def _whole(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _whole(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_whole(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) <= 2**53 else value
