"""Declares what a commit does to each table. To add a table to the commit, add a line to `TABLE_CHANGES`.

A change takes its rows from a plan. A row is any object with an attribute for each column, of the same name unless
`attributes` says otherwise. `saving.py` turns each change into a statement of its own, and `postgres/commit.py` turns
all of them into one. Neither knows any particular table.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from operator import attrgetter
from typing import Any

from sqlalchemy import Table

from statelayer.model.decisions.rows import HeadRow, Receipt, RetriedRun, RootRunCount, Rows, WakeUp
from statelayer.model.events import StoredEvent
from statelayer.model.runs import RunRecord, StepRecord
from statelayer.store.schema import current, events, heads, outbox, receipts, roots, runs, steps


@dataclass(frozen=True, eq=False)
class TableChange:
    table: Table
    rows: Callable[[Rows], Sequence[Any]]
    attributes: Mapping[str, str] = field(default_factory=dict, kw_only=True)

    @property
    def columns(self) -> Sequence[str]:
        """The columns that each row supplies. `namespace` is always one of them."""
        return self.table.c.keys()

    @cached_property
    def values_of(self) -> Callable[[Any], tuple[Any, ...]]:
        """A function that gives a row's values, in the order of `columns`."""
        return attrgetter(*(self.attributes.get(column, column) for column in self.columns))


class Insert(TableChange):
    """Adds rows. A row whose key exists is an error."""


class Upsert(TableChange):
    """Adds rows, and replaces those whose key exists."""


@dataclass(frozen=True, eq=False)
class Delete(TableChange):
    """Deletes the rows with the same primary key, if there are any."""

    unique_column: str | None = None
    """An indexed column that identifies a row by itself. It is required if rows can change without the head's lock."""

    @property
    def columns(self) -> Sequence[str]:
        return self.table.primary_key.columns.keys()


@dataclass(frozen=True, eq=False)
class Update(TableChange):
    """Sets the column `sets` wherever the column `where` matches, in any namespace. All rows set the same value."""

    sets: str
    where: str

    @property
    def columns(self) -> Sequence[str]:
        return ["namespace", self.where, self.sets]


def _retried_runs(rows: Rows) -> list[RetriedRun]:
    """Leaves out a run that was retried and has ended again within one plan, since its row is simply replaced."""
    retried = rows.added(RetriedRun)
    ended = {run.id for run in rows.changed(RunRecord) if run.has_ended} if retried else set()
    return [run for run in retried if run.id not in ended]


def _ended_runs(rows: Rows) -> list[RunRecord]:
    return [run for run in rows.changed(RunRecord) if run.has_ended]


_EVENT = {"value": "value_json", "run": "trigger_json", "reads": "reads_json", "at": "at_micros"}

TABLE_CHANGES: Sequence[TableChange] = (
    # A new head is a plain insert, so that of two commits which begin the same namespace one fails.
    Insert(heads, lambda rows: [it for it in rows.changed(HeadRow) if it.previous_revision is None]),
    Upsert(heads, lambda rows: [it for it in rows.changed(HeadRow) if it.previous_revision is not None]),
    Insert(events, lambda rows: rows.added(StoredEvent), attributes=_EVENT),
    Upsert(current, lambda rows: [it for it in rows.changed(StoredEvent) if it.op != "delete"], attributes=_EVENT),
    Delete(current, lambda rows: [it for it in rows.changed(StoredEvent) if it.op == "delete"]),
    Insert(receipts, lambda rows: rows.changed(Receipt)),
    Upsert(roots, lambda rows: [it for it in rows.changed(RootRunCount) if it.is_stored]),
    # A run is in `outbox` until it ends and in `runs` afterwards. A retry moves it back.
    Upsert(outbox, lambda rows: [it for it in rows.changed(RunRecord) if not it.has_ended]),
    Delete(outbox, _ended_runs, unique_column="id"),
    Upsert(runs, _ended_runs),
    Delete(runs, _retried_runs, unique_column="id"),
    Insert(steps, lambda rows: rows.added(StepRecord)),
    Update(outbox, lambda rows: rows.added(WakeUp), sets="due_at", where="wait_path"),
)
