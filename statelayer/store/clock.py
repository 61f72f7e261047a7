"""The database's clock, which every process must agree on for leases and timers to mean anything."""

import time


class Clock:
    """The time in microseconds. On SQLite the database's clock is the machine's."""

    def __init__(self) -> None:
        self.shift = 0
        """How far `statelayer.testing` has moved it."""

    def now(self) -> int:
        return time.time_ns() // 1000 + self.shift


class RemoteClock(Clock):
    """Follows a server's clock between replies, so a process whose own is wrong or jumps does no harm."""

    def __init__(self) -> None:
        super().__init__()
        self._offset = time.time_ns() // 1000 - ticks()

    def now(self) -> int:
        return ticks() + self._offset + self.shift

    def observe(self, asked_at: int, server_time: int) -> None:
        """The server read its clock between `asked_at`, in `ticks`, and now: moves only as far as that demands."""
        self._offset = min(max(self._offset, server_time - ticks()), server_time - asked_at)


def ticks() -> int:
    return time.monotonic_ns() // 1000
