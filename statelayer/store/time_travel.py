"""Reads facts as they stood at an earlier seq or time, from the log alone."""

from collections.abc import Callable, Sequence

from sqlalchemy import bindparam, text

from statelayer.store import log
from statelayer.store.database import Reader
from statelayer.store.log import EventKey
from statelayer.store.query import Limit, Query
from statelayer.store.schema import Name

# This skips through the index from one path to the next, so its cost does not depend on how many versions each has.
_PATHS = Query(
    text("""
        WITH RECURSIVE paths (path) AS (
            SELECT min(path) FROM state_events WHERE namespace = :namespace AND path >= :low
            UNION ALL
            SELECT (SELECT min(path) FROM state_events WHERE namespace = :namespace AND path > paths.path)
            FROM paths WHERE path < :high)
        SELECT path FROM paths WHERE path < :high LIMIT :limit
    """)
    .bindparams(Limit, *(bindparam(name, type_=Name) for name in ("namespace", "low", "high")))
    .columns(path=Name)
)


async def paths_ever_written(reader: Reader, namespace: str, low: str, high: str, limit: int) -> list[str]:
    return [path for (path,) in await reader.fetch(_PATHS, namespace=namespace, low=low, high=high, limit=limit)]


async def keys_as_of(reader: Reader, paths: Sequence[str], had_happened: Callable[[EventKey], bool]) -> list[EventKey]:
    """Returns the key of each path's last event that had happened, in order.

    It bisects all paths' versions together.
    """
    found: dict[str, EventKey] = {}
    too_late: dict[str, int] = {}
    probes = await log.latest_keys(reader, paths)
    while probes:
        for key in probes:
            if had_happened(key):
                found[key.path] = key
            else:
                too_late[key.path] = key.version
        spans = [(path, found[path].version if path in found else 0, high) for path, high in too_late.items()]
        wanted = [(path, (low + high) // 2) for path, low, high in spans if high - low > 1]
        probes = await log.version_keys(reader, wanted)
    return [found[path] for path in paths if path in found]
