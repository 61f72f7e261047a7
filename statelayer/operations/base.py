"""The base class of every group of operations on a database. It enforces each operation's declared access rule."""

import inspect
from collections.abc import Awaitable, Callable, Sequence
from functools import wraps
from typing import Any, TypeVar

from statelayer.engine.engine import Engine
from statelayer.model.access import Caller
from statelayer.model.declarations import Operation, operations_of
from statelayer.model.numbers import parse_count
from statelayer.model.parameters import MAX_LIMIT
from statelayer.model.replies import Page, paged
from statelayer.state import State
from statelayer.store.database import Reader
from statelayer.store.log import WINDOW

T = TypeVar("T")


class OperationGroup(State):
    """Gives implementations the engine and the caller. A subclass's operations check their access rules first."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        for name, operation in operations_of(cls).items():
            if name in vars(cls) and operation.access.check:
                setattr(cls, name, _with_access_check(operation, vars(cls)[name]))

    def __init__(self, engine: Engine, caller: Caller) -> None:
        self.engine, self.caller = engine, caller
        self.settings, self._database = engine.settings, engine.database
        self._reader: Reader = engine.database
        """What the operations that `within` offers read from. There it is the user's transaction."""

    async def _list(
        self,
        list_name: str,
        fetch: Callable[[int, Any], Awaitable[tuple[Sequence[T], Any]]],
        limit: int | None,
        cursor: str | None,
    ) -> Page[T]:
        """Returns one page of a list, or all of it, and turns positions in it into cursors that fit no other list.

        `fetch` takes a limit and a position, which is None for the first page. It returns the items and the next
        position, which is None after the last page.
        """

        async def page(limit: int, cursor: str | None) -> Page[T]:
            position = await self.engine.cursors.unseal(self._reader, list_name, cursor)
            items, position = await fetch(parse_count(limit, "limit", 1, MAX_LIMIT), position)
            return Page(items, await self.engine.cursors.seal(self._reader, list_name, position))

        return await paged(page, limit, cursor)

    def _window(self, limit: int, is_filtered: bool) -> int:
        """Returns how many keys to read for a page: one more than it holds, or many if some will be filtered out."""
        return WINDOW if is_filtered or not self.caller.admin else limit + 1


def _with_access_check(operation: Operation, implementation: Callable[..., Any]) -> Callable[..., Any]:
    """Wraps an implementation, so that it is called only if the caller passes the operation's access rule."""
    declared = operation.signature.parameters
    defaults = {name: it.default for name, it in declared.items() if it.default is not it.empty}

    def checked(self: OperationGroup, /, *args: Any, **kwargs: Any) -> Any:
        if not self.caller.admin:
            arguments = defaults | dict(zip(declared, args, strict=False)) | kwargs
            if operation.access.parameter and operation.access.parameter not in arguments:
                operation.signature.bind(*args, **kwargs)  # This raises the usual TypeError for a missing argument.
            operation.access.enforce(self.caller, arguments)
        return implementation(self, *args, **kwargs)

    async def checked_when_awaited(self: OperationGroup, /, *args: Any, **kwargs: Any) -> Any:
        return await checked(self, *args, **kwargs)

    return wraps(implementation)(checked_when_awaited if inspect.iscoroutinefunction(implementation) else checked)
