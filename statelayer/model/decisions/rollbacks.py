"""Decides a rollback, which stores an earlier version of a definition again as the newest."""

from collections.abc import Sequence
from dataclasses import dataclass

from statelayer.model.decisions.change_set import ChangeSet
from statelayer.model.decisions.definitions import Define, DefinitionChanges, Draft
from statelayer.model.decisions.hash_chain import Author
from statelayer.model.decisions.lookups import Lookup
from statelayer.model.decisions.proposals import Proposal
from statelayer.model.rules import Rules


@dataclass(slots=True)
class RollBack(Proposal[DefinitionChanges]):
    """Proposes to store an earlier version. The status is decided under the lock, so a racing pause is not undone."""

    changes_definitions = True

    author: Author
    earlier: Draft

    def decide(self, change_set: ChangeSet) -> DefinitionChanges:
        draft = self.earlier
        if draft.kind == "subscriptions" and draft.body is not None:
            status = _status_after(change_set.rules, draft.id, draft.body["status"])
            draft = draft._replace(body={**draft.body, "status": status})
        return Define(self.author, [draft]).decide(change_set)

    def namespaces(self) -> Sequence[str]:
        return Define(self.author, [self.earlier]).namespaces()

    def lookups(self, rules: Rules) -> list[Lookup]:
        return Define(self.author, [self.earlier]).lookups(rules)


def _status_after(rules: Rules, id: str, earlier: str) -> str:
    """Returns a subscription's status after a rollback. A pause is an operator's act, and not part of a version."""
    current = rules.subscription(id)
    present = current.spec.status if current else "published"
    status = present if "paused" in (present, earlier) else earlier
    # The runs of one that was paused, and then deleted or made a draft, are still held. Publishing would release them.
    return "paused" if status == "published" and id in rules.paused else status
