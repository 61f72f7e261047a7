"""Deleting, pruning and copying threads. What is deleted is erased from the log too, which takes an admin."""

from collections.abc import Collection, Iterable, Sequence
from itertools import groupby

from langgraph.checkpoint.serde.base import SerializerProtocol

from statelayer import InvalidState, State, Write
from statelayer.integrations.langgraph import threads
from statelayer.integrations.langgraph.packing import Packer, unpack
from statelayer.integrations.langgraph.threads import Line, Saved
from statelayer.integrations.names import escape

_ERASED_AT_ONCE, _WRITTEN_AT_ONCE = 200, 8


async def _delete_thread(state: State, thread_id: str) -> None:
    """Pointers go first and values last, so that one cut short leaves nothing half there, and can be repeated."""
    paths = await _paths(state, threads.namespace_of(thread_id))
    paths.sort(key=lambda path: (not path.endswith("/latest"), "/checkpoints/" not in path))
    await _erase(state, paths, "The thread was deleted.")


async def prune(state: State, serde: SerializerProtocol, thread_ids: Sequence[str], strategy: str) -> None:
    if isinstance(thread_ids, str) or strategy not in ("keep_latest", "delete"):
        raise ValueError("Give a list of thread ids, and the strategy keep_latest or delete.")
    for id in thread_ids:
        await (_delete_thread(state, id) if strategy == "delete" else _keep_latest(state, serde, id))


async def _keep_latest(state: State, serde: SerializerProtocol, thread_id: str) -> None:
    for line, saved in _by_line(await threads.checkpoints(state, f"{threads.namespace_of(thread_id)}/*")):
        latest = await state.read(line.latest)
        kept = _needed_by(serde, latest.value if latest and latest.value else saved[0].id, saved)
        await _remove(state, line, saved, {it.id for it in saved} - kept, "The thread was pruned.")


def _needed_by(serde: SerializerProtocol, id: str, saved: Sequence[Saved]) -> set[str]:
    """A delta channel is rebuilt from its ancestors' writes, back to the last that holds it whole."""
    by_id, kept = {it.id: it.document for it in saved}, {id}
    lacking = (
        set(unpack(serde, by_id[id]["metadata"]).get("counters_since_delta_snapshot") or ()) if id in by_id else set()
    )
    while id in by_id and (lacking := lacking - by_id[id]["apart"].keys() - by_id[id]["values"].keys()):
        kept.add(id := by_id[id]["parent"])
    return kept


async def delete_for_runs(state: State, run_ids: Sequence[str]) -> None:
    where = {"field": "$event.value.runId", "op": "in", "value": [escape(str(id)) for id in run_ids]}
    for line, doomed in _by_line(await threads.checkpoints(state, f"{threads.ROOT}/*/*", where) if run_ids else []):
        saved, ids = await threads.checkpoints(state, line.path), {it.id for it in doomed}
        latest = await state.read(line.latest)
        if latest and latest.value in ids:
            rest = [it.id for it in saved if it.id not in ids]
            await state.write(line.latest, rest[0] if rest else None, expected_version=latest.version)
        await _remove(state, line, saved, ids, "Its run was deleted.")


async def _remove(state: State, line: Line, saved: Sequence[Saved], ids: Collection[str], reason: str) -> None:
    """With their writes, and the values that no other checkpoint shares."""
    shared = {path for it in saved if it.id not in ids for path in it.channels.values()}
    tops = {path for it in saved if it.id in ids for path in it.channels.values()} - shared
    tops.update(path for id in ids for path in (line.checkpoint(id), line.writes(id)))

    def is_doomed(path: str) -> bool:
        return not tops.isdisjoint(path.rsplit("/", up)[0] for up in range(3))

    doomed = sorted(filter(is_doomed, await _paths(state, line.path)), key=lambda path: "/checkpoints/" not in path)
    await _erase(state, doomed, reason)


async def copy_thread(state: State, serde: SerializerProtocol, source: str, target: str) -> None:
    """The pointers are read first and written last, so they lead to checkpoints that are whole."""
    old, new = threads.namespace_of(source), threads.namespace_of(target)
    if await state.facts(f"{new}/*/latest", where="$event.value ne null"):
        raise InvalidState(f"The thread {target!r} has checkpoints already. Copy to a new one, or delete it first.")
    pointers, saved = await state.facts(f"{old}/*/latest"), await threads.checkpoints(state, f"{old}/*")
    facts = [fact for kind in ("channels", "writes") for fact in await state.facts(f"{old}/*/{kind}/**")]
    writes = [Write(new + fact.path.removeprefix(old), fact.value) for fact in facts]
    for it in saved:
        path = Line.named(target, it.line.checkpoint_ns).checkpoint(it.id)
        writes += Packer(serde).measured().writes(path, {**it.document, "thread": escape(target)})
    writes += [Write(new + fact.path.removeprefix(old), fact.value) for fact in pointers]
    for start in range(0, len(writes), _WRITTEN_AT_ONCE):
        await state.write_many(writes[start : start + _WRITTEN_AT_ONCE])


def _by_line(saved: Iterable[Saved]) -> list[tuple[Line, list[Saved]]]:
    return [(line, list(some)) for line, some in groupby(sorted(saved, key=lambda it: it.line), lambda it: it.line)]


async def _paths(state: State, place: str) -> list[str]:
    """A page at a time, since the values may be large."""
    page = await state.facts(f"{place}/**", limit=1000)
    paths = [fact.path for fact in page]
    while page.next:
        page = await state.facts(f"{place}/**", limit=1000, cursor=page.next)
        paths += [fact.path for fact in page]
    return paths


async def _erase(state: State, paths: list[str], reason: str) -> None:
    for start in range(0, len(paths), _ERASED_AT_ONCE):
        await state.erase(paths[start : start + _ERASED_AT_ONCE], reason=reason)
