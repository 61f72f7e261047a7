"""`State` for code that is not async. Each method has the signature and the errors of the one that it names."""

import time
import weakref
from collections.abc import AsyncGenerator, Awaitable, Callable, Coroutine, Generator
from functools import update_wrapper
from types import MethodType
from typing import Any, Concatenate, Generic, ParamSpec, Self, TypeVar

from statelayer.client.loop_thread import Background
from statelayer.errors import Unavailable
from statelayer.model.events import Event
from statelayer.model.numbers import parse_seconds
from statelayer.state import State

P = ParamSpec("P")
T = TypeVar("T")


class _Blocking(Generic[P, T]):
    """`waits` names the keyword that bounds a method which only waits."""

    def __init__(self, method: Callable[Concatenate[State, P], Coroutine[Any, Any, T]], waits: str = "") -> None:
        def call(blocking: "BlockingState", /, *args: Any, **kwargs: Any) -> Any:
            started = time.monotonic()

            def operation(state: State) -> Any:
                left = _time_left(kwargs, waits, started)
                return getattr(state, method.__name__)(*args, **kwargs | left)

            return blocking._background.call(operation, only_waits=bool(waits))

        self._call = update_wrapper(call, method, updated=())

    def __get__(self, blocking: "BlockingState | None", owner: type | None = None) -> Callable[P, T]:
        return self._call if blocking is None else MethodType(self._call, blocking)  # type: ignore[return-value]


def _time_left(kwargs: dict[str, Any], name: str, started: float) -> dict[str, float]:
    """A wait that starts again after a fork still ends on time."""
    if kwargs.get(name) is None:
        return {}
    return {name: max(0, parse_seconds(kwargs[name], name) - (time.monotonic() - started))}


class BlockingState:
    """What `connect_sync` gives. Safe across threads, after a fork, and beside a running event loop."""

    def __init__(self, opener: Callable[[], Awaitable[State]]) -> None:
        self._background = Background(opener)
        weakref.finalize(self, self._background.close)
        try:
            self._background.call(_nothing)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        """Finishes the calls that are under way. One that is only waiting raises `Unavailable`."""
        self._background.close()

    def call(self, operation: Callable[[State], Awaitable[T]]) -> T:
        """Runs async code that is written for a `State` on this connection, and waits for its result."""
        return self._background.call(operation)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    write = _Blocking(State.write)
    merge = _Blocking(State.merge)
    delete = _Blocking(State.delete)
    write_many = _Blocking(State.write_many)
    try_write = _Blocking(State.try_write)

    read = _Blocking(State.read)
    read_version = _Blocking(State.read_version)
    wait_for = _Blocking(State.wait_for, waits="timeout")
    facts = _Blocking(State.facts)
    history = _Blocking(State.history)
    events = _Blocking(State.events)
    event = _Blocking(State.event)
    namespaces = _Blocking(State.namespaces)
    index = _Blocking(State.index)
    nearest = _Blocking(State.nearest)

    define = _Blocking(State.define)
    undefine = _Blocking(State.undefine)
    definition = _Blocking(State.definition)
    definitions = _Blocking(State.definitions)
    apply = _Blocking(State.apply)
    backfill = _Blocking(State.backfill)

    runs = _Blocking(State.runs)
    run = _Blocking(State.run)
    run_steps = _Blocking(State.run_steps)
    resume = _Blocking(State.resume)
    cancel = _Blocking(State.cancel)
    retry = _Blocking(State.retry)
    claim = _Blocking(State.claim, waits="wait")
    heartbeat = _Blocking(State.heartbeat)
    complete = _Blocking(State.complete)
    fail = _Blocking(State.fail)

    trace_causation = _Blocking(State.trace_causation)
    explain = _Blocking(State.explain)
    verify = _Blocking(State.verify)
    rebuild = _Blocking(State.rebuild)
    redact = _Blocking(State.redact)
    erase = _Blocking(State.erase)
    import_lines = _Blocking(State.import_lines)

    trajectory = _Blocking(State.trajectory)
    completed_step_ids = _Blocking(State.completed_step_ids)
    reconcile_interrupted = _Blocking(State.reconcile_interrupted)

    status = _Blocking(State.status)
    links = _Blocking(State.links)

    create_key = _Blocking(State.create_key)
    keys = _Blocking(State.keys)
    update_key = _Blocking(State.update_key)
    revoke_key = _Blocking(State.revoke_key)

    def watch(self, namespace: str, *, pattern: str | None = None, after_seq: int = 0) -> Generator[Event, None, None]:
        """The namespace's events after `after_seq`, for ever: in order, complete, and with no repeats."""

        def start(state: State, last: Event | None) -> AsyncGenerator[Event, None]:
            return state.watch(namespace, pattern=pattern, after_seq=last.seq if last else after_seq)

        return self._iterate(start)

    def export_lines(self, namespace: str | None = None) -> Generator[str, None, None]:
        """JSON Lines, each ending in a newline: everything, or one namespace's events as evidence."""

        def start(state: State, last: str | None) -> AsyncGenerator[str, None]:
            if last is not None:
                raise Unavailable("The process forked during this export, which ended its snapshot. Export again.")
            return state.export_lines(namespace)

        return self._iterate(start)

    def _iterate(self, start: Callable[[State, T | None], AsyncGenerator[T, None]]) -> Generator[T, None, None]:
        """Where a fork has closed the stream, `start` is called again with the last item that it gave."""
        stream: Any = None
        last: T | None = None

        async def advance(state: State) -> T | None:
            nonlocal stream
            if stream not in self._background.streams:
                self._background.streams.add(stream := start(state, last))
            item: T | None = await anext(stream, None)
            return item

        try:
            while (last := self._background.call(advance, only_waits=True)) is not None:
                yield last
        finally:
            self._background.drop(stream)


async def _nothing(_: State) -> None:
    """Opens the state, so that a wrong URL fails in `connect_sync`."""
