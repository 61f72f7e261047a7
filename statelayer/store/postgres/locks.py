"""The locks that order commits on PostgreSQL.

Every commit holds the definitions lock in shared mode, and a change of definitions holds it exclusively. Every commit
also locks the head row of each namespace that it writes, and in shared mode that of each one which it only reads.
"""

from statelayer.model.hashing import GENESIS
from statelayer.store.postgres.packing import as_microseconds

# This is an advisory lock because those are fair: unlike with a row lock, busy writers cannot starve an exclusive
# waiter. The function `state_locked_epoch()` takes it in shared mode, so the number is part of the schema.
_DEFINITIONS = 0x5374_6174_6501

# Commits that only read a namespace share its row lock, and PostgreSQL lets new sharers pass a waiting writer. A writer
# that has had to wait therefore also takes this advisory lock, which sharers try for. Namespaces are hashed to 256 such
# locks so that no group can fill the server's lock table. A collision makes a reader lock as a writer does,
# and can make a commit that is already waiting for one namespace wait for the other too.
_WRITER_WAITS = 0x5375

LOCK_FEED = f"SELECT pg_advisory_xact_lock({0x5374_6174_6503})"
"""Only those who give events their positions take this lock."""

EMPTY_HEAD = f"0, 0, '{GENESIS}', 'epoch', false"
"""The columns after `namespace` for a namespace with no events. Lists leave out a head whose `seq` is 0."""
_HEAD = f"namespace, revision, seq, hash, {as_microseconds('at')} AS at, awaited"


def lock_definitions(exclusive: bool) -> str:
    return f"SELECT pg_advisory_xact_lock{'' if exclusive else '_shared'}({_DEFINITIONS})"


def lock_heads(rows: str, table: str = "state_heads") -> str:
    """Returns an upsert that changes nothing, because a namespace which does not exist yet must be locked too."""
    keep = "ON CONFLICT (namespace) DO UPDATE SET revision = head.revision"
    return f"INSERT INTO {table} AS head {rows} {keep} RETURNING {_HEAD}"


def share_head(namespace: str, condition: str = "true") -> str:
    """Returns a query that locks a head in shared mode. Here and below, `namespace` is an SQL expression."""
    return f"SELECT {_HEAD} FROM state_heads WHERE namespace = {namespace} AND {condition} FOR SHARE"


def announce_waiting_writer(namespace: str) -> str:
    return f"SELECT pg_advisory_xact_lock({_WRITER_WAITS}, hashtext({namespace}) & 255)"


def wait_behind_writers(namespace: str) -> str:
    return f"SELECT pg_advisory_xact_lock_shared({_WRITER_WAITS}, hashtext({namespace}) & 255)"


def no_writer_waits(namespace: str) -> str:
    return f"pg_try_advisory_xact_lock_shared({_WRITER_WAITS}, hashtext({namespace}) & 255)"
