"""Exponential backoff, for everything in statelayer that tries again or polls."""

import random
from collections.abc import Iterator
from itertools import count

# More doublings than this pass any limit, and would only overflow a float.
_MAX_DOUBLINGS = 40


def pause_after(failures: int, first: float, longest: float) -> float:
    """Returns the pause after that many earlier failures: `first` after none, then doubling up to `longest`."""
    return min(first * (1 << min(failures, _MAX_DOUBLINGS)), longest)


def pauses(first: float, longest: float, *, jitter: bool = False) -> Iterator[float]:
    """Yields growing pauses without end. Jitter shortens each by up to half, so that callers do not retry together."""
    for failures in count():
        yield pause_after(failures, first, longest) * (random.uniform(0.5, 1) if jitter else 1)
