"""The tables.

`state_events` is the log, and the only truth about facts. `state_current` is a view of it that can be rebuilt.
`state_heads` has one row for each namespace: locking it is what orders that namespace's commits, and every change to
the namespace's rows in any table gives it a new `revision`, which is negative while it is archived. A run lives in
`state_outbox` until it ends, then in `state_runs`; `state_steps` is its record, and `state_waits` says what wakes it
while it is parked. `state_read_pages` is part of the log: it holds the long lists of reads that events refer to.
`state_receipts` holds idempotency keys and `state_roots` counts the runs of each chain. `state_vectors` is an index of
facts by meaning, and `state_index_entries` one by their fields, and `state_readings` one of runs by what they have
read. `state_starts` holds the recent starts that rate limits count. `state_chunks` holds runs' live output, and alone
changes without a new `revision`. None of these five is exported.
`state_feed_markers` lists the commits that have no positions yet.
`state_archives` names the file of each namespace that has ever been archived, and `state_archive_counts` counts those
that still are. All of these are keyed by namespace first, so that Citus can shard them together.

The rest belong to no namespace. `state_feed` gives events their positions, `state_feed_packs` holds its oldest rows
compressed once there are archives, and `state_feed_backlog` has a row while events from before an upgrade are waiting
for theirs. `state_projections` says how each projection is doing, whereas `state_projection_cursors` commits with its
SQL, and so is in the database that holds its tables. `state_index_builds` says how far each index has been built, and
`state_readings_backlog` how far the runs from before an upgrade have been indexed. `state_tiles` holds the tree over
the feed, and `state_seals` its latest signed root. `state_keys` holds API keys, and `state_key_expiries` the time at
which some of them expire. `state_meta` has one row.
"""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Identity,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    PrimaryKeyConstraint,
    Table,
    Text,
    column,
    text,
)
from sqlalchemy.dialects import postgresql
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

metadata = MetaData()

# Names are compared by their bytes, whatever the database's own collation is.
Name = Text().with_variant(Text(collation="C"), "postgresql")
Uuid = Text().with_variant(postgresql.UUID(as_uuid=False), "postgresql")
# Python sees whole microseconds on both databases.
Time = BigInteger().with_variant(postgresql.TIMESTAMP(timezone=True), "postgresql")
# JSON is kept as text: jsonb refuses NUL, reorders keys and rewrites numbers.
Json = Text()
Vector = LargeBinary().with_variant(postgresql.ARRAY(postgresql.REAL), "postgresql")


class ErrorCode(FunctionElement[str]):
    """The `code` of a run's `error`, as JSON. It is cut from the text, because PostgreSQL parses no JSON with a NUL.

    A quote within a JSON string is escaped, so neither the code nor the message can hold one of the two markers. The
    indexes on it serve a query only while these expressions are the same as in the migration that made them.
    """

    type = Text()
    inherit_cache = True


@compiles(ErrorCode, "postgresql")
def _postgres_error_code(element: ErrorCode, compiler: SQLCompiler, **options: Any) -> str:
    error = compiler.process(element.clauses, **options)
    return f"""split_part(split_part({error}, ',"code":', 2), ',"message":', 1)"""


@compiles(ErrorCode, "sqlite")
def _sqlite_error_code(element: ErrorCode, compiler: SQLCompiler, **options: Any) -> str:
    error = compiler.process(element.clauses, **options)
    return f"""substr(substr({error}, 1, instr({error}, ',"message":') - 1), instr({error}, ',"code":') + 8)"""


def _required(**types: Any) -> list[Column[Any]]:
    return [Column(name, type_, nullable=False, autoincrement=False) for name, type_ in types.items()]


def _optional(**types: Any) -> list[Column[Any]]:
    return [Column(name, type_) for name, type_ in types.items()]


def _partial(name: str, *columns: str | ErrorCode, where: str) -> Index:
    return Index(name, *columns, postgresql_where=text(where), sqlite_where=text(where))


events = Table(
    "state_events",
    metadata,
    *_required(id=Uuid, namespace=Name, seq=BigInteger, path=Name, version=BigInteger, op=Text),
    *_optional(value=Json),
    *_required(actor=Text, source=Text),
    *_optional(caused_by=Uuid),
    *_required(root_id=Uuid, depth=BigInteger),
    *_optional(run=Json, reads=Json),
    *_required(at=Time, hash=Text),
    *_optional(salt=Text, digest=Text),
    *_required(epoch=BigInteger),
    *_optional(root_namespace=Name),
    *_required(errors=Integer),
    *_optional(paged_bytes=BigInteger),
    PrimaryKeyConstraint("namespace", "seq"),
    Index("state_events_by_path", "namespace", "path", "version", unique=True),
    Index("state_events_by_id", "id"),
    _partial("state_events_by_root", "root_id", where="caused_by IS NOT NULL"),
)

current = Table(
    "state_current",
    metadata,
    *_required(namespace=Name, path=Name, version=BigInteger),
    *_optional(value=Json),
    PrimaryKeyConstraint("namespace", "path"),
)

heads = Table(
    "state_heads",
    metadata,
    *_required(namespace=Name, revision=BigInteger, seq=BigInteger, hash=Text, at=Time, awaited=Boolean),
    PrimaryKeyConstraint("namespace"),
)

receipts = Table(
    "state_receipts",
    metadata,
    *_required(namespace=Name, actor=Name, key=Name),
    *_optional(fingerprint=Text),
    *_required(seqs=Json),
    PrimaryKeyConstraint("namespace", "actor", "key"),
)

roots = Table(
    "state_roots",
    metadata,
    *_required(namespace=Name, root_id=Uuid, runs=BigInteger, reported=Boolean),
    PrimaryKeyConstraint("namespace", "root_id"),
)


def _run_columns() -> list[Column[Any]]:
    """In the order of `RunRecord`, which says what each is for."""
    return [
        *_required(namespace=Name, id=Uuid, event_id=Uuid, seq=BigInteger, path=Name),
        *_optional(params=Json),
        *_required(subscription_id=Name, subscription_version=BigInteger, action_kind=Text, action_id=Name),
        *_optional(action_version=BigInteger),
        *_required(created_at=Time, timeout=BigInteger, time_left=BigInteger, max_attempts=Integer, backoff=BigInteger),
        *_optional(lane=Name, traceparent=Text),
        *_required(status=Name, attempt=Integer, failures=Integer, losses=Integer),
        *_optional(
            reason=Text, error=Json, prompt=Json, result=Json, interventions=Json, started_at=Time, ended_at=Time
        ),
        *_required(has_steps=Boolean),
        *_optional(reads=Json, awaits=BigInteger, call=Json, input=Json, lease=Text, finisher=Text, recall_at=Time),
        *_required(stamp=BigInteger),
        *_optional(open_calls=Json, pruned=Boolean, earlier_errors=Json, cancelled_by=Uuid, escapes_webhook_id=Boolean),
        *_optional(limit_keys=Name, thread=Name, thread_rank=BigInteger),
    ]


outbox = Table(
    "state_outbox",
    metadata,
    *_run_columns(),
    *_optional(queue=Name, due_at=Time, leased_at=Time, lease_until=Time, holder=Text, wait_count=Integer, misfit=Json),
    *_optional(begun_attempt=Integer, burst=Name, burst_began=Time, quiet_at=Time),
    *_optional(thread_place=BigInteger, awaits_thread=Boolean),
    PrimaryKeyConstraint("namespace", "id"),
    Index("state_outbox_by_id", "id"),
    _partial("state_outbox_due", "queue", "due_at", "id", where="due_at IS NOT NULL"),
    _partial("state_outbox_running", "lease_until", where="lease_until IS NOT NULL"),
    _partial("state_outbox_lanes", "namespace", "lane", "status", "seq", where="lane IS NOT NULL"),
    _partial(
        "state_outbox_due_by_keys",
        *("queue", "limit_keys", "due_at", "id"),
        where="due_at IS NOT NULL AND limit_keys IS NOT NULL",
    ),
    _partial("state_outbox_bursts", "namespace", "burst", where="burst IS NOT NULL"),
    _partial("state_outbox_threads", "thread", "thread_place", "seq", "id", where="thread_place IS NOT NULL"),
    # These three serve the list of runs. A run that is leased as it is created, and then completes, enters none.
    _partial("state_outbox_unleased", "status", "id", where="lease_until IS NULL"),
    _partial("state_outbox_unleased_by_subscription", "subscription_id", "status", "id", where="lease_until IS NULL"),
    _partial("state_outbox_by_error_code", ErrorCode(column("error")), "id", where="error IS NOT NULL"),
)

runs = Table(
    "state_runs",
    metadata,
    *_run_columns(),
    PrimaryKeyConstraint("namespace", "id"),
    Index("state_runs_by_id", "id"),
    Index("state_runs_by_subscription", "subscription_id", "id"),
    _partial("state_runs_uncompleted", "status", "id", where="status <> 'completed'"),
    _partial("state_runs_uncompleted_by_end", "status", "ended_at", where="status <> 'completed'"),
    _partial("state_runs_completed_by_end", "ended_at", where="status = 'completed'"),
    _partial("state_runs_by_error_code", ErrorCode(column("error")), "id", where="error IS NOT NULL"),
    _partial("state_runs_to_recall", "recall_at", where="recall_at IS NOT NULL"),
)

steps = Table(
    "state_steps",
    metadata,
    *_required(namespace=Name, run_id=Uuid, node=Name, position=BigInteger, kind=Text, name=Text),
    *_optional(branch=BigInteger),
    *_required(status=Text, attempt=Integer),
    *_optional(value=Json, writes=Json),
    *_required(at=Time),
    *_optional(turn=BigInteger),
    PrimaryKeyConstraint("namespace", "run_id", "node", "position"),
)

waits = Table(
    "state_waits",
    metadata,
    *_required(namespace=Name, run_id=Uuid, number=Integer, prefix=Name, shape=Name),
    PrimaryKeyConstraint("namespace", "run_id", "number"),
    Index("state_waits_by_prefix", "prefix"),
)

# Its `namespace` is the one that the claims of a subscription lock. No event is ever written there.
starts = Table(
    "state_starts",
    metadata,
    *_required(namespace=Name, key=Name, number=BigInteger, at=Time),
    PrimaryKeyConstraint("namespace", "key", "number"),
)

chunks = Table(
    "state_chunks",
    metadata,
    *_required(namespace=Name, run_id=Uuid, position=BigInteger, size=BigInteger, attempt=Integer),
    *_optional(review_at=Time, chunks=Json),
    PrimaryKeyConstraint("namespace", "run_id", "position"),
    _partial("state_chunks_to_review", "review_at", where="review_at IS NOT NULL"),
)

read_pages = Table(
    "state_read_pages",
    metadata,
    *_required(namespace=Name, run_id=Uuid, number=Integer, reads=Json),
    PrimaryKeyConstraint("namespace", "run_id", "number"),
)

readings = Table(
    "state_readings",
    metadata,
    *_required(namespace=Name, run_id=Uuid, digest=BigInteger),
    PrimaryKeyConstraint("namespace", "run_id", "digest"),
    Index("state_readings_by_digest", "digest"),
)

readings_backlog = Table(
    "state_readings_backlog", metadata, *_required(after_id=Uuid), PrimaryKeyConstraint("after_id")
)

vectors = Table(
    "state_vectors",
    metadata,
    *_required(namespace=Name, path=Name, part=Integer, version=BigInteger, vector=Vector),
    PrimaryKeyConstraint("namespace", "path", "part"),
)

INDEX_KEYS = ("key_1", "key_2", "key_3", "key_4")
index_entries = Table(
    "state_index_entries",
    metadata,
    *_required(namespace=Name, path=Name, number=BigInteger, version=BigInteger, key_1=Name),
    *_optional(key_2=Name, key_3=Name, key_4=Name),
    PrimaryKeyConstraint("namespace", "path", "number"),
    # Facts that are equal in a field are listed by path, so each field needs an index that ends with it and the path.
    Index("state_index_entries_by_key_1", "number", "key_1", "path"),
    *(
        _partial(f"state_index_entries_by_{key}", "number", *INDEX_KEYS[:count], "path", where=f"{key} IS NOT NULL")
        for count, key in enumerate(INDEX_KEYS[1:], 2)
    ),
)

index_builds = Table(
    "state_index_builds",
    metadata,
    *_required(number=BigInteger, after_path=Name, is_ready=Boolean, builder=Text, until=BigInteger),
    PrimaryKeyConstraint("number"),
)

feed = Table(
    "state_feed",
    metadata,
    *_required(position=BigInteger, events=Integer, bytes=BigInteger, first_id=Uuid, last_id=Uuid, ranges=Json),
    PrimaryKeyConstraint("position"),
    Index("state_feed_by_first_id", "first_id"),
)

feed_packs = Table(
    "state_feed_packs",
    metadata,
    *_required(position=BigInteger, events=BigInteger, first_id=Uuid, last_id=Uuid, blocks=LargeBinary),
    PrimaryKeyConstraint("position"),
    Index("state_feed_packs_by_first_id", "first_id"),
)

feed_markers = Table(
    "state_feed_markers",
    metadata,
    *_required(namespace=Name),
    Column("ticket", BigInteger, Identity(), nullable=False),
    *_required(events=Integer, bytes=BigInteger, first_id=Uuid, last_id=Uuid),
    *_optional(ranges=Json, left_out=Json),
    PrimaryKeyConstraint("namespace", "ticket"),
)

feed_backlog = Table("state_feed_backlog", metadata, *_required(last_id=Uuid), PrimaryKeyConstraint("last_id"))

tiles = Table(
    "state_tiles",
    metadata,
    *_required(level=Integer, number=BigInteger, hashes=LargeBinary),
    PrimaryKeyConstraint("level", "number"),
)

seals = Table(
    "state_seals",
    metadata,
    *_required(origin=Name, size=BigInteger, at=Time, note=Text),
    PrimaryKeyConstraint("origin"),
)

IS_MOVING = "status IN ('clearing', 'restoring')"
archives = Table(
    "state_archives",
    metadata,
    *_required(namespace=Name, status=Text, seq=BigInteger, file=Text, digest=Text, stamp=BigInteger),
    *_optional(earlier_files=Json),
    PrimaryKeyConstraint("namespace"),
    _partial("state_archives_moving", "namespace", where=IS_MOVING),
)

# Its `namespace` is a pattern such as `/tasks/*`. That makes Citus shard it, and so commit it atomically with the rest.
archive_counts = Table(
    "state_archive_counts", metadata, *_required(namespace=Name, archived=BigInteger), PrimaryKeyConstraint("namespace")
)

projections = Table(
    "state_projections",
    metadata,
    *_required(id=Name, version=BigInteger, reset_at=BigInteger, cursor=Name),
    *_optional(error=Json),
    PrimaryKeyConstraint("id"),
)

projection_cursors = Table(
    "state_projection_cursors",
    metadata,
    *_required(id=Name, version=BigInteger, reset_at=BigInteger, cursor=Name),
    PrimaryKeyConstraint("id"),
)

meta = Table(
    "state_meta",
    metadata,
    *_required(id=Integer, definitions_epoch=BigInteger, cursor_key=Text, may_have_old_readers=Boolean),
    PrimaryKeyConstraint("id"),
)

keys = Table(
    "state_keys",
    metadata,
    *_required(id=Name, hash=Text, actor=Text, admin=Boolean, readable=Json, writable=Json, created_at=Time),
    *_optional(revoked_at=Time),
    PrimaryKeyConstraint("id"),
)

key_expiries = Table("state_key_expiries", metadata, *_required(id=Name, expires_at=Time), PrimaryKeyConstraint("id"))

workers = Table(
    "state_workers",
    metadata,
    *_required(id=Name, host=Text, pid=BigInteger, started_at=Time, alive_until=Time, leases=Json),
    *_optional(code=Json),
    PrimaryKeyConstraint("id"),
)
