"""Encodes arbitrary strings, such as LangGraph's thread ids, as path segments. The encoding is a stored format."""

import re
from hashlib import sha256
from urllib.parse import quote, unquote

_MAX_LENGTH = 120
_NEEDS_NO_ESCAPING = re.compile(r"[\w:@+=,|-][\w.:@+=,|-]*", re.ASCII)


def escape(text: str) -> str:
    """Percent-encodes text so that it is valid in a segment. `unescape` reverses it. The empty string becomes `%`."""
    if _NEEDS_NO_ESCAPING.fullmatch(text):
        return text
    escaped = quote(text, safe=":@+=,|", errors="surrogatepass").replace("~", "%7E")
    return "%2E" + escaped[1:] if escaped.startswith(".") else escaped or "%"


def unescape(escaped: str) -> str:
    return "" if escaped == "%" else unquote(escaped, errors="surrogatepass")


def segment(text: str) -> str:
    """Returns a segment of limited length that differs for every different string.

    A long string is cut and ends in `~` and its hash, so it cannot be decoded again.
    """
    escaped = escape(text)
    return escaped if len(escaped) <= _MAX_LENGTH else f"{escaped[:40]}~{sha256(escaped.encode()).hexdigest()}"
