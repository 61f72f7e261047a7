"""The result of deciding a group of proposals. It never changes once it is made."""

from collections.abc import Mapping, Sequence, Set
from types import MappingProxyType
from typing import Any, NamedTuple

from statelayer.model.decisions.lookups import Lookup
from statelayer.model.decisions.rows import Rows
from statelayer.model.rules import Rules


class Outcome(NamedTuple):
    """What one proposal came to, if the snapshot was right."""

    result: Any
    error: Exception | None
    """The refusal to raise to the caller, in which case the proposal wrote nothing."""
    namespaces: Set[str]
    """The namespaces that it read or wrote."""
    unknown: Set[Lookup]
    """The lookups that the snapshot could not answer. The proposal was decided as if they had found nothing."""
    is_postponed: bool = False
    """True if it was not decided at all, because it needs a large value that this group has no room for."""


class HeadRead(NamedTuple):
    """Says that a unit read a namespace at this revision, which is None if the namespace had no head row."""

    unit: str
    namespace: str
    revision: int | None


class Plan(NamedTuple):
    """The rows to write, each proposal's outcome, and what must still be true when the rows are committed.

    The namespaces that the plan writes are divided into *units*. A unit commits or fails as a whole, and independently
    of the other units. Usually each namespace is a unit of its own; a proposal that reads or writes several of them
    joins those into one. A unit is named after one of its namespaces.

    A unit may commit only if every head that it writes (`HeadRow`) or reads (`heads_read`) still has the revision that
    the decision saw, and nothing that it assumed to be absent exists.
    """

    rules: Rules
    """The definitions that were applied. Nothing may commit if they have changed."""
    outcomes: Sequence[Outcome]
    """One for each proposal, in the same order."""
    rows: Rows
    units: Mapping[str, str]
    """The unit of each namespace that is written. It is empty if there is nothing to commit."""
    heads_read: Sequence[HeadRead]
    """The namespaces that units read and that the plan does not write."""
    assumed_absent: Sequence[tuple[str, Lookup]]
    """Pairs of a unit and a lookup that it assumed would find nothing."""
    left_out: Set[str] = frozenset()
    """The namespaces of the units that `without` has left out."""

    def without(self, units: Set[str]) -> "Plan":
        """Returns the plan with these units left out. Their proposals must be decided again."""
        if not units:
            return self
        left_out = {namespace for namespace, unit in self.units.items() if unit in units}
        return self._replace(
            rows=self.rows.without(left_out),
            units=MappingProxyType({name: unit for name, unit in self.units.items() if unit not in units}),
            heads_read=tuple(head for head in self.heads_read if head.unit not in units),
            assumed_absent=tuple((unit, lookup) for unit, lookup in self.assumed_absent if unit not in units),
            left_out=frozenset(self.left_out | left_out),
        )

    def units_touching(self, namespaces: Set[str]) -> set[str]:
        """Returns the units that write or read any of these namespaces."""
        writing = {self.units[namespace] for namespace in namespaces if namespace in self.units}
        return writing | {head.unit for head in self.heads_read if head.namespace in namespaces}

    def rows_of(self, committed: Set[str]) -> Rows:
        """Returns the rows of these namespaces, which must be among those that the plan writes."""
        return self.rows if len(committed) == len(self.units) else self.rows.without(self.units.keys() - committed)

    def namespaces_except(self, failed_units: Set[str]) -> Set[str]:
        """Returns the namespaces that the other units write."""
        if not failed_units:
            return self.units.keys()
        return {namespace for namespace, unit in self.units.items() if unit not in failed_units}
