"""Reads what the records of runs say about the questions that they asked."""

from collections.abc import Iterable

from sqlalchemy import literal_column, select

from statelayer.model.ids import question_id
from statelayer.model.replies import Run
from statelayer.model.runs import RunRecord, from_json
from statelayer.model.stale_questions import QuestionEntry
from statelayer.store.database import Reader
from statelayer.store.query import Query, same
from statelayer.store.schema import steps

s = steps.c
_ENTRY_KEY = ("namespace", "run_id", "node", "position")
_TERMS = Query(select(s.run_id, s.value).where(*same(steps, *_ENTRY_KEY)))
_ENTRIES = Query(
    select(s.node, s.position, s.kind, s.name, s.status, s.at).where(
        *same(steps, "namespace", "run_id"), s.kind.in_([literal_column("'ask'"), literal_column("'answer'")])
    )
)


async def deadlines(reader: Reader, runs: Iterable[RunRecord]) -> dict[str, int]:
    """Returns when the open question of each run times out, by the run's id. One with no timeout is left out."""
    keys = [(run.namespace, run.id, run.node, run.awaits - 1) for run in runs if run.awaits is not None]
    rows = await reader.fetch_each(_TERMS, _ENTRY_KEY, keys) if keys else ()
    return {id: until for id, terms in rows if (until := (from_json(terms) or {}).get("until")) is not None}


async def entries(reader: Reader, run: RunRecord | Run) -> list[QuestionEntry]:
    """Returns the entries of the run's record for all of its questions and their outcomes."""
    return [QuestionEntry(*row) for row in await reader.fetch(_ENTRIES, namespace=run.namespace, run_id=run.id)]


async def asked_at(reader: Reader, run: Run) -> int | None:
    """Returns when the run asked its open question, if it has one."""
    found = await entries(reader, run) if run.question_id else ()
    return next((it.at for it in found if question_id(run.id, it.node, it.position + 1) == run.question_id), None)
