"""What every part of the embedded state has to work with."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any, Protocol, TypeVar

from statelayer.engine.engine import Engine
from statelayer.model.access import Caller
from statelayer.model.numbers import parse_count
from statelayer.model.replies import Page, paged
from statelayer.state import State
from statelayer.store.log import PAGE_BYTES, WINDOW

T = TypeVar("T")
MAX_LIMIT = 1000


class Sized(Protocol):
    @property
    def size(self) -> int: ...


K = TypeVar("K", bound=Sized)


class Operations(State):
    def __init__(self, engine: Engine, caller: Caller) -> None:
        self.engine, self.caller = engine, caller
        self.settings, self._database = engine.settings, engine.database

    async def _list(
        self,
        listing: str,
        fetch: Callable[[int, Any], Awaitable[tuple[Sequence[T], Any]]],
        limit: int | None,
        cursor: str | None,
    ) -> Page[T]:
        """`fetch` takes a limit and a position, None at first, and gives items and the next position, None at last."""

        async def page(limit: int, cursor: str | None) -> Page[T]:
            position = await self.engine.cursors.unseal(listing, cursor)
            items, position = await fetch(parse_count(limit, "limit", 1, MAX_LIMIT), position)
            return Page(items, await self.engine.cursors.seal(listing, position))

        return await paged(page, limit, cursor)

    def _window(self, limit: int, is_filtered: bool) -> int:
        """How many keys to look at for a page: one more than it holds, unless some will be left out."""
        return WINDOW if is_filtered or not self.caller.admin else limit + 1


def cut(
    keys: Sequence[K], window: int, limit: int, wanted: Callable[[K], bool], most: int = PAGE_BYTES
) -> tuple[list[K], K | None]:
    """The wanted keys that fit in a page, and the key after which the next starts, if there may be one."""
    chosen: list[K] = []
    size = 0
    for index, key in enumerate(keys):
        if wanted(key):
            size += key.size
            if len(chosen) == limit or (chosen and size > most):
                return chosen, keys[index - 1]
            chosen.append(key)
    return chosen, keys[-1] if len(keys) >= window else None
