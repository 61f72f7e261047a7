"""What commands share: where the state is, `--json`, and arguments that are checked before anything is opened."""

import asyncio
import os
from collections.abc import Awaitable, Callable
from functools import wraps
from typing import Any, TypeVar

import click

from statelayer.connecting import Connecting, Schema, connect, is_server_url
from statelayer.errors import InvalidInput
from statelayer.model.paths import parse_namespace, parse_path
from statelayer.model.patterns import parse_pattern
from statelayer.model.times import format_time, parse_time

DEFAULT_URL = "sqlite:///statelayer.db"
# Someone is waiting at a prompt, so a server that is down is reported sooner than the library would.
_RETRY_SECONDS = 4

Function = TypeVar("Function", bound=Callable[..., Any])


def _remember(ctx: click.Context, option: click.Parameter, value: Any) -> None:
    """`ctx.meta` is shared by a group and its commands, so the option may stand after either."""
    if value is not None and value is not False:
        ctx.meta[str(option.name)] = value


def _shared(*names: str, **settings: Any) -> Callable[[Function], Function]:
    return click.option(*names, expose_value=False, callback=_remember, **settings)


json_option = _shared("--json", is_flag=True, help="Print JSON, as the HTTP API replies.")
url_option = _shared("--url", metavar="URL", help=f"A database or a server. [STATELAYER_URL, else {DEFAULT_URL}]")
unused_url_option = _shared("--url", hidden=True)
"""Every command takes `--url`, also one that opens nothing."""
_key_option = _shared("--api-key", metavar="KEY", help="The key for a server. [STATELAYER_API_KEY]")


def target_options(function: Function) -> Function:
    return url_option(_key_option(function))


def options_with_values(command: click.Command) -> set[str]:
    return {
        name for each in command.params if isinstance(each, click.Option) and not each.is_flag for name in each.opts
    }


def target_url() -> str:
    return str(click.get_current_context().meta.get("url", os.environ.get("STATELAYER_URL") or DEFAULT_URL))


def database_url() -> str:
    """The URL, for a command that cannot work through a server."""
    if is_server_url(url := target_url()):
        raise click.UsageError("This command needs a database's URL (sqlite:///… or postgresql://…), not a server's.")
    return url


def connected(schema: Schema) -> Connecting:
    if not is_server_url(url := target_url()):
        return connect(url, schema=schema)
    key = click.get_current_context().meta.get("api_key") or os.environ.get("STATELAYER_API_KEY")
    return connect(url, api_key=key, retry_seconds=_RETRY_SECONDS)


def asynchronous(command: Callable[..., Any]) -> Callable[..., None]:
    """Makes a command of an async function that calls `connected` itself, and gives it the shared options."""

    @wraps(command)
    def run(**arguments: Any) -> None:
        asyncio.run(command(**arguments))

    return json_option(target_options(run))


def with_state(schema: Schema) -> Callable[[Callable[..., Awaitable[None]]], Callable[..., None]]:
    """Passes an open `State` first. A command that only reads asks for an `existing` one, and so creates nothing."""

    def decorate(command: Callable[..., Awaitable[None]]) -> Callable[..., None]:
        @wraps(command)
        async def run(**arguments: Any) -> None:
            async with connected(schema) as state:
                await command(state, **arguments)

        return asynchronous(run)

    return decorate


class Parsed(click.ParamType[Any]):
    """An argument that one of the library's parsers reads. What it refuses is wrong usage."""

    def __init__(self, name: str, parse: Callable[[str], Any]) -> None:
        self.name, self._parse = name, parse

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            return self._parse(value)
        except InvalidInput as error:
            self.fail(error.detail, param, ctx)


PATH = Parsed("path", parse_path)
NAMESPACE = Parsed("namespace", parse_namespace)
PATTERN = Parsed("pattern", lambda text: parse_pattern(text).text)
TIME = Parsed("time", lambda text: format_time(parse_time(text)))
COUNT = click.IntRange(min=0)
FILE = click.Path(dir_okay=False, allow_dash=True, readable=False)
