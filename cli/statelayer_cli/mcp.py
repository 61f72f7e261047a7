"""The `mcp` command, which serves statelayer as MCP tools on standard input and output."""

import click

from statelayer.errors import ConfigurationError
from statelayer_cli.options import async_command, connected


@click.command()
@async_command
async def mcp() -> None:
    """Serve MCP over stdio. Against a server, the tools have the rights of the key."""
    try:
        from statelayer_api.protocols.mcp import serve_stdio
    except ModuleNotFoundError:
        raise ConfigurationError("This needs the extra mcp: install statelayer[mcp].") from None

    async with connected("create") as state:
        await serve_stdio(state)
