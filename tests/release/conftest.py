from contextlib import closing

import pytest

from tests.release import previous


@pytest.fixture(scope="session")
def released_source(tmp_path_factory):
    return previous.unpack(tmp_path_factory.mktemp("release"))


@pytest.fixture
def old(released_source, blank_url, tmp_path):
    """Starts processes of the last release on a database that has no schema yet."""
    with closing(previous.ReleasedProcesses(released_source, blank_url, tmp_path)) as processes:
        yield processes
