"""What the tests of archives share: a namespace with a row in every table, and a way to compare databases."""

import statelayer
from statelayer import App
from statelayer.model.times import SECOND
from statelayer.store import schema
from statelayer.store.query import Query
from tests.rig.working import only_run, working

TASK = "/tasks/T"
INDEX = {"pattern": "/tasks/*/escrow", "fields": ["$event.value.cents"]}
_TABLES = ("events", "current", "receipts", "roots", "runs", "steps", "readings", "read_pages", "vectors")
_TABLES += ("index_entries", "outbox", "waits", "feed", "tiles")


def let_a_day_pass(state):
    state.engine.clock.shift += 86_400 * SECOND


async def archive(state, folder, pattern=TASK, **options):
    """Archives whatever matches and has been written so far."""
    let_a_day_pass(state)
    return await state.archive(pattern, idle="1h", to=str(folder), **options)


def settling():
    app = App()
    app.subscribe("settle", "/tasks/*/escrow", workflow="settle")

    @app.workflow("settle")
    async def settle(run):
        rate = await run.read("/rates/eur/today")
        cents = await run.step("convert", lambda: run.event.value["cents"] * rate.value)
        await run.step("notify", lambda: "sent")
        run.write(f"{run.event.namespace}/settlement", cents)

    return app


async def fill(state):
    """Writes a settled task. Returns its first event and its run."""
    await state.define("indexes", "by-cents", INDEX)
    await state.write("/rates/eur/today", 2)
    async with working(state, settling()) as scratch:
        event = await state.write(f"{TASK}/escrow", {"cents": 6000}, idempotency_key="once")
        await scratch.run_until_idle()
    await state.write(f"{TASK}/draft", "a")
    await state.delete(f"{TASK}/draft")
    await state.index(event.path, 1, [[0.1, 0.2, 0.3]])
    return event, await only_run(state)


async def rows_of(state):
    """Returns the rows of every table that an archive must leave as they were, once it is restored."""
    await state.engine.tree.catch_up()
    found = {}
    for name in _TABLES:
        rows = await state.engine.database.fetch(Query(getattr(schema, name).select()))
        found[name] = sorted(repr(tuple(row)) for row in rows)
    return found | {"heads": await state.namespaces()}


def tables_holding(rows, namespace=TASK):
    return {name for name, found in rows.items() if name != "heads" and any(f"'{namespace}'" in it for it in found)}


async def refusal(awaitable):
    try:
        found = await awaitable
    except statelayer.Archived as error:
        return error
    raise AssertionError(f"It was not refused, and gave {found!r}")
