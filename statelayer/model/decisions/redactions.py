"""Decides a redaction: the events that record it, and what is left of the runs that held the value."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from statelayer.model.chain_check import redactions_path
from statelayer.model.decisions.appends import append
from statelayer.model.decisions.change_set import ChangeSet
from statelayer.model.decisions.hash_chain import Author
from statelayer.model.decisions.interventions import interventions_path
from statelayer.model.decisions.leases import release
from statelayer.model.decisions.proposals import Proposal
from statelayer.model.events import is_fact
from statelayer.model.paths import namespace_of
from statelayer.model.runs import RunRecord, from_json
from statelayer.model.values import dumps, loads
from statelayer.model.writes import Change, Request, own_change


class Erasure(NamedTuple):
    """A path's versions from `first` to `last`."""

    path: str
    first: int
    last: int


class Erasing(NamedTuple):
    erasures: list[Erasure]
    runs: list[RunRecord]


@dataclass(slots=True)
class Redact(Proposal[Erasing]):
    """`runs` are the namespaces and ids of those that the events fired, or that wrote them.

    With `deletes`, each fact that is at the last version erased is deleted too.
    """

    actor: str
    reason: str
    erasures: Sequence[Erasure]
    runs: Sequence[tuple[str, str]]
    deletes: bool = False

    def decide(self, ledger: ChangeSet) -> Erasing:
        runs = [run for key in self.runs if (run := ledger.run(*key))]
        # An answer given to one of those runs is in the log too.
        answered = [run for run in runs if any(act["value"] is not None for act in from_json(run.interventions) or ())]
        answers = [event for run in answered if (event := ledger.latest(run.namespace, interventions_path(run)))]
        erasures = [*self.erasures, *(Erasure(event.path, 1, event.version) for event in answers)]
        acts = [
            own_change(
                redactions_path(namespace_of(path)),
                {"path": path, "fromVersion": first, "toVersion": last, "reason": self.reason},
            )
            for path, first, last in erasures
        ]
        for path, _, last in self.erasures if self.deletes else ():
            if (latest := ledger.latest(namespace_of(path), path)) and is_fact(latest) and latest.version == last:
                acts.append(Change(latest.namespace, path, "delete", "null"))
        append(ledger, Author(self.actor, "api"), [Request(acts)])
        return Erasing(erasures, [_erase(ledger, run) for run in runs])


def _erase(ledger: ChangeSet, run: RunRecord) -> RunRecord:
    """An attempt that is running still holds the value, so it loses its lease before it can write a copy."""
    erased = run.changed(
        prompt=None,
        result=None,
        input=None,
        error=run.error and dumps({**loads(run.error), "message": "Redacted."}),
        interventions=run.interventions and dumps([{**act, "value": None} for act in loads(run.interventions)]),
    )
    # An agent must not be called without its input, so the workflow's node makes the call again.
    is_recalled = run.has_ended and run.recall_at is not None
    if calls_again := run.input is not None and not is_recalled:
        erased = erased.changed(call=None, awaits=None)
    if run.status == "running":
        return release(ledger, erased, attempt=run.attempt + 1)
    if calls_again and not run.has_ended:
        return release(ledger, erased, due_at=None if run.is_blocked else ledger.now)
    # A write elsewhere may be waking it at this moment. Waking it here too keeps that from being overwritten.
    return ledger.put_run(erased, due_at=ledger.now if run.wait_path else run.due_at)
