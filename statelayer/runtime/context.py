"""The `RunContext` that a Python handler receives, through which it reads, writes, takes steps and waits.

This module validates the handler's calls and decides how each is identified in the run's record, which is the stored
list of what the run has done. The `Journal` looks those calls up, buffers what is new, and commits it.
"""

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
from statelayer.runtime.failures import RunFailure
from statelayer.runtime.journal import Journal, ReplayPoint, recorded_value
from statelayer.runtime.stored_exceptions import deserialize_exception, serialize_exception
from statelayer.runtime.tasks import Moment, TaskTree
from statelayer.state import State

P = ParamSpec("P")
T = TypeVar("T")
Duration = float | timedelta


class HeldWriteOptions(TypedDict, total=False):
    """The options of `run.write`, `run.merge` and `run.delete`, whose writes are held until the run next commits."""

    expected_version: int | None
    if_absent: bool
    guards: Guards | None
    idempotency_key: str | None


@dataclass
class _RunningStep:
    """A step whose function is executing. Its writes are kept here, so that they commit only if it succeeds."""

    journal: Journal
    effect_key: str
    writes: list[Request] = field(default_factory=list)


_current_step: ContextVar[_RunningStep | None] = ContextVar("statelayer_step", default=None)
_called_from_thread = ContextVar("statelayer_called_from_thread", default=False)


class RunContext:
    """A handler's interface to its run.

    When a run resumes after a wait or a crash, its handler is called again from the top. Finished steps, reads and
    waits then return their recorded results. Everything else that the handler does must come out the same each time, or
    be put in a step.
    """

    _survives_refusals = False
    """If True, a step whose writes are refused raises that error to its caller, instead of failing the run."""

    def __init__(self, journal: Journal, state: State) -> None:
        self._journal, self._settings = journal, journal.engine.settings
        self._loop, self._tasks = asyncio.get_running_loop(), TaskTree()
        self._tentative_failures: list[tuple[Moment, StepRecord]] = []
        """The entries of failed or cancelled steps that are not final yet, each with the moment when the step ended."""
        run = journal.run
        self.id: str = run.id
        self.event: Event = journal.lease.event.copy()
        self.params: dict[str, str] = run.param_values
        self.input: Any = from_json(run.input)
        """The input that a workflow's node passed, if this handler is an agent that the node called."""
        self.attempt: int = run.attempt
        self.state: State = state
        """The worker's own connection. What is done through it is neither recorded nor tied to this run."""

    @property
    def effect_key(self) -> str:
        """An idempotency key to pass to other systems. It is the same on every attempt, and each step has its own."""
        step = self._step
        return step.effect_key if step else self._journal.run.effect_key

    # Writing

    def write(self, path: str, value: Any, **options: Unpack[HeldWriteOptions]) -> None:
        """Sets the value at a path.

        The write is held, and commits with the next step, ask, wait or sleep, or on return.
        """
        self._hold(path, "set", value, options)

    def merge(self, path: str, value: Any, **options: Unpack[HeldWriteOptions]) -> None:
        """Merges a patch into the value at a path. It is held and committed as `write` is."""
        self._hold(path, "merge", value, options)

    def delete(self, path: str, **options: Unpack[HeldWriteOptions]) -> None:
        """Deletes the fact at a path. It is held and committed as `write` is."""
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
            self._hold_outside_step(request)

    def _hold_outside_step(self, request: Request) -> None:
        """Holds a write that was made outside any step, under a key by which a replay recognises and skips it."""
        now, path = self._confirm_failures(), request.changes[0].path
        if now.node is self._tasks.main:
            self._journal.hold_write(request, replay_key=path, in_order=True)
        else:
            self._require_fixed_order(now, "write", path, "Make each write inside a step, or give each its own path")
            self._journal.hold_write(request, replay_key=f"tasks:{path}")

    def branch(self, name: str) -> "Branch":
        """Returns a named part of this run, for a framework such as LangGraph that saves its own progress."""
        return Branch(self, parse_name(name, "A branch's name"))

    # Reading

    async def read(self, path: str) -> Event | None:
        """Returns the committed fact at a path, or None if there is none. It does not see this run's held writes."""
        path = parse_path(path)
        found: Event | None = await self._read("read", path, path)
        return found

    async def facts(self, pattern: str) -> list[Event]:
        """Returns the committed facts that match a pattern."""
        wanted = parse_pattern(pattern)
        return list(await self._read("facts", wanted.text, wanted))

    def read_sync(self, path: str) -> Event | None:
        """Does the same as `read`, for a handler or a step that is not async."""
        return self._from_thread(self.read, path)

    def facts_sync(self, pattern: str) -> list[Event]:
        """Does the same as `facts`, for a handler or a step that is not async."""
        return self._from_thread(self.facts, pattern)

    async def _read(self, kind: str, name: str, target: str | Pattern) -> Any:
        self._journal.check_not_over()
        # A read inside a step needs no entry of its own, because a replay does not call the step's function.
        point = None if self._step else self._locate(kind, name)
        return (await reads.read(self._journal, point, {"found": target}))["found"]

    def _from_thread(self, method: Callable[[str], Awaitable[T]], argument: str) -> T:
        """Runs an async read on the handler's event loop, and blocks the calling thread until it returns."""

        async def run() -> T:
            _called_from_thread.set(True)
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
        """Calls the function and records its result, which must be JSON.

        Once the result is committed, a replay returns it without calling the function. A crash before that commit makes
        the function run again, so pass `effect_key` to any system that it changes.
        """
        journal = self._journal
        if self._step:
            return await call(function, *args, **kwargs)
        point = self._locate("step", parse_name(name, "A step's name"))
        repeat = self._count_call("effect", name)
        if point.entry is not None:
            return await self._replay(point.outcome or point.entry)
        step = _RunningStep(journal, f"{self.effect_key}:{name}" + (f"#{repeat + 1}" if repeat else ""))
        with journal.parking.postponed():
            result_json = await self._call_step(point, step, lambda: call(function, *args, **kwargs))
            for request in step.writes:
                journal.hold_write(request)
            journal.hold_entry(point, "done", result_json)
            try:
                await journal.commit(raise_refusal=self._survives_refusals)
            except asyncio.CancelledError:
                self._note_failure(point, "timed_out", None, is_outcome=True)
                raise
        return loads(result_json)

    async def _replay(self, entry: StepRecord) -> Any:
        """Reproduces how a recorded step ended: it returns the result, raises the error, or waits to be cancelled."""
        with self._journal.parking.postponed():
            if entry.status == "timed_out":
                # The step was cancelled, as by the handler's own timeout. Block until that happens again.
                await self._loop.create_future()
            if entry.branch is not None:
                # Let the handler's other tasks run, as they could while the step was really executing.
                await asyncio.sleep(0)
        if entry.status == "failed":
            raise deserialize_exception(recorded_value(entry))
        return recorded_value(entry)

    async def _call_step(self, point: ReplayPoint, step: _RunningStep, function: Callable[[], Awaitable[Any]]) -> str:
        """Executes a step's function and returns its result as JSON, or notes that it failed or was cancelled."""
        token = _current_step.set(step)
        try:
            with tracing.span(f"step {point.name}"):
                return encode_value(await function(), self._settings)
        except Exception as error:
            # An outage of the database is not the step's result, and must not be replayed as one.
            if not isinstance(error, Unavailable | OutcomeUnknown):
                self._note_failure(point, "failed", dumps(serialize_exception(error)))
            raise
        except asyncio.CancelledError:
            if (task := asyncio.current_task()) and task.cancelling():
                self._note_failure(point, "timed_out", None)
            raise
        finally:
            _current_step.reset(token)

    def _note_failure(self, point: ReplayPoint, status: str, value_json: str | None, is_outcome: bool = False) -> None:
        """Prepares the entry for a step that failed or was cancelled, without making it final.

        If the error ends the attempt, the entry is dropped, and a retry calls the step again. If the handler catches
        the error and carries on, `_confirm_failures` makes the entry final, because what follows may depend on the
        failure.
        """
        entry = self._journal.hold_entry(point, status, value_json, is_outcome)
        self._journal.mark_tentative(entry)
        self._tentative_failures.append((self._tasks.now(), entry))

    def _confirm_failures(self) -> Moment:
        """Makes final each step failure that the calling task may have seen, and returns the current moment."""
        now = self._tasks.now()
        for failure in [it for it in self._tentative_failures if now.may_have_seen(it[0])]:
            self._tentative_failures.remove(failure)
            self._journal.confirm(failure[1])
        return now

    def _count_call(self, kind: str, name: str) -> int:
        """Counts a call, and returns how many of the same kind and name came before it."""
        return self._journal.count_call(kind, name)

    # Waiting. A run that has to wait is parked: it gives up its worker, and is replayed when it wakes.

    async def ask(self, prompt: Any, *, timeout: Duration | None = None) -> Any:
        """Waits in `needs_input` for somebody to resume the run. Returns their answer, or None after the timeout."""
        prompt_json = encode_value(prompt, self._settings)
        answer = await waits.ask(self._journal, self._locate_wait("ask", "ask"), prompt_json, _seconds(timeout))
        return None if answer is MISSING else answer

    async def wait_for(
        self, path: str, *, after_version: int = 0, condition: Any = None, timeout: Duration | None = None
    ) -> Event | None:
        """Waits until the path has a fact that is newer than `after_version` and meets `condition`, and returns it.

        The condition refers to that fact as `$event`. Returns None after the timeout.
        """
        path, after_version = parse_path(path), parse_count(after_version, "after_version")
        test = None if condition is None else parse_condition(condition, EVENT_ROOTS, self._settings)
        accepts = waits.condition_test(self._journal, test, {"params": self.params})
        point = self._locate_wait("wait_for", path)
        return await waits.wait_for(self._journal, point, path, after_version, accepts, _seconds(timeout))

    async def sleep(self, seconds: Duration) -> None:
        """Waits for that long without occupying a worker. The wait survives a restart."""
        await waits.sleep(self._journal, self._locate_wait("sleep", "sleep"), _seconds(seconds))

    def _locate_wait(self, kind: str, name: str) -> ReplayPoint:
        if self._step:
            raise InvalidRequest(f"run.{kind} cannot be called inside a step. Call it before or after.")
        return self._locate(kind, name)

    def _locate(self, kind: str, name: str) -> ReplayPoint:
        """Finds the call that the handler is now making in the record, or gives it a new position.

        Calls from the handler's main task are matched in order. Calls from other tasks are matched by name: a step by
        its own name, whichever task calls it, and anything else by its name prefixed with its task's label.
        """
        # Calls from threads arrive in any order, so they are matched by name. They are only ever reads.
        if _called_from_thread.get():
            return self._journal.locate(kind, name)
        now = self._confirm_failures()
        if kind == "step":
            self._require_fixed_order(now, "step", name, "Give each step its own name, such as by adding its item's id")
        for node in now.before_first_await:
            node.has_awaited = True
        name = name if kind == "step" else now.node.label + name
        return self._journal.locate(kind, name, in_order=now.node is self._tasks.main)

    def _require_fixed_order(self, call: Moment, kind: str, name: str, remedy: str) -> None:
        """Fails the run if two calls of this name could come in either order, since a replay might swap them."""
        if not self._tasks.has_fixed_order(call, kind, name):
            cause = f"Two tasks race to the {kind} {quoted(name)}, so a replay could not tell whose was whose"
            self._journal.fail_attempt(RunFailure("validation", "racing_tasks", f"{cause}. {remedy}."))

    @property
    def _step(self) -> _RunningStep | None:
        """The step of this run inside which the caller is executing, if any."""
        step = _current_step.get()
        return step if step is not None and step.journal is self._journal else None


class Branch(RunContext):
    """A part of a run, for a framework that saves its own progress instead of replaying from the top.

    A branch's steps and waits are found in the record under its name, whatever else the run has done and in whatever
    order. Unlike in a `RunContext`, reads are never replayed, a step that failed is called again, and writes are held
    until `commit`. After a crash, the framework must work out where to continue from the facts that it committed.
    """

    def __init__(self, run: RunContext, name: str) -> None:
        # Share the run's state instead of calling `super().__init__`, which needs a running event loop. A branch may be
        # created in a thread, which has none.
        vars(self).update(vars(run))
        self._name, self._calls = name, Counter[tuple[str, str]]()
        self._held: list[Request] = []

    @property
    def effect_key(self) -> str:
        return super().effect_key + ("" if self._step else f":{self._name}")

    async def commit(self, *others: "Branch") -> None:
        """Atomically commits the held writes of this branch and of `others`, provided the run still has its lease."""
        for branch in (self, *others):
            while branch._held:
                self._journal.hold_write(branch._held.pop(0))
        await self._journal.commit()

    def has_done(self, step: str) -> bool:
        """True if a step of that name has committed in this branch."""
        return self._journal.locate("step", f"{self._name}:{step}", count=0).entry is not None

    def _hold_outside_step(self, request: Request) -> None:
        self._journal.check_not_over()
        self._held.append(request)

    async def _read(self, kind: str, name: str, target: str | Pattern) -> Any:
        self._journal.check_not_over()
        return (await reads.read(self._journal, None, {"found": target}))["found"]

    def _locate(self, kind: str, name: str) -> ReplayPoint:
        return self._journal.locate(kind, f"{self._name}:{name}", count=self._count_call(kind, name))

    def _note_failure(self, point: ReplayPoint, status: str, value_json: str | None, is_outcome: bool = False) -> None:
        """Records nothing, so that a step of a branch that failed is called again."""

    def _count_call(self, kind: str, name: str) -> int:
        self._calls[kind, name] += 1
        return self._calls[kind, name] - 1


def _seconds(duration: Any) -> Any:
    return duration.total_seconds() if isinstance(duration, timedelta) else duration
