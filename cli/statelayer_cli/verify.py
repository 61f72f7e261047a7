"""`verify`: one namespace, all of them, or an exported file."""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from itertools import chain, islice

import click

from statelayer.errors import NotFound
from statelayer.model.replies import Verification
from statelayer.state import State
from statelayer_cli.files.lines import open_lines
from statelayer_cli.listing import JsonList, pages
from statelayer_cli.options import COUNT, FILE, NAMESPACE, asynchronous, connected
from statelayer_cli.output import as_json, counted, emit, say, wants_json
from statelayer_cli.progress import progress

_AT_ONCE = 4
Checked = tuple[str, Verification]


@click.command()
@click.argument("namespace", type=NAMESPACE, required=False)
@click.option("--namespace", "named", type=NAMESPACE, hidden=True)
@click.option(
    "--seq", type=COUNT, metavar="N", help="With --hash: an anchor, noted earlier, that must be in the chain."
)
@click.option("--hash", help="The hash that the event at --seq had.")
@click.option("--file", type=FILE, metavar="FILE", help="Check an export, with no database.")
@asynchronous
async def verify(namespace: str | None, named: str | None, seq: int | None, hash: str | None, file: str | None) -> None:
    """Check the hash chain and the current view of one namespace, or of all.

    Exits with 1 if there is a mismatch.
    """
    namespace = namespace or named
    if (seq is None) != (hash is None) or (seq is not None and not (namespace or file)):
        raise click.UsageError("An anchor is --seq and --hash together, for one NAMESPACE or one --file.")
    if file is not None:
        ok = _verify_file(file, namespace, seq, hash)
    else:
        async with connected("existing") as state:
            ok = await (verify_one(state, namespace, seq, hash) if namespace else _verify_all(state))
    if not ok:
        click.get_current_context().exit(1)


async def verify_one(state: State, namespace: str, seq: int | None = None, hash: str | None = None) -> bool:
    with progress("events") as reached:
        result = await state.verify(namespace, seq=seq, hash=hash, on_progress=reached)
    if result.ok and result.seq == 0:
        raise NotFound(f"{namespace} has no events, so nothing was checked. `statelayer namespaces` lists them.")
    return _show_one(namespace, result)


def _show_one(namespace: str, result: Verification) -> bool:
    if wants_json():
        emit(as_json(result))
    elif result.ok:
        say(f"ok  {namespace}: {counted(result.seq, 'event')}", fg="green")
        say(f"    anchor: --seq {result.seq} --hash {result.hash}")
    else:
        _show_mismatches(namespace, result)
    return result.ok


def _show_mismatches(namespace: str, result: Verification) -> None:
    say(f"FAILED  {namespace}: {counted(len(result.mismatches), 'mismatch')}", fg="red", bold=True)
    for mismatch in result.mismatches:
        place = [f"seq {mismatch.seq}" if mismatch.seq is not None else "", mismatch.path or ""]
        say(f"    {' '.join(filter(None, [mismatch.kind, *place]))}: {mismatch.message}")


class _Tally:
    """Shows each result as it comes and keeps only the counts."""

    def __init__(self) -> None:
        self.namespaces = self.events = self.failed = 0
        self._list = JsonList()

    def add(self, namespace: str, result: Verification) -> None:
        self.namespaces += 1
        self.events += result.seq
        self.failed += not result.ok
        if wants_json():
            self._list.add([{"namespace": namespace, **result.to_dict()}])
        elif not result.ok:
            _show_mismatches(namespace, result)

    def end(self) -> bool:
        whole = f"{counted(self.namespaces, 'namespace')}, {counted(self.events, 'event')}"
        if wants_json():
            self._list.end(next=None, ok=not self.failed)
        elif self.failed:
            say(f"FAILED  {self.failed:,} of {whole}", fg="red", bold=True)
        else:
            say(f"ok  {whole}", fg="green")
        return not self.failed


async def _verify_all(state: State) -> bool:
    tally = _Tally()
    with progress("events") as reached:
        async with aclosing(_each_namespace(state, lambda seq: reached(tally.events + seq))) as results:
            async for checked in results:
                tally.add(*checked)
                reached(tally.events)
    return tally.end()


async def _each_namespace(state: State, on_progress: Callable[[int], None]) -> AsyncGenerator[Checked, None]:
    """In the order of the list, with a few being checked at a time."""

    async def check(namespace: str) -> Checked:
        return namespace, await state.verify(namespace, on_progress=on_progress)

    running: deque[asyncio.Task[Checked]] = deque()
    try:
        async for page in pages(state.namespaces):
            for head in page:
                running.append(asyncio.create_task(check(head.namespace)))
                if len(running) == _AT_ONCE:
                    yield await running.popleft()
        while running:
            yield await running.popleft()
    finally:
        for task in running:
            task.cancel()
        await asyncio.gather(*running, return_exceptions=True)


def _verify_file(file: str, namespace: str | None, seq: int | None, hash: str | None) -> bool:
    """Evidence for one namespace is reported as that namespace would be, and a whole export as a database."""
    from statelayer.model.evidence import verify_lines

    with open_lines(file) as lines:
        results = (each for each in verify_lines(lines, seq=seq, hash=hash) if namespace in (None, each[0]))
        first = list(islice(results, 2))
        if len(first) > 1:
            tally = _Tally()
            for checked in chain(first, results):
                tally.add(*checked)
            return tally.end()
    if not first or (first[0][1].ok and first[0][1].seq == 0):
        raise NotFound(f"{file} holds no events{f' of {namespace}' if namespace else ''}, so nothing was checked.")
    return _show_one(*first[0])
