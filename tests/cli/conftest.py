import json
import os

import pytest
from click.testing import CliRunner

from statelayer_cli.root import root
from tests.client.servers import served


class Command:
    """`statelayer`, run in this process. Every call asserts its exit status, and that it ended with no traceback."""

    def __init__(self, url):
        self.env = {name: None for name in os.environ if name.startswith("STATELAYER_")} | {"STATELAYER_URL": url}

    def __call__(self, *arguments, status=0, stdin=None):
        words = list(map(str, arguments))
        result = CliRunner().invoke(root, words, stdin, self.env, catch_exceptions=False, prog_name="statelayer")
        assert result.exit_code == status, result.output
        return result

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options).stdout)


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def cli(sqlite_url):
    return Command(sqlite_url)


@pytest.fixture
def remote_cli(sqlite_url):
    """Against a server with a worker, on the database of `cli`."""
    with served(sqlite_url) as url:
        yield Command(url)


@pytest.fixture(params=["cli", "remote_cli"])
def either_cli(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def database_cli(database_url):
    return Command(database_url)
