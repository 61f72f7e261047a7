"""Reads a command's VALUE argument, which is JSON, `@file`, or `-` for standard input."""

import os
import re
from typing import Any

import click

from statelayer.errors import InvalidInput
from statelayer.model.values import encode_value, parse_json
from statelayer_cli.options import options_with_values

_NEGATIVE = re.compile(r"-\d[\d.eE+-]*")


class CommandWithValue(click.Command):
    """A command that takes `-5` as a number and not as an option, yet still refuses a misspelt option."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # A leading space stops Click from reading the number as an option, and JSON ignores it.
        value_options = options_with_values(self)
        spaced = [
            f" {word}" if _NEGATIVE.fullmatch(word) and before not in value_options else word
            for before, word in zip(["", *args], args, strict=False)
        ]
        return super().parse_args(ctx, spaced)


def read_value(argument: str) -> Any:
    if argument == "-" or argument.startswith("@"):
        from statelayer_cli.files.documents import read_document

        return read_document(os.path.expanduser(argument.removeprefix("@")), default="json").value  # noqa: PTH111
    try:
        value = parse_json(argument, "VALUE")
        encode_value(value)
    except InvalidInput as error:
        hint = """ Quote it for the shell, as in '{"amount": 5}' or '"text"', or give @file."""
        raise click.UsageError(error.detail + (hint if "line" in error.fields else "")) from None
    return value
