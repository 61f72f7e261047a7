"""`archive` and `restore`, and what the other commands say of an archive."""

import json
from pathlib import Path

import pytest

import statelayer
from statelayer_cli import archives
from tests.archives.archiving import TASK, fill
from tests.rig.postgres import in_own_loop

ARCHIVE = ("archive", "/tasks/*", "--idle", "1h", "--to", "old")


@pytest.fixture(autouse=True)
def yesterdays_tasks(sqlite_url):
    """A settled task, and one whose run has not begun."""

    async def write():
        async with statelayer.connect(sqlite_url) as state:
            state.engine.clock.shift = -86_400 * 10**6
            await fill(state)
            await state.define("agents", "absent", {"kind": "pull"})
            action = {"type": "execute_agent", "agentId": "absent"}
            await state.define("subscriptions", "ship", {"pattern": "/tasks/*/order", "action": action})
            await state.write("/tasks/open/order", 1)

    in_own_loop(write())


def test_archive_lists_what_went_and_what_was_left_and_restore_brings_it_back(either_cli, monkeypatch):
    monkeypatch.setattr(archives, "_NAMESPACES_PER_PAGE", 1)
    dry = either_cli(*ARCHIVE, "--dry-run").stdout
    assert "would go" in dry and "It would archive 1 namespace with 4 events, and leave 1." in dry
    assert not Path("old").exists()

    _, gone, left, totals = either_cli(*ARCHIVE).stdout.splitlines()
    [file] = Path.cwd().glob("old/tasks/*.jsonl.gz")
    assert gone.split() == [TASK, "4", "archived", "to", str(file)]
    assert "left: The unfinished run" in left and totals == "Archived 1 namespace with 4 events, and left 1."
    assert str(file) in either_cli("read", f"{TASK}/settlement", status=1).stderr

    moved = file.rename(Path.cwd() / "moved.gz")
    assert "is missing" in either_cli("restore", TASK, status=3).stderr
    assert either_cli("restore", TASK, "--from", "moved.gz").stdout == f"{TASK} is back, with 4 events from {moved}.\n"
    assert either_cli("read", f"{TASK}/settlement").stdout == "12000\n"
    either_cli("restore", "/tasks/open", status=3)


def test_json_has_each_namespace_and_the_totals(either_cli):
    reply = either_cli.json(*ARCHIVE)
    gone, left = reply.pop("items")
    assert gone["archived"] and left["reason"]
    assert reply == {"next": None, "namespaces": 1, "events": 4, "left": 1, "dryRun": False}
    assert either_cli.json("restore", TASK) == {"namespace": TASK, "events": 4, "file": gone["file"]}
    nothing = either_cli.json("archive", "/**", "--idle", "1y", "--to", "old")
    assert nothing == {"items": [], "next": None, "namespaces": 0, "events": 0, "left": 0, "dryRun": False}


def test_no_command_makes_an_archive_look_empty(either_cli):
    either_cli(*ARCHIVE)
    counting = [("ls", TASK), ("ls",), ("aggregate", TASK), ("events",), ("runs",), ("trace", "open")]
    for command in [*counting, ("backfill", "settle", "--dry-run")]:
        notice = either_cli(*command).stderr
        assert "more in 1 archived namespace" in notice and "Nothing found" not in notice, command
        assert either_cli.json(*command)["archived"] == 1, command
    path = f"{TASK}/escrow"
    refused = [("history", path), ("diff", path), ("explain", path), ("events", TASK), ("watch", TASK), ("trace", "T")]
    for command in [*refused, ("runs", "--namespace", TASK), ("follow", "--once"), ("follow",), ("write", path, 1)]:
        assert json.loads(either_cli(*command, "--json", status=1).stderr)["code"] == "archived", command
    marked = [line.split()[0] for line in either_cli("namespaces").stdout.splitlines() if "(archived)" in line]
    assert marked == [TASK]
    for ending in (["--once"], ["--limit", 1]):
        assert "/tasks/open/order" in either_cli("follow", "/tasks/**", "--skip-archived", *ending).stdout


def test_a_wrong_duration_or_location_is_a_usage_error(cli):
    assert "such as 30d" in cli("archive", "/**", "--idle", "365", "--to", "old", status=2).stderr
    assert "must be a path" in cli("archive", "/**", "--idle", "1d", "--to", "", status=2).stderr
    assert "--idle" in cli("archive", "/**", "--to", "old", status=2).stderr
