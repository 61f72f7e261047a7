"""Verifies a few namespaces, one after another. It is the unit of work, in the command's process or in its pool."""

from collections.abc import Callable, Coroutine
from typing import Any

from statelayer.errors import Archived
from statelayer.model.replies import Verification
from statelayer.state import State

Checked = tuple[str, Verification | None]
"""A namespace and its result, which is None if it is archived."""
CheckBatch = Callable[[list[str], Callable[[int], None]], Coroutine[Any, Any, list[Checked]]]


async def check_batch(state: State, namespaces: list[str], count: Callable[[int], None]) -> list[Checked]:
    """Calls `count` with the number of events checked since it was last called."""
    return [(namespace, await _check(state, namespace, count)) for namespace in namespaces]


async def _check(state: State, namespace: str, count: Callable[[int], None]) -> Verification | None:
    counted = 0

    def reach(seq: int) -> None:
        nonlocal counted
        if seq > counted:
            count(seq - counted)
            counted = seq

    try:
        result = await state.verify(namespace, on_progress=reach)
    except Archived:
        return None
    reach(result.seq)
    return result
