"""Finds the runs that may start in a queue whose limits have keys.

The keys take turns, in the order of their digests, and a key that is at its limit is passed over in one step. So the
length of one key's backlog costs the others nothing. Nothing is stored for this: a raised limit counts at once, and no
wake-up can be lost. The price is that a pass looks at every key that has a due run.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from statelayer.model.decisions.limits import limits_on
from statelayer.model.decisions.lookups import LimitLookup, RecentStarts
from statelayer.model.definitions.subscriptions import Subscription
from statelayer.model.limit_keys import LimitKeys, beyond_rate_key
from statelayer.model.queues import Queue
from statelayer.model.rules import DefinitionVersion
from statelayer.store import limits, queues
from statelayer.store.database import Database
from statelayer.store.queues import Due

_FEWEST_KEYS, _MOST_KEYS = 32, 1000
_BEYOND_BLOCKED = 100
"""How many more of a key's runs are read while a namespace is blocked, since the first may be in that namespace."""


class Turn(NamedTuple):
    """The runs to claim now, and when to look again if there are none. None leaves that to the next poll."""

    due: Sequence[Due]
    look_again_at: int | None


class _Pass(NamedTuple):
    """How far a pass over one queue's keys has got."""

    after: str = ""
    has_found_runs: bool = False
    next_room: int | None = None
    """The earliest time at which one of the keys that it has passed over will have room."""
    page_size: int = _FEWEST_KEYS


class KeyTurns:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._passes: dict[Queue, _Pass] = {}

    async def next(
        self,
        subscription: DefinitionVersion[Subscription],
        queue: Queue,
        count: int,
        *,
        due_before: int,
        blocked: Collection[str],
    ) -> Turn:
        """Returns up to `count` runs from the next page of keys. A pass takes many calls if there are many keys."""
        database, so_far = self._database, self._passes.get(queue, _Pass())
        size = max(so_far.page_size, count)
        page = await self._page(queue, due_before, so_far.after, size)
        limits_of = {keys: limits_on(subscription, LimitKeys.parse(keys), queue.has_begun) for keys in page}
        usage = await limits.usage(database, {limit for of_keys in limits_of.values() for limit in of_keys})
        now = database.clock.now()
        full = {limit: it for limit, it in usage.items() if it.room(now) <= 0}
        shares = _shares(limits_of, {limit: it.room(now) for limit, it in usage.items()}, count)
        due = await self._first_runs(queue, due_before, shares, blocked)

        times = [so_far.next_room, *(it.next_room() for it in full.values())]
        next_room, has_found_runs = min(filter(None, times), default=None), so_far.has_found_runs or bool(due)
        if len(shares) == count:
            after = list(shares)[-1]
        elif len(page) == size:
            # Many keys of the concurrency limit may share the one key of the rate limit that holds them all.
            held = [it for it in limits_of[page[-1]] if isinstance(it, RecentStarts) and it in full]
            after = beyond_rate_key(held[0].key) if held else page[-1]
        else:
            self._passes.pop(queue, None)
            return Turn(due, now if has_found_runs else next_room)
        self._passes[queue] = _Pass(after, has_found_runs, next_room, _FEWEST_KEYS if due else _MOST_KEYS)
        return Turn(due, now)

    def keep_only(self, due: Collection[Queue]) -> None:
        """Forgets the passes of queues that have no due run left."""
        self._passes = {queue: it for queue, it in self._passes.items() if queue in due}

    async def _page(self, queue: Queue, due_before: int, after: str, size: int) -> list[str]:
        """Returns the next keys. If all of the queue's keys fit on the page, the earlier ones follow them."""
        page = await queues.keys_with_due_runs(self._database, queue, due_before, after, size)
        if not after or len(page) == size:
            return page
        whole = await queues.keys_with_due_runs(self._database, queue, due_before, "", size)
        return page if len(whole) == size else sorted(whole, key=lambda keys: keys <= after)

    async def _first_runs(
        self, queue: Queue, due_before: int, shares: Mapping[str, int], blocked: Collection[str]
    ) -> list[Due]:
        wanted = {keys: share + _BEYOND_BLOCKED * bool(blocked) for keys, share in shares.items()}
        left, chosen = dict(shares), []
        for run in await queues.due_with_keys(self._database, queue, due_before, wanted) if wanted else ():
            if run.namespace not in blocked and left[keys := run.limit_keys or ""]:
                left[keys] -= 1
                chosen.append(run)
        return chosen


def _shares(limits_of: Mapping[str, Sequence[LimitLookup]], room: dict[LimitLookup, int], count: int) -> dict[str, int]:
    """Deals out `count` runs to the keys that have room, one to each and then round again. It uses up `room`."""
    shares: dict[str, int] = {}
    with_room = list(limits_of)
    while with_room:
        dealt = []
        for keys in with_room:
            if count and all(room[limit] > 0 for limit in limits_of[keys]):
                room.update((limit, room[limit] - 1) for limit in limits_of[keys])
                shares[keys], count = shares.get(keys, 0) + 1, count - 1
                dealt.append(keys)
        with_room = dealt
    return shares
