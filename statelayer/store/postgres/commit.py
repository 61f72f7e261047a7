"""The one statement that commits a group.

It first takes the lock that keeps definitions still, and checks the epoch. It then moves each head, in sorted order,
if that head still has the revision that the decision saw and nothing that the decision took to be absent is there.
Every other row is written only if its own namespace's head moved. So a stale namespace writes nothing, raises
nothing, and costs the rest of the group nothing.

The rows of each part travel as one parameter, and the text holds only the parts that have rows. Where no part has more
than one row, as for a lone write, the fields are parameters themselves, which PostgreSQL starts on sooner.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain, count
from typing import Any, NamedTuple

from sqlalchemy import Column, Table
from sqlalchemy.dialects.postgresql import asyncpg

from statelayer.model.decisions.change_set import ChangeSet
from statelayer.model.decisions.snapshot import Needs, ReceiptOf
from statelayer.store.postgres.packing import pack, unpacking
from statelayer.store.query import Row, on_conflict_update, sql_type
from statelayer.store.saving import Rows, event_row
from statelayer.store.schema import current, events, heads, outbox, receipts, roots, runs, steps

DIALECT = asyncpg.dialect()  # type: ignore[no-untyped-call]
# `IS TRUE` makes PostgreSQL hash the moved heads once, whatever it guesses about the number of rows.
_MOVED = "(namespace IN (SELECT namespace FROM moved)) IS TRUE"
_THE_ONE_MOVED = "EXISTS (SELECT FROM moved)"


class _Part(NamedTuple):
    """Rows that the statement knows by `name`, and what it does with them."""

    name: str
    columns: Sequence[tuple[str, str]]
    statements: Sequence[str] = ()
    disproves: Table | None = None


def _columns(*columns: Column[Any]) -> list[tuple[str, str]]:
    return [(column.name, sql_type(column, DIALECT)) for column in columns]


def _insert(table: Table, rows: str, or_update: bool = False, where: str = "true") -> str:
    names = ", ".join(f'"{column.name}"' for column in table.c)
    conflict = on_conflict_update(table) if or_update else ""
    return f"INSERT INTO {table.name} SELECT {names} FROM {rows} WHERE {where} AND {_MOVED} {conflict}"


def _delete_runs(table: Table, rows: str) -> str:
    return f"DELETE FROM {table.name} WHERE id = ANY (ARRAY(SELECT id FROM {rows} WHERE {_MOVED}))"


def _absent(name: str, table: Table, *columns: str) -> _Part:
    return _Part(name, _columns(*(table.c[column] for column in columns)), disproves=table)


_DELETE_FACTS = f"""DELETE FROM state_current WHERE ctid = ANY (ARRAY(
    SELECT (SELECT ctid FROM state_current c WHERE (c.namespace, c.path) = (d.namespace, d.path))
    FROM deleted d WHERE {_MOVED}))"""

_PARTS = (
    _Part("wanted", [*_columns(*heads.c), ("expected", "BIGINT")]),
    _absent("no_facts", events, "namespace", "path"),
    _absent("no_receipts", receipts, "namespace", "actor", "key"),
    _absent("no_roots", roots, "namespace", "root_id"),
    _Part(
        "written",
        [*_columns(*events.c), ("stands", "BOOLEAN")],
        [_insert(events, "written"), _insert(current, "written", or_update=True, where="stands")],
    ),
    _Part("deleted", _columns(current.c.namespace, current.c.path), [_DELETE_FACTS]),
    _Part("keyed", _columns(*receipts.c), [_insert(receipts, "keyed")]),
    _Part("tallied", _columns(*roots.c), [_insert(roots, "tallied", or_update=True)]),
    _Part("unfinished", _columns(*outbox.c), [_insert(outbox, "unfinished", or_update=True)]),
    _Part("ended", _columns(*runs.c), [_insert(runs, "ended", or_update=True), _delete_runs(outbox, "ended")]),
    _Part("revived", _columns(runs.c.namespace, runs.c.id), [_delete_runs(runs, "revived")]),
    _Part("recorded", _columns(*steps.c), [_insert(steps, "recorded")]),
    _Part("awaited", _columns(events.c.namespace, events.c.path, events.c.at)),
)


def commit_statement(ledger: ChangeSet, assumed: Needs) -> tuple[str, list[Any]]:
    """Its one row is the namespaces that were committed, whether any run was woken, and the server's time."""
    spaces, facts = ledger.snapshot.spaces, ledger.facts
    keys = [key for key in assumed.questions if isinstance(key, ReceiptOf) and spaces[key.namespace].revision]
    batches: list[Sequence[Row]] = [
        [(space, new, *ledger.heads[space], spaces[space].revision) for space, new in ledger.revisions.items()],
        list(assumed.facts),
        [(key.namespace, key.actor, key.key) for key in keys],
        list(assumed.tallies),
        [(*event_row(event), facts[event.path] is event and event.op != "delete") for event in ledger.events],
        [(event.namespace, event.path) for event in facts.values() if event.op == "delete"],
        *Rows.of(ledger),
        [(facts[path].namespace, path, ledger.now) for path in ledger.awaited_paths()],
    ]
    present, expected = tuple(map(bool, batches)), {spaces[space].revision for space in ledger.heads}
    if _is_lone(batches):
        return statement_text(present, True), [ledger.rules.epoch, *expected, *chain.from_iterable(chain(*batches))]
    return statement_text(present, False), [ledger.rules.epoch, [*expected], *(pack(rows) for rows in batches if rows)]


def _is_lone(batches: Sequence[Sequence[Row]]) -> bool:
    return max(map(len, batches)) == 1


@cache
def statement_text(present: tuple[bool, ...], is_lone: bool) -> str:
    parts, numbers = [part for part, has_rows in zip(_PARTS, present, strict=True) if has_rows], count(3)
    clauses = [f"{part.name} AS {_rows_of(part, numbers, is_lone)}" for part in parts]
    absences = [part for part in parts if part.disproves is not None]
    clauses.append(f"moved AS ({_move_heads(absences, '$2' if is_lone else 'ANY ($2::bigint[])')})")
    clauses += [f"{part.name}_{i} AS ({sql})" for part in parts for i, sql in enumerate(part.statements)]
    names = {part.name for part in parts}
    woke = "false"
    if "awaited" in names:
        clauses.append(f"woken AS ({_wake([name for name in ('unfinished', 'ended') if name in names])})")
        woke = "EXISTS (SELECT FROM woken)"
    text = f"WITH {', '.join(clauses)} SELECT ARRAY(SELECT namespace FROM moved), {woke}, clock_timestamp()"
    return text.replace(_MOVED, _THE_ONE_MOVED) if is_lone else text


def _rows_of(part: _Part, numbers: Iterator[int], is_lone: bool) -> str:
    if not is_lone:
        return f"({unpacking(f'${next(numbers)}', part.columns)})"
    fields = ", ".join(f'${next(numbers)}::{type_} AS "{name}"' for name, type_ in part.columns)
    return f"NOT MATERIALIZED (SELECT {fields})"


def _move_heads(absences: Sequence[_Part], expected: str) -> str:
    """The first test of the revision sees the statement's snapshot; the second, the row as it is once locked."""
    disproved = "".join(f" AND (namespace IN ({_found(part)})) IS NOT TRUE" for part in absences)
    return f"""INSERT INTO state_heads AS head SELECT {", ".join(heads.c.keys())} FROM wanted w
        WHERE (SELECT state_epoch()) = $1
          AND coalesce((SELECT revision FROM state_heads h WHERE h.namespace = w.namespace), 0) = expected {disproved}
        {on_conflict_update(heads)} WHERE head.revision = {expected}
        RETURNING namespace"""


def _found(part: _Part) -> str:
    assert part.disproves is not None
    key = " AND ".join(f't."{name}" = a."{name}"' for name, _ in part.columns)
    return f"SELECT namespace FROM {part.name} a WHERE (SELECT true FROM {part.disproves.name} t WHERE {key} LIMIT 1)"


def _wake(changed: Sequence[str]) -> str:
    """One statement may not change a row twice, and the decision has seen to the runs that it changed."""
    others = "".join(f" AND id <> ALL (ARRAY(SELECT id FROM {rows}))" for rows in changed)
    return f"""UPDATE state_outbox SET due_at = (SELECT min(at) FROM awaited)
        WHERE wait_path = ANY (ARRAY(SELECT path FROM awaited WHERE {_MOVED})) AND wait_path IS NOT NULL {others}
        RETURNING id"""
