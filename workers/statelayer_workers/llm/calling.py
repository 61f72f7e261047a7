"""One agent calls another: the call is a fact, which starts a run of its own, and the caller waits parked."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from statelayer import Branch, InvalidState, Run, State
from statelayer.model.definitions.llm import Tool
from statelayer.model.ids import run_id
from statelayer.model.runs import StepRecord, from_json
from statelayer.model.times import SECOND
from statelayer.model.values import encode_value
from statelayer.model.writes import Change, Request
from statelayer.runtime.journal import Journal
from statelayer_workers.executors.polling import look_again_later
from statelayer_workers.llm import results
from statelayer_workers.llm.results import Result

_STEP = "hand over"


async def call_agent(journal: Journal, branch: Branch, tool: Tool, request: Any) -> Result:
    """An attempt that ends in an `execution` error is followed by another, up to the tool's `maxAttempts`."""
    for _ in range(tool.max_attempts):
        try:
            call = await branch.step(_STEP, _hand_over, journal, branch, str(tool.agent_id), request)
        except Exception as error:
            return results.of_error(error)
        result = await _outcome(journal, branch, tool, call)
        if result["ok"] or result["error"]["type"] != "execution":
            break
    return result


async def _hand_over(journal: Journal, branch: Branch, agent_id: str, request: Any) -> dict[str, Any]:
    path = f"{journal.run.namespace}/agents/{agent_id}/calls/{run_id(journal.run.id, branch.effect_key)}"
    journal.hold_write(
        Request([Change(journal.run.namespace, path, "set", encode_value(request, journal.engine.settings))])
    )
    return {"path": path, "agentId": agent_id, "at": journal.engine.clock.now()}


async def _outcome(journal: Journal, branch: Branch, tool: Tool, call: dict[str, Any]) -> Result:
    """Kept once it is known, since the other run may be retried by hand later."""
    name = f"outcome of {call['path'][-12:]}"
    result: Result = {} if branch.has_done(name) else await _look(journal, branch.state, tool, call)
    kept: Result = await branch.step(name, result.copy)
    return kept


async def _look(journal: Journal, state: State, tool: Tool, call: dict[str, Any]) -> Result:
    run = await _run_of(state, call)
    if run is None:
        return results.failure("validation", "unknown_agent", f"There is no agent {call['agentId']!r}.")
    if run.status == "completed":
        return results.success(run.result)
    if run.ended_at:
        return (
            results.failure(**run.error.to_dict())
            if run.error
            else results.failure("business", run.status, "It was cancelled.")
        )
    if journal.engine.clock.now() < call["at"] + tool.timeout_seconds * SECOND:
        await look_again_later(journal, call["at"], min(tool.timeout_seconds / 4, 10))
    await _cancel(state, run)
    return results.of_error(TimeoutError())


async def cancel_calls(state: State, record: Sequence[StepRecord]) -> None:
    for step in record:
        if step.name.endswith(f":{_STEP}") and step.value and (run := await _run_of(state, from_json(step.value))):
            await _cancel(state, run)


async def _cancel(state: State, run: Run) -> None:
    with suppress(InvalidState):
        await state.cancel(run.id)


async def _run_of(state: State, call: dict[str, Any]) -> Run | None:
    event = await state.read_version(call["path"], 1)
    return await state.run(run_id(event.id, f"$call:{call['agentId']}")) if event else None
