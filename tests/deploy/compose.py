"""The Compose file as Compose itself reads it, which needs no Docker engine."""

import json
import shutil
import subprocess

from tests.rig.needs import need_program
from tests.rig.processes import ROOT


def compose_config(folder, *options, **variables):
    """Runs `docker compose config` on a copy of the file in `folder`, with these variables in its `.env`."""
    shutil.copy(ROOT / "docker-compose.yml", folder)
    (folder / ".env").write_text("".join(f"{name}='{value}'\n" for name, value in variables.items()))
    command = [need_program("docker-compose"), *options, "config", "--format", "json"]
    return subprocess.run(command, cwd=folder, env={"HOME": str(folder)}, capture_output=True, text=True, timeout=60)


def services(folder, *options, **variables):
    done = compose_config(folder, *options, **{"POSTGRES_PASSWORD": "hunter2", **variables})
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)["services"]


def environment_of(service):
    """The variables that its container is given. Compose leaves out those that have no value."""
    return {name: value for name, value in service.get("environment", {}).items() if value is not None}
