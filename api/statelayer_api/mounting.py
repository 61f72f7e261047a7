"""Splits a request's path into the prefix under which the API is served, and the path of a route.

It also says at which address callers reach the API.
"""

import re
from urllib.parse import quote

from starlette.requests import Request
from starlette.types import Scope

_SLASH = re.compile(rb"/|%2f", re.IGNORECASE)


def public_url_of(request: Request) -> str:
    """Returns the address of the API's root as its callers see it, with no trailing slash.

    That is `STATELAYER_PUBLIC_URL`. Without it, the request's own headers decide, so the result may go into the reply
    to that request, but must never be stored or shown to another caller.
    """
    configured: str | None = request.app.state.database.settings.public_url
    if configured:
        return configured
    scheme = "https" if _was_forwarded_from_https(request) else request.base_url.scheme
    return f"{scheme}://{request.base_url.netloc}{quote(prefix_of(request.scope), safe='/:@')}"


def _was_forwarded_from_https(request: Request) -> bool:
    """Reads the first proxy's `X-Forwarded-Proto`. Any caller can send that header, so no access check may use this."""
    return request.headers.get("x-forwarded-proto", "").partition(",")[0].strip().lower() == "https"


def prefix_of(scope: Scope) -> str:
    """Returns the path of the API's root as its callers see it, with no trailing slash: a mount or a `root_path`."""
    return str(scope.get("root_path", "")).rstrip("/")


def route_path_of(scope: Scope) -> str:
    """Returns the decoded path that routes are matched against, by the router's own rule.

    A mount leaves the prefix in `path`. A proxy that is described by `root_path` may already have removed it.
    """
    path: str = scope["path"]
    rest = path.removeprefix(scope.get("root_path", ""))
    return rest if rest[:1] in ("", "/") else path


def raw_route_path_of(scope: Scope) -> bytes:
    """Returns the route's path as it was sent. It is found by counting slashes, since the prefix may be escaped too."""
    raw: bytes = scope["raw_path"]
    slashes, count = [found.start() for found in _SLASH.finditer(raw)], route_path_of(scope).count("/")
    return raw[slashes[-count] :] if 0 < count <= len(slashes) else raw
