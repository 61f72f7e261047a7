"""Lets a handler call an agent, which works in a run of its own while the caller waits durably."""

import asyncio
from functools import partial
from typing import Any

from statelayer.errors import BusinessError, CallFailed
from statelayer.model.calls import CALL_SUBSCRIPTION, call_path
from statelayer.model.decisions.progress import Park
from statelayer.model.decisions.waits import ForRun
from statelayer.model.events import StoredEvent, is_fact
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
from statelayer.store import log, runs


class CalledRuns:
    """The runs whose calls were open when the attempt began. One query reads them all, for each call's first look."""

    def __init__(self, journal: Journal) -> None:
        self._journal, self._one_at_a_time = journal, asyncio.Lock()
        self._unseen = journal.run.called_runs
        self._runs: dict[str, RunRecord] | None = None

    async def first_look(self, path: str) -> RunRecord | None:
        """The run may have ended since it was read. The commit that parks the caller finds that out."""
        if path not in self._unseen:
            return None
        async with self._one_at_a_time:
            if self._runs is None:
                journal = self._journal
                keys = [(journal.run.namespace, id) for id in self._unseen.values()]
                self._runs = await journal.with_retries(lambda: runs.by_keys(journal.engine.database, keys))
        return self._runs.pop(self._unseen.pop(path), None)


async def call_agent(call: Call, agent_id: str, input_json: str, called_runs: CalledRuns) -> Any:
    """Returns the agent's result, or raises `CallFailed`."""
    journal, run = call.journal, call.journal.run
    path = call_path(run.namespace, agent_id, run.id, run.effect_key, call.point.position)

    async def look() -> Ending | Park:
        if recorded_terms(call) is None:
            await _start(call, agent_id, Change(run.namespace, path, "set", input_json))
        called = await called_runs.first_look(path) or await _called_run(journal, agent_id, path)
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
    if event := await _version(journal, path, 1):
        key = (event.namespace, run_id(event.id, CALL_SUBSCRIPTION + agent_id))
        if found := await journal.with_retries(lambda: runs.by_keys(journal.engine.database, [key])):
            return found[key[1]]
    return journal.fail_attempt(_unknown_agent(agent_id))


async def _ending(journal: Journal, called: RunRecord) -> Ending:
    """The entry refers to the agent's result or error fact and has no copy of it, which a redaction would miss."""
    if called.status == "completed":
        result = await reads.latest(journal, called.result_path)
        if result is None or result.redacted or not is_fact(result):
            raise BusinessError("redacted", f"The result of {quoted(called.action_id)} was redacted.")
        journal.reads.add_events([result])
        return Ending("done", dumps(reads.reference_to(result)), result.value, at=called.ended_at)
    failure: dict[str, Any] = {"type": "business", "code": called.status, "runId": called.id, "errorFact": None}
    if called.status != "cancelled":
        error = from_json(called.error)
        failure.update(type=error["type"], code=error["code"])
        if fact := await reads.latest(journal, called.error_path):
            journal.reads.add_events([fact])
            failure["errorFact"] = [fact.path, fact.version]
    return Ending("failed", dumps(failure), error=await _error_of(journal, failure), at=called.ended_at)


async def _replay(journal: Journal, outcome: StepRecord) -> Any:
    if outcome.status != "done":
        raise await _error_of(journal, recorded_value(outcome))
    result = await reads.awaited_event(journal, outcome)
    return result.value if result else None


async def _error_of(journal: Journal, failure: dict[str, Any]) -> CallFailed:
    fact = failure["errorFact"] and await _version(journal, *failure["errorFact"])
    message = fact.value["error"]["message"] if fact and fact.value else f"The agent's run ended as {failure['code']}."
    return CallFailed(failure["code"], message, type=failure["type"], run_id=failure["runId"])


async def _version(journal: Journal, path: str, version: int) -> StoredEvent | None:
    found = await journal.with_retries(lambda: log.versions(journal.engine.database, [(path, version)]))
    return found.get((path, version))


def _unknown_agent(agent_id: str) -> RunFailure:
    return RunFailure(
        "validation", "unknown_agent", f"There is no agent {quoted(agent_id)}. Define it, and retry the run."
    )
