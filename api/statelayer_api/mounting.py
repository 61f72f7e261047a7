"""Splits a request's path into the prefix under which the API is served, and the path of a route."""

import re

from starlette.types import Scope

_SLASH = re.compile(rb"/|%2f", re.IGNORECASE)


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
