"""The `verify` command, which checks one namespace, all of them, or an exported file."""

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
from statelayer_cli.lists import JsonList, pages
from statelayer_cli.options import COUNT, FILE, NAMESPACE, async_command, connected
from statelayer_cli.output import as_json, counted, print_line, print_raw, wants_json
from statelayer_cli.progress import progress

_CONCURRENT_CHECKS = 4
Checked = tuple[str, Verification]


@click.command()
@click.argument("namespace", type=NAMESPACE, required=False)
@click.option("--namespace", "named", type=NAMESPACE, hidden=True)
@click.option(
    "--seq", type=COUNT, metavar="N", help="With --hash: an anchor, noted earlier, that must be in the chain."
)
@click.option("--hash", help="The hash that the event at --seq had.")
@click.option("--file", type=FILE, metavar="FILE", help="Check an export, with no database.")
@async_command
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
        print_raw(as_json(result))
    elif result.ok:
        print_line(f"ok  {namespace}: {counted(result.seq, 'event')}", fg="green")
        print_line(f"    anchor: --seq {result.seq} --hash {result.hash}")
    else:
        _show_mismatches(namespace, result)
    return result.ok


def _show_mismatches(namespace: str, result: Verification) -> None:
    print_line(f"FAILED  {namespace}: {counted(len(result.mismatches), 'mismatch')}", fg="red", bold=True)
    for mismatch in result.mismatches:
        place = [f"seq {mismatch.seq}" if mismatch.seq is not None else "", mismatch.path or ""]
        print_line(f"    {' '.join(filter(None, [mismatch.kind, *place]))}: {mismatch.message}")


class _Summary:
    """Prints each namespace's result as it arrives, and keeps only the totals for the last line."""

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
        totals = f"{counted(self.namespaces, 'namespace')}, {counted(self.events, 'event')}"
        if wants_json():
            self._list.end(next=None, ok=not self.failed)
        elif self.failed:
            print_line(f"FAILED  {self.failed:,} of {totals}", fg="red", bold=True)
        else:
            print_line(f"ok  {totals}", fg="green")
        return not self.failed


async def _verify_all(state: State) -> bool:
    summary = _Summary()
    with progress("events") as reached:
        async with aclosing(_each_namespace(state, lambda seq: reached(summary.events + seq))) as results:
            async for checked in results:
                summary.add(*checked)
                reached(summary.events)
    return summary.end()


async def _each_namespace(state: State, on_progress: Callable[[int], None]) -> AsyncGenerator[Checked, None]:
    """Verifies every namespace, a few at a time, and yields the results in the order of the namespaces."""

    async def check(namespace: str) -> Checked:
        return namespace, await state.verify(namespace, on_progress=on_progress)

    running: deque[asyncio.Task[Checked]] = deque()
    try:
        async for page in pages(state.namespaces):
            for head in page:
                running.append(asyncio.create_task(check(head.namespace)))
                if len(running) == _CONCURRENT_CHECKS:
                    yield await running.popleft()
        while running:
            yield await running.popleft()
    finally:
        for task in running:
            task.cancel()
        await asyncio.gather(*running, return_exceptions=True)


def _verify_file(file: str, namespace: str | None, seq: int | None, hash: str | None) -> bool:
    """Verifies an export. The report is that of one namespace if it has only one, and a database's otherwise."""
    from statelayer.model.evidence_check import verify_lines

    with open_lines(file) as lines:
        results = (each for each in verify_lines(lines, seq=seq, hash=hash) if namespace in (None, each[0]))
        first = list(islice(results, 2))
        if len(first) > 1:
            summary = _Summary()
            for checked in chain(first, results):
                summary.add(*checked)
            return summary.end()
    if not first or (first[0][1].ok and first[0][1].seq == 0):
        raise NotFound(f"{file} holds no events{f' of {namespace}' if namespace else ''}, so nothing was checked.")
    return _show_one(*first[0])
