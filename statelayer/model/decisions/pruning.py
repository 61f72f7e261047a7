"""Decides which completed runs lose their records. `operations/pruning.py` deletes the steps in the same commit."""

from collections.abc import Sequence
from dataclasses import dataclass

from statelayer.model.calls import caller_of
from statelayer.model.decisions.change_set import ChangeSet
from statelayer.model.decisions.lookups import Lookup, RunOf
from statelayer.model.decisions.proposals import Proposal
from statelayer.model.rules import Rules
from statelayer.model.runs import RunRecord


def may_prune(run: RunRecord, caller: RunRecord | None) -> bool:
    """A caller that has not completed may yet be woken or retried, and would then look at the run again."""
    is_settled = run.status == "completed" and not run.is_in_outbox and not run.pruned
    return is_settled and (caller is None or caller.status == "completed")


@dataclass(slots=True)
class Prune(Proposal[list[RunRecord]]):
    """Proposes to prune the runs with these namespaces and ids. Its result is those that it pruned, as they were."""

    runs: Sequence[tuple[str, str]]

    def decide(self, change_set: ChangeSet) -> list[RunRecord]:
        pruned = []
        for namespace, id in self.runs:
            # The rows of an archived namespace are on their way to its file, or back.
            if not change_set.head(namespace).archived and (run := change_set.run(namespace, id)):
                caller_id = caller_of(run.subscription_id, run.path)
                if may_prune(run, change_set.run(namespace, caller_id) if caller_id else None):
                    change_set.put_run(run, pruned=True, has_steps=False, prompt=None, input=None, result=None)
                    pruned.append(run)
        return pruned

    def namespaces(self) -> Sequence[str]:
        return [namespace for namespace, _ in self.runs]

    def lookups(self, rules: Rules) -> list[Lookup]:
        return [RunOf(namespace, id) for namespace, id in self.runs]

    def size(self) -> tuple[int, int]:
        return len(self.runs), 0
