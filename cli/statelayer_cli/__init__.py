"""The `statelayer` command."""

__all__ = ["main"]


def main() -> None:

    from statelayer_cli.root import root

    root(prog_name="statelayer", windows_expand_args=False)
