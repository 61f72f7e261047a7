"""Any string as one segment of a path, and back."""

from functools import lru_cache
from hashlib import sha256
from urllib.parse import quote, unquote

_LONGEST = 120


def escape(text: str) -> str:
    escaped = quote(text, safe=":@+=,|", errors="surrogatepass").replace("~", "%7E")
    return "%2E" + escaped[1:] if escaped.startswith(".") else escaped or "%"


def unescape(escaped: str) -> str:
    return "" if escaped == "%" else unquote(escaped, errors="surrogatepass")


@lru_cache(maxsize=4096)
def segment(text: str) -> str:
    """Different strings give different segments. A long one ends in its hash, and cannot be turned back."""
    escaped = escape(text)
    return escaped if len(escaped) <= _LONGEST else f"{escaped[:40]}~{sha256(escaped.encode()).hexdigest()}"
