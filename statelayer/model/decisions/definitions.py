"""Definitions are facts under `/$system`, and a commit that changes any starts a new epoch."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from statelayer.errors import NotFound
from statelayer.model.decisions.appends import append
from statelayer.model.decisions.change_set import ChangeSet
from statelayer.model.decisions.hash_chain import Author
from statelayer.model.decisions.proposals import Proposal
from statelayer.model.events import StoredEvent, is_fact
from statelayer.model.paths import namespace_of, quoted
from statelayer.model.rules import Rules, definition_path
from statelayer.model.values import dumps, loads
from statelayer.model.writes import Change, Request


class Draft(NamedTuple):
    """A definition that passed its checks; `body` None removes it. `keeps_status` if its author gave none."""

    kind: str
    id: str
    body: dict[str, Any] | None
    keeps_status: bool = False

    @property
    def path(self) -> str:
        return definition_path(self.kind, self.id)


class DefinitionChanges(NamedTuple):
    """For each draft, the event before and the event that now stands; and the rules as they were."""

    before: list[StoredEvent | None]
    after: list[StoredEvent]
    rules: Rules


@dataclass(slots=True)
class Define(Proposal[DefinitionChanges]):
    changes_definitions = True

    author: Author
    drafts: Sequence[Draft]
    dry_run: bool = False

    def decide(self, ledger: ChangeSet) -> DefinitionChanges:
        before = [ledger.latest(namespace_of(draft.path), draft.path) for draft in self.drafts]
        changes = [change for draft, old in zip(self.drafts, before, strict=True) if (change := _change(draft, old))]
        events = append(ledger, self.author, [Request(changes)])
        after = [ledger.facts.get(draft.path) or old for draft, old in zip(self.drafts, before, strict=True)]
        ledger.changes_definitions = bool(events)
        if self.dry_run:
            ledger.undo()
        return DefinitionChanges(before, [event for event in after if event], ledger.rules)


def _change(draft: Draft, old: StoredEvent | None) -> Change | None:
    current = old.value_json if old is not None and is_fact(old) else None
    if draft.body is None:
        if current is None:
            raise NotFound(f"There is nothing in {draft.kind} with the id {quoted(draft.id)}.")
        return Change(namespace_of(draft.path), draft.path, "delete", "null")
    kept = {"status": loads(current)["status"]} if current and draft.keeps_status else {}
    text = dumps({**draft.body, **kept})
    return None if text == current else Change(namespace_of(draft.path), draft.path, "set", text)
