"""Where a thread's facts are, and how they are read. This is a stored format: `docs/formats.md` gives it."""

import asyncio
from collections.abc import Mapping
from typing import Any, NamedTuple

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import CheckpointTuple
from langgraph.checkpoint.serde.base import SerializerProtocol

from statelayer import Event, InvalidState, State
from statelayer.integrations.langgraph.packing import document_of, unpack
from statelayer.integrations.names import segment, unescape

ROOT = "/threads"


def namespace_of(thread_id: object) -> str:
    return f"{ROOT}/{segment(str(thread_id))}"


class Line(NamedTuple):
    """The checkpoints of one graph in one thread: the top one's, or those of one call of a subgraph."""

    thread_id: str
    checkpoint_ns: str
    path: str

    @staticmethod
    def named(thread_id: str, checkpoint_ns: str) -> "Line":
        return Line(
            thread_id,
            checkpoint_ns,
            f"{namespace_of(thread_id)}/{'graph:' * bool(checkpoint_ns)}{segment(checkpoint_ns or 'graph')}",
        )

    @staticmethod
    def of(config: RunnableConfig) -> "Line":
        return Line.named(str(config["configurable"]["thread_id"]), config["configurable"].get("checkpoint_ns") or "")

    @property
    def latest(self) -> str:
        return f"{self.path}/latest"

    def checkpoint(self, id: str) -> str:
        return f"{self.path}/checkpoints/{segment(id)}"

    def channel(self, name: str, version: object) -> str:
        return f"{self.path}/channels/{segment(name)}/{segment(str(version))}"

    def writes(self, checkpoint_id: str) -> str:
        return f"{self.path}/writes/{segment(checkpoint_id)}"

    def config(self, id: str) -> RunnableConfig:
        return {"configurable": {"thread_id": self.thread_id, "checkpoint_ns": self.checkpoint_ns, "checkpoint_id": id}}


class Saved(NamedTuple):
    """A checkpoint, without the values that are stored apart."""

    line: Line
    id: str
    document: dict[str, Any]

    @staticmethod
    async def of(state: State, fact: Event | None) -> "Saved | None":
        if (document := await document_of(state, fact)) is None:
            return None
        return Saved(Line.named(unescape(document["thread"]), unescape(document["ns"])), document["id"], document)

    @property
    def channels(self) -> Mapping[str, str]:
        """The path of each value that is stored apart."""
        return {name: self.line.channel(name, version) for name, version in self.document["apart"].items()}

    async def load(self, state: State, serde: SerializerProtocol) -> CheckpointTuple:
        line, document, channels = self.line, self.document, self.channels
        writes, *facts = await asyncio.gather(self._writes(state, serde), *map(state.read, channels.values()))
        values = {name: unpack(serde, packed) for name, packed in document["values"].items()}
        for (name, path), fact in zip(channels.items(), facts, strict=True):
            if (packed := await document_of(state, fact)) is None:
                raise InvalidState(f"The value at {path} has been erased, so this checkpoint cannot be loaded.")
            values[name] = unpack(serde, packed)
        checkpoint: Any = {**unpack(serde, document["checkpoint"]), "channel_values": values}
        parent = line.config(document["parent"]) if document["parent"] else None
        return CheckpointTuple(line.config(self.id), checkpoint, unpack(serde, document["metadata"]), parent, writes)

    async def _writes(self, state: State, serde: SerializerProtocol) -> list[tuple[str, str, Any]]:
        tasks = [await document_of(state, fact) for fact in await state.facts(f"{self.line.writes(self.id)}/*")]
        ordered = sorted((task["path"], task["task"], *write) for task in tasks if task for write in task["writes"])
        return [(task, channel, unpack(serde, packed)) for _, task, _, channel, packed in ordered]


async def checkpoints(state: State, place: str, where: Any = None) -> list[Saved]:
    """The newest first. `place` is a line's path, or a pattern for several."""
    saved = [await Saved.of(state, fact) for fact in await state.facts(f"{place}/checkpoints/*", where=where)]
    return sorted(filter(None, saved), key=lambda it: it.id, reverse=True)
