"""Tracks the attempts that a worker is running, and limits how many of them one subscription may have."""

import asyncio
from collections import Counter

from statelayer_workers.attempt import Attempt


class Slots:
    """One subscription can use at most half of a worker's slots, so a stuck one cannot starve the others.

    The rule is that a subscription may take a slot only while it uses fewer than are still free. Two slow subscriptions
    therefore get a third each, and there is always room for another.
    """

    def __init__(self, count: int) -> None:
        self._count = count
        self.attempts: dict[str, Attempt] = {}
        """The running attempts, keyed by the id of their lease."""
        self._used_by: Counter[str] = Counter()
        self.empty = asyncio.Event()
        self.empty.set()

    def available_to(self, subscription_id: str, reserved: int, reserved_for_it: int) -> int:
        """Returns how many more attempts the subscription may start.

        `reserved` slots count as used, although their attempts have not started. Of those, `reserved_for_it` are this
        subscription's.
        """
        free = self._count - len(self.attempts) - reserved
        return max(0, (free - self._used_by[subscription_id] - reserved_for_it + 1) // 2)

    def add(self, attempt: Attempt) -> None:
        self.attempts[attempt.lease.run.lease or ""] = attempt
        self._used_by[attempt.lease.run.subscription_id] += 1
        self.empty.clear()

    def remove(self, attempt: Attempt) -> None:
        run = attempt.lease.run
        del self.attempts[run.lease or ""]
        self._used_by[run.subscription_id] -= 1
        if not self.attempts:
            self._used_by.clear()
            self.empty.set()
