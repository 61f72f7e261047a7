"""`verify` of a whole database, with a pool of processes."""

import os
import signal
import subprocess
from functools import partial
from pathlib import Path

import pytest

import statelayer
from statelayer import Write
from statelayer_cli.verifying import namespaces
from tests.rig.needs import need
from tests.rig.processes import COMMAND, Processes, eventually


def fill(url, count):
    with statelayer.connect_sync(url) as state:
        state.write_many([Write(f"/tasks/{number:03}/escrow", 100) for number in range(count)])


def test_a_large_database_gets_a_pool_whose_report_is_the_same(database_cli, database_url, sql, monkeypatch):
    fill(database_url, 120)
    sql("UPDATE state_current SET value = '999' WHERE namespace IN ('/tasks/007', '/tasks/110')")
    sql("UPDATE state_heads SET revision = -revision WHERE namespace = '/tasks/060'")
    sizes, pool = [], namespaces.process_pool
    monkeypatch.setattr(namespaces, "process_pool", lambda url, size: sizes.append(size) or pool(url, size))
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1}, raising=False)

    alone = database_cli.json("verify", status=1)
    monkeypatch.setattr(namespaces, "_MANY_EVENTS", 100)
    assert (database_cli.json("verify", status=1), sizes) == (alone, [2])
    assert [it["namespace"] for it in alone["items"] if not it["ok"]] == ["/tasks/007", "/tasks/060", "/tasks/110"]


@pytest.mark.parametrize(
    "edit", ["seq = 0", "namespace = '/tasks/x'", "seq = 'zz'", "revision = 'zz'", "at = 9e18", "hash = x'ff'"]
)
@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_a_namespace_whose_head_is_damaged_is_not_passed_over(database_cli, database_url, sql, edit):
    fill(database_url, 3)
    cli = database_cli
    sql(f"UPDATE state_heads SET {edit} WHERE namespace = '/tasks/001'")
    assert "gap /tasks/001: The feed has events" in cli("verify", status=1).stdout
    assert not cli.json("verify", status=1)["ok"]


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


@pytest.mark.parametrize("ending", ["interrupted", "killed", "a child dies"])
def test_no_process_is_left_however_the_command_ends(sqlite_url, tmp_path, ending):
    need(Path(f"/proc/self/task/{os.getpid()}/children").exists(), "Linux's list of a process's children")
    fill(sqlite_url, 120)
    env, command = Processes(sqlite_url, tmp_path).env, [COMMAND, "verify", "--jobs", "2"]
    # A shell's background job ignores SIGINT, and the command would inherit that from the tests.
    heed_interrupts = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, env=env, text=True, preexec_fn=heed_interrupts, **pipes) as parent:
        listed = Path(f"/proc/{parent.pid}/task/{parent.pid}/children")
        children = eventually(lambda: len(pids := listed.read_text().split()) == 2 and list(map(int, pids)))
        if ending == "a child dies":
            os.kill(children[0], signal.SIGKILL)
        else:
            parent.send_signal(signal.SIGINT if ending == "interrupted" else signal.SIGKILL)
        _, errors = parent.communicate(timeout=60)

    assert parent.returncode == {"interrupted": 130, "killed": -signal.SIGKILL, "a child dies": 1}[ending]
    assert "Traceback" not in errors and ("has died" in errors) == (ending == "a child dies")
    assert eventually(lambda: not any(map(is_running, children)))
