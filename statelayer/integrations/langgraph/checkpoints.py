"""Saves and loads LangGraph checkpoints as facts. `threads.py` describes the paths.

Each graph in a thread has a pointer, a fact that holds the id of its latest checkpoint. The top-level graph's pointer
is written with an expected version, so of two invocations that race on one thread, only the first can save.
"""

from collections import OrderedDict
from collections.abc import Sequence
from itertools import islice
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import (
    WRITES_IDX_MAP,
    ChannelVersions,
    Checkpoint,
    CheckpointMetadata,
    CheckpointTuple,
    get_checkpoint_id,
    get_checkpoint_metadata,
)
from langgraph.checkpoint.serde.base import SerializerProtocol as Serde

from statelayer import Conflict, GuardFailed, State, VersionConflict, Write
from statelayer.integrations.langgraph import threads
from statelayer.integrations.langgraph.bridge import Operation
from statelayer.integrations.langgraph.encoding import DocumentEncoder, decode, fits_inline
from statelayer.integrations.langgraph.threads import GraphPaths, StoredCheckpoint
from statelayer.integrations.names import escape, segment

Writes = Sequence[tuple[str, Any]]
_MAX_REMEMBERED_VERSIONS = 20_000
# Stands in for a pointer's version once a checkpoint was refused, so that its successors are refused too.
_REFUSED = -1
# This many facts of the largest size still fit in the default limit on one request.
_MAX_WRITES_PER_REQUEST = 8


_Invocation = tuple[str, int]


def _invocation_of(graph: GraphPaths, config: RunnableConfig) -> _Invocation:
    """Identifies one invocation of a graph, by the runtime object that LangGraph creates for each.

    Pointer versions are remembered for each invocation. Otherwise an unrelated read, such as `get_state`, would refresh
    the version that an invocation expects, and hide a race.
    """
    return graph.path, id(config["configurable"].get("__pregel_runtime"))


class Checkpoints:
    """The async implementation behind `StateLayerSaver`.

    The serialiser is passed to each call, because LangGraph copies a saver and gives each copy its own.
    """

    def __init__(self) -> None:
        self._pointer_versions: OrderedDict[tuple[_Invocation, str | None], int] = OrderedDict()
        """For each invocation and checkpoint id, the pointer's version when that checkpoint was loaded or saved."""

    # Reading

    async def get(self, state: State, serde: Serde, config: RunnableConfig) -> CheckpointTuple | None:
        graph = GraphPaths.of(config)
        latest = await state.read(graph.latest)
        id = get_checkpoint_id(config) or (latest.value if latest else None)
        self._remember(_invocation_of(graph, config), id, latest.version if latest else 0)
        saved = await StoredCheckpoint.of(state, await state.read(graph.checkpoint(id))) if id else None
        return await saved.load(state, serde) if saved else None

    def listing(
        self,
        serde: Serde,
        config: RunnableConfig | None,
        filter: dict[str, Any] | None,
        before: RunnableConfig | None,
        limit: int | None,
    ) -> Operation[list[StoredCheckpoint]]:
        """Returns an operation that finds the matching checkpoints, newest first, without loading their values."""
        given, below = (config or {}).get("configurable", {}), get_checkpoint_id(before) if before else None
        thread, ns = given.get("thread_id"), given.get("checkpoint_ns")
        prefix = f"{threads.ROOT}/*/*" if thread is None else f"{threads.namespace_of(thread)}/*"

        def is_wanted(saved: StoredCheckpoint) -> bool:
            metadata = decode(serde, saved.document["metadata"]) if filter else {}
            return (
                ns in (None, saved.graph.checkpoint_ns)
                and given.get("checkpoint_id") in (None, saved.id)
                and (not below or saved.id < below)
                and all(name in metadata and metadata[name] == value for name, value in (filter or {}).items())
            )

        async def find(state: State) -> list[StoredCheckpoint]:
            return [*islice((it for it in await threads.checkpoints(state, prefix) if is_wanted(it)), limit)]

        return find

    def loading(self, serde: Serde, saved: StoredCheckpoint) -> Operation[CheckpointTuple]:
        return lambda state: saved.load(state, serde)

    # Writing

    async def put(
        self,
        state: State,
        serde: Serde,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new: ChannelVersions,
    ) -> RunnableConfig:
        """Saves a checkpoint.

        Very small channel values are stored inside it. Each larger one is a separate fact that is written only when it
        changes, and that later checkpoints share.
        """
        graph, id, parent, encoder = (
            GraphPaths.of(config),
            checkpoint["id"],
            get_checkpoint_id(config),
            DocumentEncoder(serde),
        )
        values, versions = checkpoint["channel_values"], checkpoint["channel_versions"]
        inline = {name: value for name, value in values.items() if fits_inline(value)}
        separate = {name: versions.get(name, id) for name in values if name not in inline}
        writes = [
            write
            for name, version in separate.items()
            if name in new or name not in versions or parent is None
            for write in encoder.writes(graph.channel(name, version), encoder.encode(values[name]))
        ]
        metadata = get_checkpoint_metadata(config, metadata)
        document = {
            "thread": escape(graph.thread_id),
            "ns": escape(graph.checkpoint_ns),
            "id": id,
            "parent": parent,
            "runId": escape(str(metadata["run_id"])) if "run_id" in metadata else None,
            "metadata": encoder.encode(metadata, is_metadata=True),
            "checkpoint": encoder.encode(
                {key: it for key, it in checkpoint.items() if key != "channel_values"}, is_metadata=True
            ),
            "values": {name: encoder.encode(value) for name, value in inline.items()},
            "apart": separate,
        }
        await self._commit_checkpoint(state, graph, config, id, writes + encoder.writes(graph.checkpoint(id), document))
        return graph.config(id)

    async def _commit_checkpoint(
        self, state: State, graph: GraphPaths, config: RunnableConfig, id: str, writes: list[Write]
    ) -> None:
        """Commits a checkpoint's facts, and moves the pointer to it.

        For the top-level graph, raises `VersionConflict` if the pointer has moved since this invocation loaded or saved
        the parent checkpoint.
        """
        writes = await self._commit_overflow(state, writes)
        if graph.checkpoint_ns:
            await state.write_many([*writes, Write(graph.latest, id)])
            return
        invocation = _invocation_of(graph, config)
        version = self._pointer_versions.get(
            (invocation, id), self._pointer_versions.get((invocation, get_checkpoint_id(config)))
        )
        if version is None:
            latest = await state.read(graph.latest)
            version = latest.version if latest else 0
        try:
            if version == _REFUSED:
                raise GuardFailed("It goes on from a checkpoint that was refused.")
            # A deleted pointer still has a version, but reading it returns nothing. So where no pointer was seen,
            # require that none exists instead of expecting version 0.
            guards = None if version else [{"path": graph.latest, "exists": False}]
            events = await state.write_many(
                [*writes, Write(graph.latest, id, expected_version=version or None)], guards=guards
            )
        except (VersionConflict, GuardFailed) as conflict:
            self._remember(invocation, id, _REFUSED)
            raise _race_error(graph, version, conflict) from None
        self._remember(invocation, id, events[-1].version)

    async def _commit_overflow(self, state: State, writes: list[Write]) -> list[Write]:
        """Commits leading writes in batches until the rest fit in one request, and returns the rest.

        Readers reach the early writes only through the last ones, so a crash in between exposes nothing incomplete.
        """
        while len(writes) > _MAX_WRITES_PER_REQUEST:
            await self.commit(state, writes[:_MAX_WRITES_PER_REQUEST])
            writes = writes[_MAX_WRITES_PER_REQUEST:]
        return writes

    async def commit(self, state: State, writes: Sequence[Write]) -> None:
        await state.write_many(writes)

    def _remember(self, invocation: _Invocation, id: str | None, version: int) -> None:
        self._pointer_versions[invocation, id] = version
        self._pointer_versions.move_to_end((invocation, id))
        if len(self._pointer_versions) > _MAX_REMEMBERED_VERSIONS:
            self._pointer_versions.popitem(last=False)

    async def put_writes(
        self, state: State, serde: Serde, config: RunnableConfig, writes: Writes, task_id: str, task_path: str
    ) -> None:
        """Saves what one task produced, which LangGraph calls pending writes, ahead of the next checkpoint."""
        if facts := self._task_facts(serde, config, writes, task_id, task_path):
            await self.commit(state, await self._commit_overflow(state, facts))

    def _task_facts(
        self, serde: Serde, config: RunnableConfig, writes: Writes, task_id: str, task_path: str
    ) -> list[Write]:
        """Converts a task's pending writes to facts.

        Its ordinary output is one fact, which is written only once. Its error, its interrupt and its resume values each
        have a fact of their own, which a later call replaces.
        """
        encoder, kinds = DocumentEncoder(serde), dict[int, dict[int, tuple[str, Any]]]()
        for index, write in enumerate(writes):
            special = WRITES_IDX_MAP.get(write[0], 0)
            kinds.setdefault(special, {})[special or index] = write
        path = f"{GraphPaths.of(config).writes(config['configurable']['checkpoint_id'])}/{segment(task_id)}"
        return [
            fact
            for special, group in kinds.items()
            for fact in encoder.writes(
                f"{path}~{-special}" if special else path,
                {
                    "task": task_id,
                    "path": task_path,
                    "writes": [[i, name, encoder.encode(it)] for i, (name, it) in group.items()],
                },
                if_absent=not special,
            )
        ]


def _race_error(graph: GraphPaths, version: int, conflict: Conflict) -> VersionConflict:
    return VersionConflict(
        f"Another caller has moved the thread {graph.thread_id!r} on, so this was not saved. Invoke it again.",
        path=graph.latest,
        expectedVersion=max(version, 0),
        actualVersion=conflict.fields.get("actualVersion", 0),
    )
