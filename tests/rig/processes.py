"""The `statelayer` command, run as a user would run it."""

import os
import socket
import subprocess
import sys
import time
from pathlib import Path
from urllib.parse import urlsplit

import httpx

from tests.rig.postgres import free_port

COMMAND = str(Path(sys.executable).with_name("statelayer"))
ROOT = Path(__file__).parents[2]


def eventually(look, seconds=40):
    """What `look` finds, for what another process does and cannot signal."""
    deadline = time.monotonic() + seconds
    while not (found := look()):
        assert time.monotonic() < deadline, f"did not happen within {seconds} s"
        time.sleep(0.02)
    return found


def is_listening(url):
    with socket.socket() as probe:
        return probe.connect_ex((urlsplit(url).hostname, urlsplit(url).port)) == 0


class Processes:
    """Starts commands in one folder, on one database, and ends those that it started."""

    def __init__(self, url, folder):
        self.url, self.folder, self.started = url, folder, []
        self.env = {name: value for name, value in os.environ.items() if not name.startswith("STATELAYER_")}
        self.env.update(
            STATELAYER_URL=url, PYTHONPATH=os.pathsep.join(filter(None, [str(ROOT), self.env.get("PYTHONPATH")]))
        )

    def run(self, *arguments, stdin=None):
        command = [COMMAND, *map(str, arguments)]
        return subprocess.run(
            command, cwd=self.folder, env=self.env, input=stdin, capture_output=True, text=True, timeout=120
        )

    def start(self, *arguments, program=COMMAND):
        with (self.folder / "log").open("ab") as log:
            command = [program, *map(str, arguments)]
            self.started.append(subprocess.Popen(command, cwd=self.folder, env=self.env, stdout=log, stderr=log))
        return self.started[-1]

    def serve(self, *arguments, port=None):
        """A server that is ready; its address is `.url`."""
        port = port or free_port()
        server = self.start("serve", "--port", port, *arguments)
        server.url = f"http://127.0.0.1:{port}"

        def ready():
            assert server.poll() is None, self.log()
            try:
                return http.get(f"{server.url}/readyz").status_code == 200
            except httpx.TransportError:
                return False

        with httpx.Client(trust_env=False) as http:
            eventually(ready)
        return server

    def log(self):
        return (self.folder / "log").read_text()

    def close(self):
        for process in self.started:
            process.kill()
            process.wait()
