"""The `demo` command, which runs the fulfilment example on a scratch database."""

import asyncio
import sys
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread
from types import ModuleType

import click

from statelayer.connecting import connect
from statelayer.errors import ConfigurationError
from statelayer.state import State
from statelayer_cli.options import json_option, unused_url_option
from statelayer_cli.output import as_json, counted, print_line, print_raw, wants_json
from statelayer_cli.process import run_until_stopped
from statelayer_cli.trace import show_trace
from statelayer_cli.verify import verify_one

_TASK = "T1"
_NAMESPACE = f"/tasks/{_TASK}"


@click.command()
@click.option("--serve", is_flag=True, help="Serve the console instead, on a few tasks worth looking at.")
@click.option("--port", type=click.IntRange(0, 65535), default=8700, metavar="PORT", help="For --serve. [8700]")
@unused_url_option
@json_option
def demo(serve: bool, port: int) -> None:
    """Run the fulfilment example on a scratch database and print its trace."""
    with TemporaryDirectory(prefix="statelayer-demo-") as folder:
        url = f"sqlite:///{folder}/demo.db"
        if serve:
            run_until_stopped(lambda stop: _serve(url, port, stop), "critical")
        elif not asyncio.run(_run(url)):
            click.get_current_context().exit(1)


async def _serve(url: str, port: int, stop: asyncio.Event) -> None:
    import statelayer_api
    from statelayer_workers import Worker

    def show(address: str) -> None:
        print_line(f"The console is at {address}/ until you press Ctrl-C.")
        sys.stdout.flush()
        if sys.stdout.isatty():
            Thread(target=click.launch, args=[address], daemon=True).start()

    showcase = import_module(f"{load_example().__name__}.showcase")
    async with connect(url) as state, Worker(state, showcase.app):
        await showcase.stage(state)
        await statelayer_api.serve(state, port=port, stop=stop, on_ready=show)


def load_example() -> ModuleType:
    """Imports the fulfilment example. A wheel has it beside this file, and a checkout has it under `examples/`."""
    here = Path(__file__).resolve().parent
    for start in (here / "_fulfilment/__init__.py", here.parents[1] / "examples/fulfilment/__init__.py"):
        if start.exists() and (spec := spec_from_file_location("statelayer_cli._fulfilment", start)) and spec.loader:
            sys.modules[spec.name] = example = module_from_spec(spec)
            spec.loader.exec_module(example)
            return example
    raise ConfigurationError("The fulfilment example is missing from this installation. Install statelayer again.")


async def _run(url: str) -> bool:
    from statelayer_workers import Worker

    example = load_example()
    async with connect(url) as state:
        async with Worker(state, example.app):
            settled = await example.place_order(state, _TASK) is not None
        return await (_print_json(state) if wants_json() else _print_walkthrough(state)) and settled


async def _print_json(state: State) -> bool:
    trace, verification = await state.trace_causation(_TASK), await state.verify(_NAMESPACE)
    print_raw(as_json({"trace": trace.to_dict(), "verification": verification.to_dict()}))
    return verification.ok


async def _print_walkthrough(state: State) -> bool:
    trace = await state.trace_causation(_TASK)
    print_line(
        "A buyer asks for customs codes and 120.00 EUR goes into escrow. Subscriptions, in [brackets], do the rest:"
    )
    print_line("an agent delivers, the delivery is accepted, and the acceptance is settled.")
    print_line()
    print_line(f"$ statelayer trace {_TASK}", bold=True)
    show_trace(trace)
    print_line()
    print_line(f"The chain stopped after {counted(len(trace.runs), 'run')}: nothing subscribes to a settlement.")
    print_line()
    print_line(f"$ statelayer verify {_NAMESPACE}", bold=True)
    return await verify_one(state, _NAMESPACE)
