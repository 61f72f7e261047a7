"""What a person may do to a run. Each act is kept on the run, and is an event of its namespace."""

from dataclasses import dataclass
from typing import Literal

from statelayer.errors import InvalidState
from statelayer.model.decisions.appends import append
from statelayer.model.decisions.change_set import ChangeSet
from statelayer.model.decisions.hash_chain import Author
from statelayer.model.decisions.leases import enqueue, release
from statelayer.model.decisions.progress import outcome_step
from statelayer.model.decisions.proposals import Proposal
from statelayer.model.decisions.run_endings import end
from statelayer.model.decisions.triggers import terms_of
from statelayer.model.events import StoredEvent
from statelayer.model.runs import RunRecord, from_json
from statelayer.model.times import format_time
from statelayer.model.values import dumps, loads
from statelayer.model.writes import Request, own_change

Act = Literal["resume", "cancel", "retry"]


@dataclass(slots=True)
class Intervene(Proposal[RunRecord]):
    event: StoredEvent
    run_id: str
    kind: Act
    actor: str
    value_json: str = "null"

    def decide(self, ledger: ChangeSet) -> RunRecord:
        run = ledger.run(self.event.namespace, self.run_id)
        if run is None or not self._is_allowed(run):
            needs = {"resume": "is in needs_input", "cancel": "has not ended", "retry": "has ended uncompleted"}
            status = run.status if run else "missing"
            raise InvalidState(f"The run is {status}. You can {self.kind} only a run that {needs[self.kind]}.")
        run = self._note(ledger, run)
        if self.kind == "cancel":
            return end(ledger, run, "cancelled")
        return self._resume(ledger, run) if self.kind == "resume" else _revive(ledger, run)

    def size(self) -> tuple[int, int]:
        return 1, len(self.value_json)

    def _is_allowed(self, run: RunRecord) -> bool:
        if self.kind == "resume":
            return run.status == "needs_input"
        return not run.has_ended if self.kind == "cancel" else run.has_ended and run.status != "completed"

    def _note(self, ledger: ChangeSet, run: RunRecord) -> RunRecord:
        value = loads(self.value_json)
        change = own_change(interventions_path(run), {"kind": self.kind, "value": value})
        [event] = append(ledger, Author(self.actor, "api", self.event), [Request([change])])
        act = {"kind": self.kind, "actor": self.actor, "at": format_time(event.at_micros), "value": value}
        return run.changed(interventions=dumps([*(from_json(run.interventions) or ()), act]))

    def _resume(self, ledger: ChangeSet, run: RunRecord) -> RunRecord:
        call = run.agent_call
        node = call.node if call else ""
        ledger.steps.append(outcome_step(ledger, run, node, run.awaits or 0, "answer", self.actor, self.value_json))
        return release(ledger, run, prompt=None, awaits=None)


def interventions_path(run: RunRecord) -> str:
    return f"{run.namespace}/$runs/{run.id}"


def _revive(ledger: ChangeSet, run: RunRecord) -> RunRecord:
    """It takes the subscription's present timeout and retries: mending those is often why it is retried."""
    subscription = ledger.rules.subscription(run.subscription_id)
    terms = terms_of(subscription.spec) if subscription else {"time_left": run.timeout}
    ledger.put(ledger.revived, run.id, run.namespace)
    again = run.changed(attempt=run.attempt + 1, failures=0, losses=0, reason=None, error=None, ended_at=None, **terms)
    return enqueue(ledger, again)
