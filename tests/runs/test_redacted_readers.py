"""A redaction finds the runs that only read the value, and erases their records."""

import asyncio
from contextlib import suppress
from pathlib import Path

import statelayer
from statelayer import Write
from statelayer.model.decisions.redactions import Redact
from statelayer.operations import redactions
from statelayer.store import readings
from tests.rig.forgetting import SECRET, tables_holding
from tests.rig.working import nodes, only_run, working

PASSPORT = "/people/P/passport"


async def redact_with_every_copy(state):
    chosen = []
    while copies := (await state.redact(PASSPORT, reason="asked", derived=chosen, dry_run=True)).derived:
        chosen += [event.id for event in copies]
    return await state.redact(PASSPORT, reason="asked", derived=chosen)


async def keep_in_a_step(run, value):
    await run.step("copy", lambda: value)


async def keep_in_a_steps_name(run, value):
    await run.step(f"mail {value}", lambda: None)


async def keep_in_the_result(run, value):
    return value


async def keep_in_an_error(run, value):
    raise statelayer.BusinessError("refused", value)


async def keep_in_a_steps_error(run, value):
    with suppress(ValueError):
        await run.step("parse", int, value)
    await run.ask("Go on?")


async def keep_in_an_attempt_that_is_retried(run, value):
    raise ValueError(value)


async def keep_in_a_prompt(run, value):
    await run.ask(f"Is {value} right?")


async def keep_in_an_answer(run, value):
    await run.ask("Which passport?")
    await run.sleep(1000)


async def keep_in_a_call(run, value):
    return await run.call("echo", value)


KEEPERS = [function for name, function in dict(globals()).items() if name.startswith("keep_in_")]


async def spread(state, app, keepers=KEEPERS):
    """One run for each way of keeping the value, and an index of it."""
    app.index("numbers", "/people/*/passport", ["$event.value.number"])
    app.agent("echo")(lambda run: run.input)
    for keeper in keepers:

        async def handler(run, keeper=keeper):
            return await keeper(run, (await run.read(PASSPORT)).value["number"])

        app.workflow(name := keeper.__name__)(handler)
        app.subscribe(name, "/tasks/*/go", workflow=name, retry={"maxAttempts": 2, "backoffSeconds": 1000})
    async with working(state, app) as scratch:
        await state.write(PASSPORT, {"number": SECRET})
        await state.write("/tasks/T/go", 1)
        await scratch.run_until_idle()
        await state.resume((await only_run(state, subscription_id="keep_in_an_answer")).id, SECRET)


async def test_no_table_holds_the_value_wherever_a_reader_kept_it(state, app, sql):
    await spread(state, app)
    assert {"state_outbox", "state_runs", "state_steps"} < set(tables_holding(sql))
    [(key,)] = sql("SELECT key_1 FROM state_index_entries")
    redaction = await redact_with_every_copy(state)
    assert (tables_holding(sql), tables_holding(sql, key), len(redaction.runs)) == ([], [], len(KEEPERS) + 1)
    assert SECRET not in str(redaction.to_dict())
    assert (await state.verify("/tasks/T")).ok and (await state.verify("/people/P")).ok


async def test_nor_do_the_bytes_of_sqlites_files(sqlite_url, app):
    async with statelayer.connect(sqlite_url) as state:
        await spread(state, app)
        await redact_with_every_copy(state)
    folder = Path(sqlite_url.removeprefix("sqlite:///")).parent
    assert [file.name for file in folder.iterdir() if SECRET.encode() in file.read_bytes()] == []


async def test_readers_are_found_after_an_export_and_an_import(state, app, sql, tmp_path, monkeypatch):
    monkeypatch.setattr(readings, "_RUNS_PER_STEP", 2)
    async with statelayer.connect(f"sqlite:///{tmp_path}/first.db") as first:
        # The reads of an attempt that is yet to be retried are only in the index, which is not exported.
        await spread(first, app, [it for it in KEEPERS if it is not keep_in_an_attempt_that_is_retried])
        await state.import_lines([line async for line in first.export_lines()])
    await redact_with_every_copy(state)
    assert (tables_holding(sql), sql("SELECT * FROM state_readings_backlog")) == ([], [])


async def test_two_failed_readers_that_share_an_error_path_are_both_found_after_an_import(state, app, tmp_path):
    @app.workflow("w")
    async def refuse(run):
        raise statelayer.BusinessError("refused", (await run.read(PASSPORT)).value)

    for id in ("one", "other"):
        app.subscribe(id, "/tasks/*/go", workflow="w")
    async with statelayer.connect(f"sqlite:///{tmp_path}/first.db") as first:
        async with working(first, app):
            await first.write_many([Write(PASSPORT, SECRET), Write("/tasks/T/go", 1)])
        await state.import_lines([line async for line in first.export_lines()])
    await state.redact(PASSPORT, reason="asked")
    assert [run.error.message for run in await state.runs()] == ["Redacted."] * 2


async def test_a_reader_is_found_in_a_restored_namespace(state, app, on_go, tmp_path):
    @on_go()
    async def handler(run):
        return (await run.read(PASSPORT)).value

    async with working(state, app) as scratch:
        await state.write_many([Write(PASSPORT, SECRET), Write("/tasks/T/go", 1)])
        await scratch.advance(10)
    assert [it.archived for it in await state.archive("/tasks/*", idle="1s", to=str(tmp_path / "old"))] == [True]
    restored = await state.restore("/tasks/T")
    redaction = await state.redact(PASSPORT, reason="asked")
    assert ((await only_run(state)).result, redaction.archive_files) == (None, [restored.file])


async def test_a_reader_with_a_long_list_is_found_by_any_of_its_reads(state, app, on_go, tmp_path):
    @on_go()
    async def handler(run):
        for number in range(60):
            item = await run.read(f"/items/all/{number}")
            if number % 20 == 0:
                await run.step(f"copy {number}", lambda value: value, item.value)

    await state.write_many([Write(f"/items/all/{number}", number) for number in range(61)])
    async with working(state, app):
        await state.write("/tasks/T/go", 1)
    async with statelayer.connect(f"sqlite:///{tmp_path}/copy.db") as copy:
        await copy.import_lines([line async for line in state.export_lines()])
        for each in (state, copy):
            found = [await each.redact(f"/items/all/{n}", reason="asked", dry_run=True) for n in (0, 30, 59, 60)]
            assert [len(it.runs) for it in found] == [1, 1, 1, 0]


async def test_every_way_of_reading_counts_and_another_version_does_not(state, app):
    readers = {
        "facts": lambda run: run.facts("/people/*/passport"),
        "waits": lambda run: run.wait_for(PASSPORT),
        "in a step": lambda run: run.step("look", look, run),
    }

    async def look(run):
        return (await run.read(PASSPORT)).value

    for name, read in readers.items():

        async def handler(run, read=read):
            await read(run)

        app.workflow(name)(handler)
        app.subscribe(name, "/tasks/*/go", workflow=name)
    nodes(app, "nodes", "/tasks/*/go", {"id": "n", "stateReads": {"it": PASSPORT}})
    async with working(state, app) as scratch:
        for task in "TU":
            await state.write_many([Write(PASSPORT, task), Write(f"/tasks/{task}/go", 1)])
            await scratch.run_until_idle()
    found = (await state.redact(PASSPORT, version=1, reason="asked")).runs
    assert sorted((it.namespace, it.subscription_id) for it in found) == [
        ("/tasks/T", name) for name in sorted([*readers, "nodes"])
    ]


async def test_runs_that_start_between_the_commits_of_a_redaction_keep_no_copy(state, app, sql, monkeypatch):
    monkeypatch.setattr(redactions, "_RUNS_PER_COMMIT", 1)

    @app.workflow("w")
    async def copy(run):
        await run.step("copy", lambda: run.event.value)

    for id in "abc":
        app.subscribe(id, "/people/*/passport", workflow="w")
    await state.apply(app.definitions)
    await state.write(PASSPORT, SECRET)
    commit = state.engine.committer.commit

    async def after_the_runs(proposal, *rest):
        if isinstance(proposal, Redact) and proposal.erasures:
            async with working(state, app):
                pass
        return await commit(proposal, *rest)

    monkeypatch.setattr(state.engine.committer, "commit", after_the_runs)
    await state.redact(PASSPORT, reason="asked")
    assert ([run.status for run in await state.runs()], tables_holding(sql)) == (["completed"] * 3, [])


async def test_a_read_that_commits_after_the_redaction_is_found_by_a_repeat(state, app, on_go, sql):
    has_read, is_redacted = asyncio.Event(), asyncio.Event()

    @on_go()
    async def handler(run):
        async def slowly(value):
            has_read.set()
            await is_redacted.wait()
            return value

        await run.step("copy", slowly, (await run.read(PASSPORT)).value)

    async with working(state, app):
        await state.write_many([Write(PASSPORT, SECRET), Write("/tasks/T/go", 1)])
        await has_read.wait()
        await state.redact(PASSPORT, reason="asked")
        is_redacted.set()
    assert (len((await state.redact(PASSPORT, reason="asked")).runs), tables_holding(sql)) == (1, [])


async def test_a_repeat_leaves_alone_a_run_that_read_the_value_only_once_it_was_gone(state, app, on_go):
    @on_go()
    async def handler(run):
        await run.read(PASSPORT)
        await run.facts("/people/*/passport")
        reference = await run.step("charge", lambda: "ch_1")
        await run.ask("Release?")
        return reference

    await state.write(PASSPORT, SECRET)
    await state.redact(PASSPORT, reason="asked")
    async with working(state, app) as scratch:
        await state.write("/tasks/T/go", 1)
        await scratch.run_until_idle()
        assert (await state.redact(PASSPORT, reason="asked")).runs == []
        await state.resume((await only_run(state)).id, "yes")
    assert (await only_run(state)).result == "ch_1"
