"""statelayer over HTTP: an ASGI application, and a server to run it in."""

from statelayer_api.app import create_app
from statelayer_api.host_callers import Rights
from statelayer_api.serving import serve

__all__ = ["Rights", "create_app", "serve"]
