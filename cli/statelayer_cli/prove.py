"""The `prove` command, which prints the proof of one event."""

import click

from statelayer.errors import NotFound
from statelayer.model.ids import parse_id
from statelayer.state import State
from statelayer_cli.options import COUNT, PATH, with_state
from statelayer_cli.output import as_json, print_raw, wants_json

_LONGEST_INDENTED = 20_000


@click.command()
@click.argument("subject", metavar="PATH|EVENT_ID")
@click.option("--version", type=COUNT, metavar="N", help="With a PATH: that version. [the latest]")
@with_state("existing")
async def prove(state: State, subject: str, version: int | None) -> None:
    """Print the proof of one event, for somebody who has only the verifier key.

    They check it with `verify --file FILE --key VERIFIER`. It shows them that event and no other.
    """
    if (event_id := parse_id(subject)) and version is not None:
        raise click.UsageError("Give an event's id, or a path with or without --version.")
    proof = await state.prove(event_id or await _event_id(state, PATH.convert(subject, None, None), version))
    # Indenting can make a large value ten times as long, and so too long for `verify` to accept.
    plain = as_json(proof)
    print_raw(plain if wants_json() or len(plain) > _LONGEST_INDENTED else as_json(proof, indent=2))


async def _event_id(state: State, path: str, version: int | None) -> str:
    if version is not None:
        event = await state.read_version(path, version)
    else:
        # The latest event of a deleted fact is its delete, which `read` does not return.
        event = await state.read(path) or next(reversed(await state.history(path)), None)
    if event is None:
        what = "was never written" if version is None else f"has no version {version}"
        raise NotFound(f"{path} {what}. `statelayer history PATH` shows a fact's events.")
    return event.id
