"""Records which owner last applied each definition, so that a prune deletes nothing of anybody else's.

The log cannot say it, because applying what is already stored writes no event. A receipt does. It names the version as
well as the owner, so any later change ends the ownership, even one by a process of release 0.1, which keeps no owners.
"""

from statelayer.model.decisions.change_set import ChangeSet
from statelayer.model.decisions.lookups import ReceiptOf
from statelayer.model.decisions.rows import Receipt, WorkerReceipt
from statelayer.model.paths import SYSTEM
from statelayer.model.values import dumps

_ANY_OWNER = "$owner"


def owner_lookup(kind: str, id: str) -> ReceiptOf:
    """Finds the receipt that names a definition's owner. No caller's idempotency key lies under `/$system`."""
    return ReceiptOf(f"{SYSTEM}/{kind}", _ANY_OWNER, id)


def is_owned_by(change_set: ChangeSet, kind: str, id: str, version: int, owner: str) -> bool:
    return _stored_fingerprint(change_set, owner_lookup(kind, id)) == _fingerprint(version, owner)


def set_owner(change_set: ChangeSet, kind: str, id: str, version: int, owner: str | None) -> None:
    """Gives this version of a definition to the owner, or to nobody. It writes only if that is news."""
    lookup, fingerprint = owner_lookup(kind, id), None if owner is None else _fingerprint(version, owner)
    if _stored_fingerprint(change_set, lookup) != fingerprint:
        change_set.put(lookup, WorkerReceipt(lookup.namespace, lookup.actor, lookup.key, fingerprint, "[]"))


def _stored_fingerprint(change_set: ChangeSet, lookup: ReceiptOf) -> str | None:
    receipt: Receipt | None = change_set.stored(lookup)
    return None if receipt is None else receipt.fingerprint


def _fingerprint(version: int, owner: str) -> str:
    return dumps([owner, version])
