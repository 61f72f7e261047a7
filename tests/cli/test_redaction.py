"""The commands `redact`, `erase` and `prune`."""

import asyncio

import pytest

import statelayer
from statelayer_cli import redaction
from tests.rig.forgetting import SECRET
from tests.rig.working import nodes, working

PASSPORT = "/people/P/passport"


@pytest.fixture
def copy_id(sqlite_url):
    """Two hours ago, one run copied the passport to a card, and another read that card."""
    write = {"path": "/crm/P/card", "value": "$event.value"}
    app = nodes(statelayer.App(), "copy", PASSPORT, {"id": "n", "stateWrites": [write]})
    nodes(app, "look", "/crm/*/card", {"id": "n"})

    async def fill():
        async with statelayer.connect(sqlite_url) as state:
            state.engine.clock.shift = -7200 * 10**6
            async with working(state, app):
                await state.write(PASSPORT, SECRET)
            return (await state.read("/crm/P/card")).id

    return asyncio.run(fill())


def test_a_dry_run_lists_the_ids_to_choose_from_and_the_runs(copy_id, either_cli):
    request = ("redact", "/people/*/passport", "--reason", "asked")
    copier, looker = (run["id"] for run in either_cli.json("runs")["items"])
    assert either_cli(*request, "--dry-run").stdout.splitlines() == [
        "/people/*/passport: 1 version would be erased.",
        "  /people/P/passport v1",
        "The records of 1 run would be erased:",
        f"  {copier}  copy in /people/P, completed",
        "These later events may hold copies:",
        f'  /crm/P/card v1  {copy_id}  "{SECRET}"',
        "To erase one as well, add --derived ID to this command.",
        "The records of these runs may hold copies, and are erased with the events that they held:",
        f"  {looker}  look in /crm/P, completed",
    ]
    assert "nothing was erased" in either_cli(*request, "--derived", copier, status=1).stderr
    assert SECRET in either_cli("read", PASSPORT).stdout
    done = either_cli.json(*request, "--derived", copy_id)
    assert ([it["redacted"] for it in done["events"]], done["derived"], len(done["runs"])) == ([True, True], [], 2)


def test_erase_deletes_the_facts_and_lists_the_copies(copy_id, either_cli):
    for value in range(3):
        either_cli("write", "/people/P/age", value)
    request = ("erase", PASSPORT, "/people/P/age", "/people/P/none", "--reason", "asked")
    dry = either_cli(*request, "--dry-run").stdout
    assert dry.startswith("2 paths would be erased and deleted, with 4 versions.\n  /people/P/age v1 to v3\n")
    done = either_cli.json(*request)
    assert (done["erased"], [it["id"] for it in done["derived"]], copy_id in dry) == (2, [copy_id], True)
    either_cli("read", PASSPORT, status=4)


@pytest.mark.parametrize("command", ["redact", "erase"])
def test_on_a_terminal_it_shows_the_dry_run_and_asks(copy_id, cli, monkeypatch, command):
    monkeypatch.setattr(redaction, "is_on_terminal", lambda: True)
    request = (command, PASSPORT, "--reason", "asked")
    asked = cli(*request, stdin="n\n", status=1).stderr
    assert copy_id in asked and "Erase 1 version and the records of 1 run? This cannot be undone." in asked
    assert SECRET in cli("history", PASSPORT).stdout
    cli(*request, stdin="y\n")
    assert SECRET not in cli("history", PASSPORT).stdout
    assert cli(*request, "--yes").stderr == ""


def test_archives_that_may_hold_copies_are_mentioned(copy_id, cli, sqlite_url, tmp_path):
    with statelayer.connect_sync(sqlite_url) as state:
        state.archive("/**", idle="1h", to=str(tmp_path / "old"))
        file = state.restore("/people/P").file
    said = cli("redact", "/*/P/*", "--reason", "asked").stdout
    assert "Not searched: 1 archived namespace." in said and file in said


def test_prune_counts_and_runs_say_that_they_are_pruned(copy_id, either_cli):
    run = either_cli.json("runs")["items"][0]["id"]
    assert either_cli("prune", "--before", "1h", "--dry-run").stdout == "2 runs would be pruned.\n"
    assert either_cli.json("prune", "--before", "3h") == {"runs": 0}
    assert "pruned" not in either_cli("runs").stdout + either_cli("runs", "show", run).stdout
    assert either_cli("prune", "--before", "1h").stdout == "2 runs pruned.\n"
    assert either_cli("runs").stdout.count("pruned") == 2
    assert "no longer kept" in either_cli("runs", "show", run).stdout


def test_malformed_arguments_are_wrong_usage(cli):
    assert "such as 30d" in cli("prune", "--before", "30", status=2).stderr
    cli("redact", "/people/**/x", "--reason", "asked", status=2)
    cli("erase", "/people/*/passport", "--reason", "asked", status=2)
    cli("erase", "--reason", "asked", status=2)
