"""The commands `follow`, `projections` and `status`."""

import asyncio
import json
import signal
import subprocess

import pytest

import statelayer
from statelayer import Write
from statelayer.model.feed import Cursor
from tests.client.projected import projecting
from tests.rig.processes import COMMAND, Processes
from tests.rig.working import working

HOSTILE = "\x1b[2J\nsecond\u202e"


def followed(cli, *arguments):
    return [json.loads(line) for line in cli("follow", *arguments, "--json").stdout.splitlines()]


def test_each_line_has_the_cursor_from_which_to_resume(either_cli):
    for task in "BAC":
        either_cli("write", f"/tasks/{task}/a", json.dumps(HOSTILE))
    first, second = either_cli("follow", "--limit", 2).stdout.splitlines()
    position, cursor, _, op, path, version, *_ = second.split()
    assert (first.split()[0], position, op, path, version) == ("1", "2", "set", "/tasks/A/a", "v1")
    assert second.endswith(r'"\u001b[2J\nsecond\u202e"')
    [last] = followed(either_cli, "--cursor", cursor, "--once")
    assert (last["position"], last["path"], last["value"]) == (3, "/tasks/C/a", HOSTILE)
    assert followed(either_cli, "--cursor", last["cursor"], "--once") == []


def test_once_reads_every_page_and_says_where_it_ended(either_cli, sqlite_url):
    start = either_cli("follow", "--once", "--cursor", "now").stderr.split()[-1]
    with statelayer.connect_sync(sqlite_url) as state:
        for task in "ABC":
            state.write_many([Write(f"/tasks/{task}/{number}", number) for number in range(700)])
    assert [it["position"] for it in followed(either_cli, "--once", "--cursor", start)] == list(range(1, 2101))
    ended = either_cli("follow", "/tasks/*/7", "--once")
    assert [line.split()[0] for line in ended.stdout.splitlines()] == ["8", "708", "1408"]
    either_cli("write", "/tasks/D/a", 1)
    assert [it["position"] for it in followed(either_cli, "--once", "--cursor", ended.stderr.split()[-1])] == [2101]
    assert followed(either_cli, "--once", "--cursor", "now") == []


@pytest.mark.parametrize("stop", [["--once"], ["--limit", 2]])
def test_redactions_come_only_on_request(either_cli, stop):
    either_cli("write", "/tasks/T/passport", 1)
    either_cli("redact", "/tasks/T/passport", "--reason", "asked to", "--yes")
    erased, redaction = followed(either_cli, "/tasks/*/passport", "--redactions", *stop)
    assert (erased["redacted"], redaction["value"]["path"]) == (True, "/tasks/T/passport")
    assert followed(either_cli, "/tasks/*/passport", "--once") == [erased]


@pytest.mark.parametrize("stop", [["--once"], []])
def test_a_mistyped_cursor_is_wrong_usage_and_a_lost_one_is_a_conflict(either_cli, stop):
    assert "exactly as it came" in either_cli("follow", "--cursor", "12", *stop, status=2).stderr
    lost = either_cli("follow", "--cursor", Cursor(5, "a" * 16), "--json", *stop, status=3)
    assert (lost.stdout, json.loads(lost.stderr)["code"]) == ("", "feed_rewound")


def test_lines_come_as_they_are_written_until_ctrl_c_or_a_closed_pipe(either_cli, tmp_path):
    either_cli("write", "/tasks/T/a", 1)
    options = {"env": Processes(either_cli.env["STATELAYER_URL"], tmp_path).env}
    options["env"].pop("PYTHONUNBUFFERED", None)
    # Tests that run in a shell's background would pass on an ignored SIGINT.
    options["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    both = [subprocess.Popen([COMMAND, "follow"], stdout=-1, stderr=-1, **options) for _ in range(2)]
    interrupted, piped = both
    try:
        assert [it.stdout.readline()[:3] for it in both] == [b"1  "] * 2
        piped.stdout.close()
        either_cli("write", "/tasks/U/a", 1)
        assert interrupted.stdout.readline().startswith(b"2  ")
        interrupted.send_signal(signal.SIGINT)
        assert [(it.wait(30), it.stderr.read()) for it in both] == [(130, b""), (1, b"")]
    finally:
        for process in both:
            with process:
                process.kill()


@pytest.fixture
def stopped_projection(sqlite_url):
    async def project():
        async with statelayer.connect(sqlite_url) as state:
            for task, value in enumerate([1, HOSTILE, 3]):
                await state.write(f"/tasks/{task}/paid", value)
            async with working(state, projecting()):
                pass

    asyncio.run(project())


@pytest.mark.parametrize("command", ["projections", "status"])
def test_a_projection_shows_its_lag_and_its_error_as_text(stopped_projection, either_cli, command):
    heading, row = either_cli(command).stdout.splitlines()[-2:]
    assert (heading.split()[:4], row.split()[:4]) == (["PROJECTION", "VERSION", "POSITION", "LAG"], ["seen", *"312"])
    assert row.endswith(r"At position 2, /tasks/1/paid: ValueError: \u001b[2J\nsecond\u202e")
    [shown] = either_cli.json(command)["items" if command == "projections" else "projections"]
    assert shown["lag"] == 2 and shown["error"]["message"].endswith(HOSTILE)


def test_a_projection_is_reset_and_deleted(stopped_projection, either_cli):
    assert "is reset" in either_cli("projections", "reset", "seen").stdout
    [reset] = either_cli.json("projections")["items"]
    assert (reset["position"], reset["lag"], reset["error"]) == (0, 3, None)
    assert either_cli.json("projections", "delete", "seen")["id"] == "seen"
    assert either_cli("projections").stderr == "Nothing found.\n"
    for action in ("reset", "delete"):
        either_cli("projections", action, "seen", status=4)


def test_status_shows_writes_the_backlog_and_workers(cli, remote_cli):
    action = {"type": "execute_agent", "agentId": "far"}
    rules = {"agents": {"far": {"kind": "pull"}}, "subscriptions": {"wake": {"pattern": "/a/*", "action": action}}}
    cli("apply", "-", stdin=json.dumps(rules))
    cli("write", "/a/b", 1)
    for each in (cli, remote_cli):
        summary, backlog, workers = each("status").stdout.split("\n\n")
        assert summary == "3 writes in the last 1 h; 1 worker."
        assert backlog.splitlines()[1].split()[:3] == ["wake", "1", "0"] and workers.startswith("WORKER ")
