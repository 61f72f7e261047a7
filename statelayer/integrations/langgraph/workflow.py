"""A compiled graph as a workflow or an agent. Its thread's id is the run's effect key.

The graph commits through its run. So a node's facts commit with that node's output, and a worker that has lost its
lease saves no checkpoint.
"""

import asyncio
import json
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.serde.base import SerializerProtocol
from langgraph.checkpoint.serde.types import ERROR, INTERRUPT, RESUME
from langgraph.config import get_config
from langgraph.errors import GraphRecursionError
from langgraph.pregel import Pregel
from langgraph.runtime import get_runtime
from langgraph.types import Command, StateSnapshot
from pydantic_core import to_jsonable_python

from statelayer import Branch, BudgetExhausted, ConfigurationError, RunContext, State, TooLarge, Write
from statelayer.integrations.langgraph import threads
from statelayer.integrations.langgraph.checkpoints import Checkpoints, Writes
from statelayer.integrations.langgraph.saver import StateLayerSaver
from statelayer.integrations.langgraph.threads import Line

_KEY = "__statelayer_run"
_STEPS_AT_MOST, _LONGEST_UPDATE = 1000, 100_000


def current_run() -> RunContext:
    """The run, for the node that calls this. What it writes commits when the node returns, or not at all."""
    checkpoints: _ThroughRun | None = get_config()["configurable"].get(_KEY)
    task = get_runtime().execution_info
    if checkpoints is None or task is None:
        raise ConfigurationError('This graph is not running as a workflow. Register it: app.workflow("id")(graph).')
    return checkpoints.branch_of(task.task_id, task.checkpoint_ns, task.node_attempt)


def as_handler(graph: Any) -> Callable[[RunContext], Awaitable[Any]]:
    if not isinstance(graph, Pregel):
        raise ConfigurationError("Register the compiled graph: graph.compile().")

    async def handle(run: RunContext) -> Any:
        try:
            return await _Drive(graph, run).to_its_end()
        except GraphRecursionError:
            raise BudgetExhausted("recursion_limit", "The graph reached its recursion limit without ending.") from None

    return handle


class _ThroughRun(Checkpoints):
    def __init__(self, run: RunContext) -> None:
        super().__init__()
        self._run, self._in_turn = run, asyncio.Lock()
        self._nodes: dict[str, tuple[str, int, Branch]] = {}
        self.own, self.place, self.round = run.branch("graph"), threads.namespace_of(run.effect_key), 0

    def branch_of(self, task_id: str, checkpoint_ns: str, attempt: int) -> Branch:
        if self._nodes.get(task_id, ())[:2] != (checkpoint_ns, attempt):
            self._nodes[task_id] = (checkpoint_ns, attempt, self._run.branch(task_id))
        return self._nodes[task_id][2]

    async def commit(self, state: State, writes: Sequence[Write], *nodes: Branch) -> None:
        for write in writes:
            self.own.write(write.path, write.value, if_absent=write.if_absent)
        await self.own.commit(*nodes)

    async def _advance(self, state: State, line: Line, config: RunnableConfig, id: str, writes: list[Write]) -> None:
        async with self._in_turn:
            await self.commit(state, [*await self._all_but_the_last_few(state, writes), Write(line.latest, id)])

    async def put_writes(
        self,
        state: State,
        serde: SerializerProtocol,
        config: RunnableConfig,
        writes: Writes,
        task_id: str,
        task_path: str,
    ) -> None:
        """A node of a subgraph that hands off to its parent has no output of its own, and commits with the parent."""
        channels = dict(writes)
        nodes = [self._nodes.pop(id)[2] for id, (ns, *_) in list(self._nodes.items()) if task_id in ns or id == task_id]
        # An answer that a failed node had taken is given again by the retry.
        facts = self._task_facts(
            serde, config, [(ERROR, channels[ERROR])] if ERROR in channels else writes, task_id, task_path
        )
        facts += [Write(self.asked_at(interrupt.id), self.round) for interrupt in channels.get(INTERRUPT, ())]
        has_returned = ERROR not in channels and INTERRUPT not in channels and channels.keys() != {RESUME}
        async with self._in_turn:
            await self.commit(state, await self._all_but_the_last_few(state, facts), *nodes * has_returned)

    def asked_at(self, interrupt_id: str) -> str:
        return f"{self.place}/interrupts/{interrupt_id}"


class _Drive:
    """Runs the graph in rounds, each of which ends in questions or in the result. The fact `round` keeps its place."""

    def __init__(self, graph: Pregel[Any, Any, Any, Any], run: RunContext) -> None:
        self._run, self._checkpoints = run, _ThroughRun(run)
        saver = StateLayerSaver(run.state, serde=getattr(graph.checkpointer, "serde", None))
        saver._checkpoints = self._checkpoints
        self._graph, self._place = graph.copy({"checkpointer": saver}), self._checkpoints.place
        self._config: RunnableConfig = {
            "configurable": {"thread_id": run.effect_key, _KEY: self._checkpoints},
            "recursion_limit": (graph.config or {}).get("recursion_limit", _STEPS_AT_MOST),
        }

    async def to_its_end(self) -> Any:
        fact = await self._run.state.read(f"{self._place}/round")
        last: dict[str, Any] = fact.value if fact and fact.value else {"number": 0, "at": None, "asked": {}}
        snapshot = await self._graph.aget_state(self._config)
        while True:
            number = self._checkpoints.round = last["number"] + 1
            answers = {id: await self._run.branch(f"{number}:{id}").ask(it) for id, it in last["asked"].items()}
            if not self._stands_at_a_new_breakpoint(snapshot, last):
                await self._stream(await self._input(snapshot, answers))
                snapshot = await self._graph.aget_state(self._config)
            if not snapshot.next and not snapshot.interrupts:
                return self._result(snapshot.values)
            asked = {it.id: _as_json(it.value) for it in snapshot.interrupts} or {"next": {"next": list(snapshot.next)}}
            last = {"number": number, "at": _id_of(snapshot), "asked": asked}
            self._checkpoints.own.write(f"{self._place}/round", last)
            await self._checkpoints.own.commit()

    def _stands_at_a_new_breakpoint(self, snapshot: StateSnapshot, last: dict[str, Any]) -> bool:
        """After a crash just there, going on would pass it unasked."""
        before = self._graph.interrupt_before_nodes
        return _id_of(snapshot) != last["at"] and any(before == "*" or node in before for node in snapshot.next)

    async def _input(self, snapshot: StateSnapshot, answers: dict[str, Any]) -> Any:
        """An interrupt that this round has raised again took its answer before a crash, and must not get it twice."""
        if _id_of(snapshot) is None:
            return self._run.event.value if self._run.input is None else self._run.input
        fresh = {}
        for id in answers.keys() & {interrupt.id for interrupt in snapshot.interrupts}:
            asked = await self._run.state.read(self._checkpoints.asked_at(id))
            if asked is None or asked.value != self._checkpoints.round:
                fresh[id] = answers[id]
        return Command(resume=fresh) if fresh else None

    async def _stream(self, input: Any) -> None:
        parts = self._graph.astream(
            input, self._config, stream_mode=["updates", "custom"], subgraphs=True, durability="sync"
        )
        async for graph, mode, data in parts:
            update = {"graph": [name.partition(":")[0] for name in graph], mode: _as_json(data)}
            if len(json.dumps(update)) > _LONGEST_UPDATE:
                update[mode] = None
            self._checkpoints.own.write(f"{self._place}/updates", update)
            await self._checkpoints.own.commit()

    def _result(self, values: Any) -> Any:
        """The graph has done its work, so an output that is too large must not fail the run."""
        names = self._graph.output_channels
        output = _as_json(values if isinstance(names, str) else {it: values[it] for it in names if it in values})
        try:
            self._run.branch("never committed").write(f"{self._place}/output", output)
        except TooLarge:
            return {"tooLarge": True, "threadId": self._run.effect_key}
        return output


def _id_of(snapshot: StateSnapshot) -> str | None:
    return snapshot.config.get("configurable", {}).get("checkpoint_id")


def _as_json(value: Any) -> Any:
    return to_jsonable_python(value, fallback=repr, bytes_mode="base64", inf_nan_mode="strings")
