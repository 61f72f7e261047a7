"""Deletes, prunes and copies the checkpoints of LangGraph threads.

Deleted values are also erased from the log's history, so deleting and pruning need an admin's connection.
"""

from collections.abc import Collection, Iterable, Sequence
from itertools import groupby

from langgraph.checkpoint.serde.base import SerializerProtocol

from statelayer import InvalidState, State, Write
from statelayer.integrations.langgraph import threads
from statelayer.integrations.langgraph.encoding import DocumentEncoder, decode
from statelayer.integrations.langgraph.threads import GraphPaths, StoredCheckpoint
from statelayer.integrations.names import escape
from statelayer.integrations.whole_lists import whole_facts

_ERASE_BATCH_SIZE, _WRITE_BATCH_SIZE = 200, 8


async def _delete_thread(state: State, thread_id: str) -> None:
    """Erases a thread's pointers, then its checkpoints, and then their values.

    In that order, an interrupted deletion leaves no checkpoint whose values are missing, and can simply be repeated.
    """
    paths = await _paths(state, threads.namespace_of(thread_id))
    paths.sort(key=lambda path: (not path.endswith("/latest"), "/checkpoints/" not in path))
    await _erase(state, paths, "The thread was deleted.")


async def prune(state: State, serde: SerializerProtocol, thread_ids: Sequence[str], strategy: str) -> None:
    if isinstance(thread_ids, str) or strategy not in ("keep_latest", "delete"):
        raise ValueError("Give a list of thread ids, and the strategy keep_latest or delete.")
    for id in thread_ids:
        await (_delete_thread(state, id) if strategy == "delete" else _keep_latest(state, serde, id))


async def _keep_latest(state: State, serde: SerializerProtocol, thread_id: str) -> None:
    for graph, saved in _by_graph(await threads.checkpoints(state, f"{threads.namespace_of(thread_id)}/*")):
        latest = await state.read(graph.latest)
        kept = _needed_by(serde, latest.value if latest and latest.value else saved[0].id, saved)
        await _remove(state, graph, saved, {it.id for it in saved} - kept, "The thread was pruned.")


def _needed_by(serde: SerializerProtocol, id: str, saved: Sequence[StoredCheckpoint]) -> set[str]:
    """Returns the ids of a checkpoint and of the ancestors that are needed to load it.

    LangGraph rebuilds a delta channel from the writes of earlier checkpoints, back to the last that holds its full
    value.
    """
    by_id, kept = {it.id: it.document for it in saved}, {id}
    lacking = (
        set(decode(serde, by_id[id]["metadata"]).get("counters_since_delta_snapshot") or ()) if id in by_id else set()
    )
    while id in by_id and (lacking := lacking - by_id[id]["apart"].keys() - by_id[id]["values"].keys()):
        kept.add(id := by_id[id]["parent"])
    return kept


async def delete_for_runs(state: State, run_ids: Sequence[str]) -> None:
    """Erases the checkpoints that these LangGraph runs made, first moving each pointer to the newest that remains."""
    where = {"field": "$event.value.runId", "op": "in", "value": [escape(str(id)) for id in run_ids]}
    for graph, unwanted in _by_graph(await threads.checkpoints(state, f"{threads.ROOT}/*/*", where) if run_ids else []):
        saved, ids = await threads.checkpoints(state, graph.path), {it.id for it in unwanted}
        latest = await state.read(graph.latest)
        if latest and latest.value in ids:
            rest = [it.id for it in saved if it.id not in ids]
            await state.write(graph.latest, rest[0] if rest else None, expected_version=latest.version)
        await _remove(state, graph, saved, ids, "Its run was deleted.")


async def _remove(
    state: State, graph: GraphPaths, saved: Sequence[StoredCheckpoint], ids: Collection[str], reason: str
) -> None:
    """Erases the checkpoints in `ids`, their pending writes, and the values that no remaining checkpoint shares."""
    shared = {path for it in saved if it.id not in ids for path in it.channels.values()}
    prefixes = {path for it in saved if it.id in ids for path in it.channels.values()} - shared
    prefixes.update(path for id in ids for path in (graph.checkpoint(id), graph.writes(id)))

    def is_unwanted(path: str) -> bool:
        # A pending write lies one level below its prefix, and a part of a large document one level further.
        return not prefixes.isdisjoint(path.rsplit("/", up)[0] for up in range(3))

    unwanted = sorted(
        filter(is_unwanted, await _paths(state, graph.path)), key=lambda path: "/checkpoints/" not in path
    )
    await _erase(state, unwanted, reason)


async def copy_thread(state: State, serde: SerializerProtocol, source: str, target: str) -> None:
    """Copies a thread's checkpoints to a thread that has none.

    The pointers are read first and written last, so each leads to a complete checkpoint even if the source is in use.
    """
    old, new = threads.namespace_of(source), threads.namespace_of(target)
    if await whole_facts(state, f"{new}/*/latest", where="$event.value ne null"):
        raise InvalidState(f"The thread {target!r} has checkpoints already. Copy to a new one, or delete it first.")
    pointers, saved = await whole_facts(state, f"{old}/*/latest"), await threads.checkpoints(state, f"{old}/*")
    facts = [fact for kind in ("channels", "writes") for fact in await whole_facts(state, f"{old}/*/{kind}/**")]
    writes = [Write(new + fact.path.removeprefix(old), fact.value) for fact in facts]
    for it in saved:
        path = GraphPaths.named(target, it.graph.checkpoint_ns).checkpoint(it.id)
        writes += DocumentEncoder(serde).of_unknown_size().writes(path, {**it.document, "thread": escape(target)})
    writes += [Write(new + fact.path.removeprefix(old), fact.value) for fact in pointers]
    for start in range(0, len(writes), _WRITE_BATCH_SIZE):
        await state.write_many(writes[start : start + _WRITE_BATCH_SIZE])


def _by_graph(saved: Iterable[StoredCheckpoint]) -> list[tuple[GraphPaths, list[StoredCheckpoint]]]:
    return [
        (graph, list(group)) for graph, group in groupby(sorted(saved, key=lambda it: it.graph), lambda it: it.graph)
    ]


async def _paths(state: State, prefix: str) -> list[str]:
    """Lists the paths of the facts under a prefix. It reads a page at a time, because the values may be large."""
    page = await whole_facts(state, f"{prefix}/**", limit=1000)
    paths = [fact.path for fact in page]
    while page.next:
        page = await whole_facts(state, f"{prefix}/**", limit=1000, cursor=page.next)
        paths += [fact.path for fact in page]
    return paths


async def _erase(state: State, paths: list[str], reason: str) -> None:
    for start in range(0, len(paths), _ERASE_BATCH_SIZE):
        await state.erase(paths[start : start + _ERASE_BATCH_SIZE], reason=reason)
