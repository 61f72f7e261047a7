"""What the clients saw. All times are on one monotonic clock."""

import math
from dataclasses import dataclass, field
from typing import Any, Literal


@dataclass(slots=True)
class Operation:
    id: int
    kind: Literal["read", "write", "define"]
    paths: list[str]
    expected: int | None = None
    guard: tuple[str, int] | None = None
    start: float = 0
    end: float = 0
    outcome: Literal["done", "refused", "unknown"] = "unknown"
    code: str = ""
    reply: Any = None

    @property
    def deadline(self) -> float:
        """By when it had taken effect, if it ever did."""
        return math.inf if self.outcome == "unknown" else self.end


@dataclass
class History:
    operations: list[Operation] = field(default_factory=list)
    watched: dict[str, list[tuple[int, str]]] = field(default_factory=dict)
    """For each namespace, the seq and id of each event that its watcher was sent."""
