"""Saving and loading checkpoints."""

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
from statelayer.integrations.langgraph.packing import Packer, is_tiny, unpack
from statelayer.integrations.langgraph.threads import Line, Saved
from statelayer.integrations.names import escape, segment

Writes = Sequence[tuple[str, Any]]
_REMEMBERED, _LOST = 20_000, -1
_AT_ONCE = 8


_Caller = tuple[str, int]


def _caller_of(line: Line, config: RunnableConfig) -> _Caller:
    """LangGraph makes a runtime for each invocation. So a look at a checkpoint does not count as the invocation's."""
    return line.path, id(config["configurable"].get("__pregel_runtime"))


class Checkpoints:
    """The serialiser is passed to each call, since LangGraph gives each copy of a saver its own."""

    def __init__(self) -> None:
        self._stood_at: OrderedDict[tuple[_Caller, str | None], int] = OrderedDict()
        """For a checkpoint that a caller has loaded or saved here: the version that its line's pointer then had."""

    # Reading

    async def get(self, state: State, serde: Serde, config: RunnableConfig) -> CheckpointTuple | None:
        line = Line.of(config)
        latest = await state.read(line.latest)
        id = get_checkpoint_id(config) or (latest.value if latest else None)
        self._remember(_caller_of(line, config), id, latest.version if latest else 0)
        saved = await Saved.of(state, await state.read(line.checkpoint(id))) if id else None
        return await saved.load(state, serde) if saved else None

    def listing(
        self,
        serde: Serde,
        config: RunnableConfig | None,
        filter: dict[str, Any] | None,
        before: RunnableConfig | None,
        limit: int | None,
    ) -> Operation[list[Saved]]:
        given, below = (config or {}).get("configurable", {}), get_checkpoint_id(before) if before else None
        thread, ns = given.get("thread_id"), given.get("checkpoint_ns")
        place = f"{threads.ROOT}/*/*" if thread is None else f"{threads.namespace_of(thread)}/*"

        def is_wanted(saved: Saved) -> bool:
            metadata = unpack(serde, saved.document["metadata"]) if filter else {}
            return (
                ns in (None, saved.line.checkpoint_ns)
                and given.get("checkpoint_id") in (None, saved.id)
                and (not below or saved.id < below)
                and all(name in metadata and metadata[name] == value for name, value in (filter or {}).items())
            )

        async def find(state: State) -> list[Saved]:
            return [*islice((it for it in await threads.checkpoints(state, place) if is_wanted(it)), limit)]

        return find

    def loading(self, serde: Serde, saved: Saved) -> Operation[CheckpointTuple]:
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
        line, id, parent, packer = Line.of(config), checkpoint["id"], get_checkpoint_id(config), Packer(serde)
        values, versions = checkpoint["channel_values"], checkpoint["channel_versions"]
        tiny = {name: value for name, value in values.items() if is_tiny(value)}
        apart = {name: versions.get(name, id) for name in values if name not in tiny}
        writes = [
            write
            for name, version in apart.items()
            if name in new or name not in versions or parent is None
            for write in packer.writes(line.channel(name, version), packer.pack(values[name]))
        ]
        metadata = get_checkpoint_metadata(config, metadata)
        document = {
            "thread": escape(line.thread_id),
            "ns": escape(line.checkpoint_ns),
            "id": id,
            "parent": parent,
            "runId": escape(str(metadata["run_id"])) if "run_id" in metadata else None,
            "metadata": packer.pack(metadata, is_public=True),
            "checkpoint": packer.pack(
                {key: it for key, it in checkpoint.items() if key != "channel_values"}, is_public=True
            ),
            "values": {name: packer.pack(value) for name, value in tiny.items()},
            "apart": apart,
        }
        await self._advance(state, line, config, id, writes + packer.writes(line.checkpoint(id), document))
        return line.config(id)

    async def _advance(self, state: State, line: Line, config: RunnableConfig, id: str, writes: list[Write]) -> None:
        """Commits it with its line's pointer, unless that has moved since the parent was loaded or saved."""
        writes = await self._all_but_the_last_few(state, writes)
        if line.checkpoint_ns:
            await state.write_many([*writes, Write(line.latest, id)])
            return
        caller = _caller_of(line, config)
        version = self._stood_at.get((caller, id), self._stood_at.get((caller, get_checkpoint_id(config))))
        if version is None:
            latest = await state.read(line.latest)
            version = latest.version if latest else 0
        try:
            if version == _LOST:
                raise GuardFailed("It goes on from a checkpoint that was refused.")
            # A pointer that was deleted has a version, which nobody was told.
            guards = None if version else [{"path": line.latest, "exists": False}]
            events = await state.write_many(
                [*writes, Write(line.latest, id, expected_version=version or None)], guards=guards
            )
        except (VersionConflict, GuardFailed) as conflict:
            self._remember(caller, id, _LOST)
            raise _raced(line, version, conflict) from None
        self._remember(caller, id, events[-1].version)

    async def _all_but_the_last_few(self, state: State, writes: list[Write]) -> list[Write]:
        """Writes what would not fit in one request, and returns the rest. Nothing leads to it until they commit."""
        while len(writes) > _AT_ONCE:
            await self.commit(state, writes[:_AT_ONCE])
            writes = writes[_AT_ONCE:]
        return writes

    async def commit(self, state: State, writes: Sequence[Write]) -> None:
        await state.write_many(writes)

    def _remember(self, caller: _Caller, id: str | None, version: int) -> None:
        self._stood_at[caller, id] = version
        self._stood_at.move_to_end((caller, id))
        if len(self._stood_at) > _REMEMBERED:
            self._stood_at.popitem(last=False)

    async def put_writes(
        self, state: State, serde: Serde, config: RunnableConfig, writes: Writes, task_id: str, task_path: str
    ) -> None:
        if facts := self._task_facts(serde, config, writes, task_id, task_path):
            await self.commit(state, await self._all_but_the_last_few(state, facts))

    def _task_facts(
        self, serde: Serde, config: RunnableConfig, writes: Writes, task_id: str, task_path: str
    ) -> list[Write]:
        """A task's output is written once. Its error, its interrupt and its answers each replace the last."""
        packer, kinds = Packer(serde), dict[int, dict[int, tuple[str, Any]]]()
        for place, write in enumerate(writes):
            special = WRITES_IDX_MAP.get(write[0], 0)
            kinds.setdefault(special, {})[special or place] = write
        path = f"{Line.of(config).writes(config['configurable']['checkpoint_id'])}/{segment(task_id)}"
        return [
            fact
            for special, some in kinds.items()
            for fact in packer.writes(
                f"{path}~{-special}" if special else path,
                {
                    "task": task_id,
                    "path": task_path,
                    "writes": [[i, name, packer.pack(it)] for i, (name, it) in some.items()],
                },
                if_absent=not special,
            )
        ]


def _raced(line: Line, version: int, conflict: Conflict) -> VersionConflict:
    return VersionConflict(
        f"Another caller has moved the thread {line.thread_id!r} on, so this was not saved. Invoke it again.",
        path=line.latest,
        expectedVersion=max(version, 0),
        actualVersion=conflict.fields.get("actualVersion", 0),
    )
