"""The `completion` command, which prints a shell's tab-completion script."""

import click
from click.shell_completion import get_completion_class

from statelayer_cli.options import unused_url_option


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@unused_url_option
@click.pass_context
def completion(ctx: click.Context, shell: str) -> None:
    """Print the completion script for a shell.

    \b
    In ~/.bashrc or ~/.zshrc:  eval "$(statelayer completion bash)"
    For fish:                  statelayer completion fish | source
    """
    script = get_completion_class(shell)
    assert script is not None
    click.echo(script(ctx.find_root().command, {}, "statelayer", "_STATELAYER_COMPLETE").source())
