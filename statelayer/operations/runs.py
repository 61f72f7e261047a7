"""Lists and reads runs, and decides who may see the whole of one."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Literal, get_args

from statelayer.errors import Forbidden, InvalidRequest, NotFound
from statelayer.model.events import StoredEvent
from statelayer.model.ids import first_id_at, next_id, parse_id, parse_name, run_ids_of
from statelayer.model.names import suggestion
from statelayer.model.paths import parse_namespace, quoted
from statelayer.model.patterns import parse_pattern
from statelayer.model.replies import Page, Run, RunStatus, RunStep
from statelayer.model.runs import RunRecord
from statelayer.model.times import to_datetime
from statelayer.operations.base import OperationGroup
from statelayer.operations.held_runs import holds_on
from statelayer.operations.pages import take_page
from statelayer.store import archives, log, questions, runs

_STEPS_PER_PAGE = 100


class RunOperations(OperationGroup):
    async def runs(
        self,
        *,
        namespace: str | None = None,
        event_id: str | None = None,
        subscription_id: str | None = None,
        status: RunStatus | None = None,
        order: Literal["asc", "desc"] = "asc",
        limit: int | None = None,
        cursor: str | None = None,
    ) -> Page[Run]:
        filters = _filters(namespace, event_id, subscription_id, status)
        if order not in ("asc", "desc"):
            raise InvalidRequest(f"order is asc or desc, not {quoted(str(order))}.")
        bounds = run_ids_of(filters["event_id"]) if event_id is not None else (first_id_at(0), log.LAST_ID)

        async def page(limit: int, last_id: str | None) -> tuple[Sequence[Run], Any]:
            (low, high), window = bounds, self._window(limit, is_filtered=False)
            if last_id is not None:
                low, high = (
                    (max(low, next_id(last_id)), high) if order == "asc" else (low, min(high, next_id(last_id, -1)))
                )
            keys = await runs.keys(self._database, filters, low, high, window, newest_first=order == "desc")
            chosen, last = take_page(keys, window, limit, lambda key: self.caller.may_read(key.path))
            found = await runs.by_keys(self._database, [key[:2] for key in chosen])
            records = [found[key.id] for key in chosen if key.id in found and status in (None, found[key.id].status)]
            return await self._run_replies(records), last and last.id

        read = partial(self._list, f"runs {order}", page, limit, cursor)
        if namespace is not None:
            return await self._unless_archived(filters["namespace"], read)
        if event_id is not None:
            event = await self._event_by_id(event_id)
            return await (self._unless_archived(event.namespace, read) if event else read())
        return await self._counting_archives(parse_pattern("/**"), read)

    async def run(self, run_id: str) -> Run | None:
        run = await self._find_run(run_id)
        return (await self._run_replies([run]))[0] if run and await self._may_show(run.namespace, run.path) else None

    async def run_steps(self, run_id: str, *, limit: int | None = None, cursor: str | None = None) -> Page[RunStep]:
        run = await self._run_for_operator(run_id, "see its record")

        async def page(limit: int, after: list[Any] | None) -> tuple[Sequence[RunStep], Any]:
            limit = min(limit, _STEPS_PER_PAGE)
            steps = await runs.steps_after(self._database, run, (after[0], after[1]) if after else ("", -1), limit + 1)
            return [step.to_reply() for step in steps[:limit]], steps[limit - 1][2:4] if len(steps) > limit else None

        return await self._unless_archived(run.namespace, partial(self._list, "steps", page, limit, cursor))

    async def _find_run(self, run_id: str) -> RunRecord | None:
        id = parse_id(run_id)
        run = await runs.by_id(self._database, id) if id else None
        if id and run is None:
            await self._refuse_archived_ids(*run_ids_of(id))  # A run's id begins as that of its event does.
        return run

    async def _run_for_operator(self, run_id: str, action: str) -> RunRecord:
        """Returns the run, if the caller is one of its operators. It is `NotFound` unless they may read its event."""
        run = await self._find_run(run_id)
        if run is None or not await self._may_show(run.namespace, run.path):
            raise no_such_run(run_id)
        if not (await self._is_operator_of([run]))[0]:
            raise Forbidden(f"Only an admin or one of its subscription's operators may {action}.")
        return run

    async def _event_of(self, run: RunRecord) -> StoredEvent:
        event = (await log.at_seqs(self._database, [(run.namespace, run.seq)])).get((run.namespace, run.seq))
        if event is None:
            await archives.refuse(self._database, [run.namespace])
            raise NotFound(f"The run's event is missing from the log. Verify {quoted(run.namespace)}.")
        return event

    async def _run_replies(self, records: Sequence[RunRecord]) -> list[Run]:
        replies = await self._replies_showing(records, await self._is_operator_of(records))
        holds = await holds_on(self.engine, records)
        return [replace(reply, held_by=holds[reply.id]) if reply.id in holds else reply for reply in replies]

    async def _replies_showing(self, records: Sequence[RunRecord], wholes: Sequence[bool]) -> list[Run]:
        """Converts runs to replies, each whole or not, and reads the deadlines of the questions that they show."""
        replies = {run.id: run.to_reply(whole) for run, whole in zip(records, wholes, strict=True)}
        asking = [run for run in records if replies[run.id].question_id]
        for id, until in (await questions.deadlines(self._database, asking)).items():
            replies[id].deadline = to_datetime(until)
        return [replies[run.id] for run in records]

    async def _is_operator_of(self, records: Sequence[RunRecord]) -> list[bool]:
        """Says for each run whether the caller is one of its operators.

        The present subscription decides, so that removing an operator takes effect. If it has been deleted, the
        version that made the run decides.
        """
        if self.caller.admin or not records:
            return [True] * len(records)
        rules, verdicts = await self.engine.rulebook.refresh(), []
        for run in records:
            subscription = rules.subscription(run.subscription_id) or await self.engine.rulebook.version(
                "subscriptions", run.subscription_id, run.subscription_version
            )
            verdicts.append(subscription is not None and self.caller.may_operate(subscription.spec.operators))
        return verdicts


def no_such_run(run_id: str) -> NotFound:
    return NotFound(f"There is no run with the id {quoted(str(run_id))}.")


def _filters(
    namespace: str | None, event_id: str | None, subscription_id: str | None, status: str | None
) -> dict[str, str]:
    if status is not None and status not in get_args(RunStatus):
        raise InvalidRequest(f"A run has no status {quoted(str(status))}. {suggestion(status, get_args(RunStatus))}")
    if event_id is not None and parse_id(event_id) is None:
        raise InvalidRequest(f"eventId is {quoted(str(event_id))}, which is not an event's id.")
    filters = {
        "namespace": None if namespace is None else parse_namespace(namespace),
        "event_id": None if event_id is None else parse_id(event_id),
        "subscription_id": None if subscription_id is None else parse_name(subscription_id, "subscriptionId"),
        "status": status,
    }
    return {name: value for name, value in filters.items() if value is not None}
