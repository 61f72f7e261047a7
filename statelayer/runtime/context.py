"""What a Python handler is given."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any, ParamSpec, TypedDict, TypeVar, Unpack, overload

from statelayer import tracing
from statelayer.errors import InvalidRequest, OutcomeUnknown, Unavailable
from statelayer.model.condition_syntax import parse_condition
from statelayer.model.events import Event, Op
from statelayer.model.fields import EVENT_ROOTS, MISSING
from statelayer.model.ids import parse_name
from statelayer.model.numbers import parse_count
from statelayer.model.paths import parse_path, quoted
from statelayer.model.patterns import Pattern, parse_pattern
from statelayer.model.runs import StepRecord, from_json
from statelayer.model.values import dumps, encode_value, loads
from statelayer.model.writes import Guards, Request, check_change, check_options, check_request
from statelayer.runtime import reads, waits
from statelayer.runtime.calls import call
from statelayer.runtime.failures import RunFailure, describe, revive
from statelayer.runtime.journal import Journal, Place, recorded_value
from statelayer.runtime.tasks import Moment, Strands
from statelayer.state import State

P = ParamSpec("P")
T = TypeVar("T")
Duration = float | timedelta


class HeldWriteOptions(TypedDict, total=False):
    expected_version: int | None
    if_absent: bool
    guards: Guards | None
    idempotency_key: str | None


@dataclass
class _Step:
    journal: Journal
    effect_key: str
    writes: list[Request] = field(default_factory=list)


_current_step: ContextVar[_Step | None] = ContextVar("statelayer_step", default=None)
_is_for_a_thread = ContextVar("statelayer_for_a_thread", default=False)


class RunContext:
    """One run, as its handler sees it.

    A handler that is resumed starts again from the top. Its finished steps, reads and answers replay from the record,
    so everything else that it does must come out the same each time, or be put in a step.
    """

    _survives_refusals = False

    def __init__(self, journal: Journal, state: State) -> None:
        self._journal, self._settings = journal, journal.engine.settings
        self._loop, self._strands = asyncio.get_running_loop(), Strands()
        self._setbacks: list[tuple[Moment, StepRecord]] = []
        run = journal.run
        self.id: str = run.id
        self.event: Event = journal.lease.event.copy()
        self.params: dict[str, str] = run.param_values
        self.input: Any = from_json(run.input)
        """What the workflow's node passed, if this is an agent that a node called."""
        self.attempt: int = run.attempt
        self.state: State = state
        """The worker's own connection. What is done through it is not recorded, and not tied to this run."""

    @property
    def effect_key(self) -> str:
        """The same on every attempt: pass it to outside systems as their idempotency key. A step has its own."""
        step = self._step
        return step.effect_key if step else self._journal.run.effect_key

    # Writing

    def write(self, path: str, value: Any, **options: Unpack[HeldWriteOptions]) -> None:
        """Held until the next step, ask, wait or sleep, or the return, and committed with it."""
        self._hold(path, "set", value, options)

    def merge(self, path: str, value: Any, **options: Unpack[HeldWriteOptions]) -> None:
        self._hold(path, "merge", value, options)

    def delete(self, path: str, **options: Unpack[HeldWriteOptions]) -> None:
        self._hold(path, "delete", None, options)

    def _hold(self, path: str, op: Op, value: Any, options: HeldWriteOptions) -> None:
        check_options(options, HeldWriteOptions.__optional_keys__)
        change = check_change(
            self._settings, path, op, value, options.get("expected_version"), options.get("if_absent", False)
        )
        request = check_request(self._settings, [change], options.get("guards"), options.get("idempotency_key"))
        if step := self._step:
            step.writes.append(request)
        else:
            self._keep(request)

    def _keep(self, request: Request) -> None:
        now, path = self._go_on(), request.changes[0].path
        if now.strand is self._strands.main:
            self._journal.hold_write(request, counted_as=path, in_order=True)
        else:
            self._require_turn(now, "write", path, "Make each write inside a step, or give each its own path")
            self._journal.hold_write(request, counted_as=f"tasks:{path}")

    def branch(self, name: str) -> "Branch":
        """A part of this run that keeps its own place: for a runtime, such as a graph's, that does not replay."""
        return Branch(self, parse_name(name, "A branch's name"))

    # Reading

    async def read(self, path: str) -> Event | None:
        """The fact as it is committed, without this run's held writes; None if there is none."""
        path = parse_path(path)
        found: Event | None = await self._read("read", path, path)
        return found

    async def facts(self, pattern: str) -> list[Event]:
        wanted = parse_pattern(pattern)
        return list(await self._read("facts", wanted.text, wanted))

    def read_sync(self, path: str) -> Event | None:
        """`read`, for a plain function."""
        return self._from_thread(self.read, path)

    def facts_sync(self, pattern: str) -> list[Event]:
        return self._from_thread(self.facts, pattern)

    async def _read(self, kind: str, name: str, target: str | Pattern) -> Any:
        self._journal.check_not_over()
        place = None if self._step else self._place(kind, name)
        return (await reads.read(self._journal, place, {"found": target}))["found"]

    def _from_thread(self, method: Callable[[str], Awaitable[T]], argument: str) -> T:
        async def run() -> T:
            _is_for_a_thread.set(True)
            return await method(argument)

        if asyncio._get_running_loop() is self._loop:
            raise InvalidRequest(f"In an async function, await run.{method.__name__}(…) instead.")
        return asyncio.run_coroutine_threadsafe(run(), self._loop).result()

    # Steps

    @overload
    async def step(self, name: str, function: Callable[P, Awaitable[T]], /, *args: P.args, **kwargs: P.kwargs) -> T: ...
    @overload
    async def step(self, name: str, function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T: ...
    async def step(self, name: str, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        """Calls the function and keeps its result, which must be JSON. Once kept, it is never called again."""
        journal = self._journal
        if self._step:
            return await call(function, *args, **kwargs)
        place = self._place("step", parse_name(name, "A step's name"))
        repeat = self._count("effect", name)
        if place.begun is not None:
            return await self._replay(place.outcome or place.begun)
        step = _Step(journal, f"{self.effect_key}:{name}" + (f"#{repeat + 1}" if repeat else ""))
        with journal.parking.held_off():
            result_json = await self._call_step(place, step, lambda: call(function, *args, **kwargs))
            for request in step.writes:
                journal.hold_write(request)
            journal.hold_entry(place, "done", result_json)
            try:
                await journal.commit(survives=self._survives_refusals)
            except asyncio.CancelledError:
                self._note_unfinished(place, "timed_out", None, is_outcome=True)
                raise
        return loads(result_json)

    async def _replay(self, entry: StepRecord) -> Any:
        with self._journal.parking.held_off():
            if entry.status == "timed_out":
                await self._loop.create_future()  # Until whatever cancelled it then does so again.
            if entry.branch is not None:
                await asyncio.sleep(0)  # The tasks beside this one get their turn, as they did then.
        if entry.status == "failed":
            raise revive(recorded_value(entry))
        return recorded_value(entry)

    async def _call_step(self, place: Place, step: _Step, function: Callable[[], Awaitable[Any]]) -> str:
        token = _current_step.set(step)
        try:
            with tracing.span(f"step {place.name}"):
                return encode_value(await function(), self._settings)
        except Exception as error:
            if not isinstance(error, Unavailable | OutcomeUnknown):
                self._note_unfinished(place, "failed", dumps(describe(error)))
            raise
        except asyncio.CancelledError:
            if (task := asyncio.current_task()) and task.cancelling():
                self._note_unfinished(place, "timed_out", None)
            raise
        finally:
            _current_step.reset(token)

    def _note_unfinished(self, place: Place, status: str, value_json: str | None, is_outcome: bool = False) -> None:
        """It is kept once a task that may know of it goes on. Until then, a retry calls the step again."""
        entry = self._journal.hold_entry(place, status, value_json, is_outcome)
        self._journal.set_aside(entry)
        self._setbacks.append((self._strands.now(), entry))

    def _go_on(self) -> Moment:
        now = self._strands.now()
        for setback in [it for it in self._setbacks if now.may_know_of(it[0])]:
            self._setbacks.remove(setback)
            self._journal.take_up(setback[1])
        return now

    def _count(self, kind: str, name: str) -> int:
        return self._journal.count_call(kind, name)

    # Waiting. A run that waits holds no worker.

    async def ask(self, prompt: Any, *, timeout: Duration | None = None) -> Any:
        """Waits in `needs_input` for somebody to resume the run. Returns their answer, or None after the timeout."""
        prompt_json = encode_value(prompt, self._settings)
        answer = await waits.ask(self._journal, self._wait_place("ask", "ask"), prompt_json, _seconds(timeout))
        return None if answer is MISSING else answer

    async def wait_for(
        self, path: str, *, after_version: int = 0, condition: Any = None, timeout: Duration | None = None
    ) -> Event | None:
        """The fact, once it is there and meets the condition, in which it is `$event`. None after the timeout."""
        path, after_version = parse_path(path), parse_count(after_version, "after_version")
        test = None if condition is None else parse_condition(condition, EVENT_ROOTS, self._settings)
        accepts = waits.accepting(self._journal, test, {"params": self.params})
        place = self._wait_place("wait_for", path)
        return await waits.wait_for(self._journal, place, path, after_version, accepts, _seconds(timeout))

    async def sleep(self, seconds: Duration) -> None:
        await waits.sleep(self._journal, self._wait_place("sleep", "sleep"), _seconds(seconds))

    def _wait_place(self, kind: str, name: str) -> Place:
        if self._step:
            raise InvalidRequest(f"run.{kind} cannot be called inside a step. Call it before or after.")
        return self._place(kind, name)

    def _place(self, kind: str, name: str) -> Place:
        """A step is found by its name alone, whichever task calls it. Anything else belongs to its task."""
        if _is_for_a_thread.get():  # Threads come in any order, and only read.
            return self._journal.place(kind, name)
        now = self._go_on()
        if kind == "step":
            self._require_turn(now, "step", name, "Give each step its own name, such as by adding its item's id")
        for strand in now.fresh:
            strand.has_waited = True
        name = name if kind == "step" else now.strand.label + name
        return self._journal.place(kind, name, in_order=now.strand is self._strands.main)

    def _require_turn(self, call: Moment, kind: str, name: str, remedy: str) -> None:
        if not self._strands.is_in_turn(call, kind, name):
            cause = f"Two tasks race to the {kind} {quoted(name)}, so a replay could not tell whose was whose"
            self._journal.refuse(RunFailure("validation", "racing_tasks", f"{cause}. {remedy}."))

    @property
    def _step(self) -> _Step | None:
        step = _current_step.get()
        return step if step is not None and step.journal is self._journal else None


class Branch(RunContext):
    """Its steps and waits are found in the record by its name, whatever else the run has done and in whatever order.

    Its reads are fresh each time, a step of its that failed is called again, and its writes wait for `commit`. So it
    is for its user to know, from the facts that it has committed, where to go on after a crash.
    """

    def __init__(self, run: RunContext, name: str) -> None:
        vars(self).update(vars(run))  # It may be made in a thread, which has no loop to ask for.
        self._name, self._calls = name, Counter[tuple[str, str]]()
        self._held: list[Request] = []

    @property
    def effect_key(self) -> str:
        return super().effect_key + ("" if self._step else f":{self._name}")

    async def commit(self, *others: "Branch") -> None:
        """Commits what this branch and those others hold, all or nothing, and only while the run has its lease."""
        for branch in (self, *others):
            while branch._held:
                self._journal.hold_write(branch._held.pop(0))
        await self._journal.commit()

    def has_done(self, step: str) -> bool:
        """Whether a step of that name has committed."""
        return self._journal.place("step", f"{self._name}:{step}", count=0).begun is not None

    def _keep(self, request: Request) -> None:
        self._journal.check_not_over()
        self._held.append(request)

    async def _read(self, kind: str, name: str, target: str | Pattern) -> Any:
        self._journal.check_not_over()
        return (await reads.read(self._journal, None, {"found": target}))["found"]

    def _place(self, kind: str, name: str) -> Place:
        return self._journal.place(kind, f"{self._name}:{name}", count=self._count(kind, name))

    def _note_unfinished(self, place: Place, status: str, value_json: str | None, is_outcome: bool = False) -> None:
        pass

    def _count(self, kind: str, name: str) -> int:
        self._calls[kind, name] += 1
        return self._calls[kind, name] - 1


def _seconds(duration: Any) -> Any:
    return duration.total_seconds() if isinstance(duration, timedelta) else duration
