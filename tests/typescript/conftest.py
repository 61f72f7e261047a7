"""The TypeScript client as a user gets it: packed, and installed into an empty project."""

import asyncio
import shutil
import subprocess

import pytest

from tests.rig.needs import need, need_program
from tests.rig.processes import ROOT

CLIENT = ROOT / "clients/typescript"


def run(folder, *command):
    ended = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=170)
    assert ended.returncode == 0, ended.stdout + ended.stderr
    return ended.stdout


class Project:
    def __init__(self, folder):
        self.folder, self.node = folder, need_program("node")

    def compile(self, *names):
        """Checks the types strictly, the package's own included, and writes a `.js` file beside each source."""
        options = ["--strict", "--target", "es2022", "--module", "nodenext", "--lib", "es2022", "--types", "node"]
        self.tool("tsc", *options, "--typeRoots", CLIENT / "node_modules/@types", *names)

    def tool(self, name, *arguments):
        return run(self.folder, CLIENT / "node_modules/.bin" / name, *arguments)

    async def evaluate(self, script, *arguments):
        """Returns what a script prints. It has the package as `statelayer`, and its arguments as `given`."""
        head = 'import * as statelayer from "statelayer"; const given = process.argv.slice(1);'
        command = [self.node, "--input-type=module", "--eval", head + script, *arguments]
        return await asyncio.to_thread(run, self.folder, *command)


@pytest.fixture(scope="session")
def project(tmp_path_factory):
    npm = need_program("npm")
    need((CLIENT / "node_modules").is_dir(), "The TypeScript client's node_modules (make typescript)")
    # It is packed from a copy, since several test processes may do this at once.
    source, folder = tmp_path_factory.mktemp("client"), tmp_path_factory.mktemp("project")
    shutil.copytree(CLIENT, source, ignore=shutil.ignore_patterns("node_modules", "dist", "build"), dirs_exist_ok=True)
    (source / "node_modules").symlink_to(CLIENT / "node_modules")
    run(source, npm, "pack")
    (folder / "package.json").write_text('{"type": "module"}')
    run(
        folder, npm, "install", "--prefer-offline", "--no-audit", "--no-fund", "--ignore-scripts", *source.glob("*.tgz")
    )
    return Project(folder)
