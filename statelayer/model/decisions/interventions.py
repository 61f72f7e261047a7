"""Decides interventions: resuming, cancelling and retrying a run. Each is recorded on the run and as an event."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from statelayer.errors import InvalidState
from statelayer.model.decisions.appends import append
from statelayer.model.decisions.change_set import ChangeSet
from statelayer.model.decisions.hash_chain import Author
from statelayer.model.decisions.leases import release
from statelayer.model.decisions.lookups import Lookup, RunOf
from statelayer.model.decisions.progress import outcome_step
from statelayer.model.decisions.proposals import Proposal
from statelayer.model.decisions.run_endings import end, restart
from statelayer.model.events import StoredEvent
from statelayer.model.rules import Rules
from statelayer.model.runs import RunRecord, from_json
from statelayer.model.times import format_time
from statelayer.model.values import dumps, loads
from statelayer.model.writes import Request, own_change

Act = Literal["resume", "cancel", "retry"]


@dataclass(slots=True)
class Intervene(Proposal[RunRecord]):
    """Proposes to resume, cancel or retry the run of `event`. `value_json` is the answer that resumes it."""

    event: StoredEvent
    run_id: str
    kind: Act
    actor: str
    value_json: str = "null"

    def decide(self, change_set: ChangeSet) -> RunRecord:
        run = change_set.run(self.event.namespace, self.run_id)
        if run is None or not self._is_allowed(run):
            needs = {"resume": "is in needs_input", "cancel": "has not ended", "retry": "has ended uncompleted"}
            status = run.status if run else "missing"
            raise InvalidState(f"The run is {status}. You can {self.kind} only a run that {needs[self.kind]}.")
        run = self._record(change_set, run)
        if self.kind == "cancel":
            return end(change_set, run, "cancelled")
        return self._resume(change_set, run) if self.kind == "resume" else restart(change_set, run)

    def namespaces(self) -> Sequence[str]:
        return [self.event.namespace]

    def lookups(self, rules: Rules) -> list[Lookup]:
        return [RunOf(self.event.namespace, self.run_id)]

    def size(self) -> tuple[int, int]:
        return 1, len(self.value_json)

    def _is_allowed(self, run: RunRecord) -> bool:
        if self.kind == "resume":
            return run.status == "needs_input"
        return not run.has_ended if self.kind == "cancel" else run.has_ended and run.status != "completed"

    def _record(self, change_set: ChangeSet, run: RunRecord) -> RunRecord:
        value = loads(self.value_json)
        change = own_change(interventions_path(run), {"kind": self.kind, "value": value})
        [event] = append(change_set, Author(self.actor, "api", self.event), [Request([change])])
        act = {"kind": self.kind, "actor": self.actor, "at": format_time(event.at_micros), "value": value}
        return run.changed(interventions=dumps([*(from_json(run.interventions) or ()), act]))

    def _resume(self, change_set: ChangeSet, run: RunRecord) -> RunRecord:
        call = run.agent_call
        node = call.node if call else ""
        change_set.append(outcome_step(change_set, run, node, run.awaits or 0, "answer", self.actor, self.value_json))
        return release(change_set, run, prompt=None, awaits=None)


def interventions_path(run: RunRecord) -> str:
    return f"{run.namespace}/$runs/{run.id}"
