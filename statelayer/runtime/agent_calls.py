"""Lets a handler call an agent, which works in a run of its own while the caller waits durably."""

from functools import partial
from typing import Any

from statelayer.errors import CallFailed
from statelayer.model.calls import CALL_SUBSCRIPTION, call_path
from statelayer.model.decisions.progress import Park
from statelayer.model.decisions.waits import ForRun
from statelayer.model.ids import run_id
from statelayer.model.paths import quoted
from statelayer.model.runs import RunRecord, StepRecord, from_json
from statelayer.model.values import dumps
from statelayer.model.writes import Change, Request
from statelayer.runtime import reads
from statelayer.runtime.failures import RunFailure
from statelayer.runtime.journal import Journal
from statelayer.runtime.record import recorded_value
from statelayer.runtime.turns import Call, Ending, perform
from statelayer.runtime.waits import hold_start, recorded_terms, until_over
from statelayer.store import runs


async def call_agent(call: Call, agent_id: str, input_json: str) -> Any:
    """Returns the agent's result, or raises `CallFailed`. The record refers to the result's fact."""
    journal, run = call.journal, call.journal.run
    path = call_path(run.namespace, agent_id, run.id, run.effect_key, call.point.position)

    async def look() -> Ending | Park:
        if recorded_terms(call) is None:
            await _start(call, agent_id, Change(run.namespace, path, "set", input_json))
        called = await _called_run(journal, agent_id, path)
        return await _ending(journal, called) if called.has_ended else Park(None, awaited=[ForRun(called.id)])

    execute = partial(until_over, journal, look, run.namespace)
    return await perform(call._replace(called_path=path), execute, partial(_replay, journal))


async def _start(call: Call, agent_id: str, request: Change) -> None:
    journal, rulebook = call.journal, call.journal.engine.rulebook
    if agent_id not in rulebook.rules.by_kind["agents"]:
        rules = await journal.with_retries(rulebook.refresh)
        if agent_id not in rules.by_kind["agents"]:
            journal.fail_attempt(_unknown_agent(agent_id))
    journal.hold_write(Request([request]))
    hold_start(call, None)
    await journal.commit()


async def _called_run(journal: Journal, agent_id: str, path: str) -> RunRecord:
    if event := await reads.latest(journal, path):
        key = (event.namespace, run_id(event.id, CALL_SUBSCRIPTION + agent_id))
        if found := await journal.with_retries(lambda: runs.by_keys(journal.engine.database, [key])):
            return found[key[1]]
    return journal.fail_attempt(_unknown_agent(agent_id))


async def _ending(journal: Journal, called: RunRecord) -> Ending:
    result_path = f"{called.namespace}/agents/{called.action_id}/results/{called.event_id}"
    if called.status == "completed" and (result := await reads.latest(journal, result_path)):
        journal.reads.add([(result.path, result.version)])
        return Ending("done", dumps(reads.reference_to(result)), result.value, at=called.ended_at)
    cancelled = {"type": "business", "code": "cancelled", "message": f"The run of {called.action_id} was cancelled."}
    failure = {**(cancelled if called.status == "cancelled" else from_json(called.error)), "runId": called.id}
    return Ending("failed", dumps(failure), error=_error_of(failure), at=called.ended_at)


async def _replay(journal: Journal, outcome: StepRecord) -> Any:
    if outcome.status != "done":
        raise _error_of(recorded_value(outcome))
    result = await reads.awaited_event(journal, outcome)
    return result.value if result else None


def _error_of(failure: dict[str, Any]) -> CallFailed:
    return CallFailed(failure["code"], failure["message"], type=failure["type"], run_id=failure["runId"])


def _unknown_agent(agent_id: str) -> RunFailure:
    return RunFailure(
        "validation", "unknown_agent", f"There is no agent {quoted(agent_id)}. Define it, and retry the run."
    )
