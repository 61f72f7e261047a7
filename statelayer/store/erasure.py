"""Erases redacted values. No other statement changes a stored event. The namespaces must be locked."""

from collections.abc import Collection

from sqlalchemy import bindparam, literal_column, null, select, tuple_, update

from statelayer.model.decisions.redactions import Erasure
from statelayer.model.hashing import value_digest
from statelayer.model.paths import namespace_of
from statelayer.model.rules import Rules
from statelayer.model.runs import RunRecord
from statelayer.model.values import loads
from statelayer.store import indexes, log, projections, vectors
from statelayer.store.database import Transaction
from statelayer.store.query import Limit, Query, same
from statelayer.store.schema import Name, current, events, receipts, steps

e, c, r, s = events.c, current.c, receipts.c, steps.c
_space = bindparam("space", type_=Name)

_ERASE_EVENT = Query(
    update(events)
    .values(value=null(), salt=null(), digest=bindparam("kept"))
    .where(e.namespace == _space, e.seq == bindparam("number"))
)
_ERASE_FACT = Query(
    update(current)
    .values(value=null())
    .where(
        c.namespace == _space, c.path == bindparam("where"), c.version.between(bindparam("first"), bindparam("last"))
    )
)
_RECEIPTS = Query(
    select(r.actor, r.key, r.seqs)
    .where(
        *same(receipts, "namespace"),
        tuple_(r.actor, r.key) > tuple_(bindparam("actor", type_=Name), bindparam("key", type_=Name)),
    )
    .order_by(r.actor, r.key)
    .limit(Limit)
)
_ERASE_FINGERPRINT = Query(
    update(receipts)
    .values(fingerprint=null())
    .where(r.namespace == _space, r.actor == bindparam("who"), r.key == bindparam("which"))
)
# Reads, waits and calls are kept. They record only a path and a version, and a replay still needs them.
_ERASE_STEPS = Query(
    update(steps)
    .values(value=null(), status=literal_column("'erased'"))
    .where(
        s.namespace == _space,
        s.run_id == bindparam("run"),
        s.kind.in_([literal_column(f"'{kind}'") for kind in ("step", "answer", "result")]),
        s.value != literal_column("'null'"),
    )
)


async def erase(
    transaction: Transaction, erasures: Collection[Erasure], runs: Collection[RunRecord], rules: Rules
) -> None:
    erased: dict[str, set[int]] = {}
    for erasure in erasures:
        erased.setdefault(namespace_of(erasure.path), set()).update(await _erase_values(transaction, erasure))
    await indexes.restate(transaction, rules, [erasure.path for erasure in erasures])
    await projections.erase_errors(transaction)
    for namespace, seqs in erased.items():
        await _erase_fingerprints(transaction, namespace, seqs)
    await transaction.execute_each(
        _ERASE_STEPS, [{"space": run.namespace, "run": run.id} for run in runs if run.has_steps]
    )


async def _erase_values(transaction: Transaction, erasure: Erasure) -> list[int]:
    namespace, after = namespace_of(erasure.path), erasure.first - 1
    seqs: list[int] = []
    while found := await log.keys_of_path(transaction, erasure.path, after, min(log.WINDOW, erasure.last - after)):
        keys = log.within_page_bytes(found)
        rows = [
            {"kept": value_digest(event.salt or "", event.value_json), "space": namespace, "number": event.seq}
            for event in await log.load(transaction, keys)
            if event.value_json is not None and event.version <= erasure.last
        ]
        await transaction.execute_each(_ERASE_EVENT, rows)
        seqs += [key.seq for key in keys]
        after = min(keys[-1].version, erasure.last)
    fact = {"space": namespace, "where": erasure.path, "first": erasure.first, "last": erasure.last}
    await transaction.execute_each(_ERASE_FACT, [fact])
    await vectors.forget(transaction, *erasure)
    return seqs


async def _erase_fingerprints(transaction: Transaction, namespace: str, erased: set[int]) -> None:
    actor = key = ""
    while rows := await transaction.fetch(_RECEIPTS, namespace=namespace, actor=actor, key=key, limit=log.WINDOW):
        tainted = [
            {"space": namespace, "who": who, "which": which}
            for who, which, seqs in rows
            if not erased.isdisjoint(loads(seqs))
        ]
        await transaction.execute_each(_ERASE_FINGERPRINT, tainted)
        actor, key, _ = rows[-1]
