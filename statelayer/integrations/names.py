"""Any string as one segment of a path, and back."""

import re
from hashlib import sha256
from urllib.parse import quote, unquote

_LONGEST = 120
_AS_IT_IS = re.compile(r"[\w:@+=,|-][\w.:@+=,|-]*", re.ASCII)


def escape(text: str) -> str:
    if _AS_IT_IS.fullmatch(text):
        return text
    escaped = quote(text, safe=":@+=,|", errors="surrogatepass").replace("~", "%7E")
    return "%2E" + escaped[1:] if escaped.startswith(".") else escaped or "%"


def unescape(escaped: str) -> str:
    return "" if escaped == "%" else unquote(escaped, errors="surrogatepass")


def segment(text: str) -> str:
    """Different strings give different segments. A long one ends in its hash, and cannot be turned back."""
    escaped = escape(text)
    return escaped if len(escaped) <= _LONGEST else f"{escaped[:40]}~{sha256(escaped.encode()).hexdigest()}"
