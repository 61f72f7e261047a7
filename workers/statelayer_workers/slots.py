"""The attempts that a worker has under way, and which subscription may start another."""

import asyncio
from collections import Counter

from statelayer_workers.attempt import Attempt


class Slots:
    """A subscription may take a slot only while it has fewer than are still free.

    So one that is slow gets half of them at most, two get a third each, and there is always room for the next.
    """

    def __init__(self, count: int) -> None:
        self._count = count
        self.attempts: dict[str, Attempt] = {}
        """By lease."""
        self._taken: Counter[str] = Counter()
        self.empty = asyncio.Event()
        self.empty.set()

    def room_for(self, subscription_id: str, promised: int, promised_to_it: int) -> int:
        """How many more it may start, once those that are promised have started."""
        free = self._count - len(self.attempts) - promised
        return max(0, (free - self._taken[subscription_id] - promised_to_it + 1) // 2)

    def add(self, attempt: Attempt) -> None:
        self.attempts[attempt.lease.run.lease or ""] = attempt
        self._taken[attempt.lease.run.subscription_id] += 1
        self.empty.clear()

    def remove(self, attempt: Attempt) -> None:
        run = attempt.lease.run
        del self.attempts[run.lease or ""]
        self._taken[run.subscription_id] -= 1
        if not self.attempts:
            self._taken.clear()
            self.empty.set()
