"""The database's clock, which every process must agree on for leases and timers to mean anything."""

import time


class Clock:
    """Gives the time in microseconds. On SQLite the database's clock is the machine's."""

    def __init__(self) -> None:
        self.shift = 0
        """The microseconds by which `statelayer.testing` has moved the clock."""

    def now(self) -> int:
        return time.time_ns() // 1000 + self.shift


class RemoteClock(Clock):
    """Estimates a server's clock from its replies, so that a local clock which is wrong or jumps does no harm."""

    def __init__(self) -> None:
        super().__init__()
        self._offset = time.time_ns() // 1000 - ticks()

    def now(self) -> int:
        return ticks() + self._offset + self.shift

    def observe(self, asked_at: int, server_time: int) -> None:
        """Corrects the estimate as little as it can, given a time that the server read between `asked_at` and now."""
        self._offset = min(max(self._offset, server_time - ticks()), server_time - asked_at)


def ticks() -> int:
    """Returns the monotonic clock in microseconds."""
    return time.monotonic_ns() // 1000
