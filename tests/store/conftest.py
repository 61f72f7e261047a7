"""Fixtures for the tests that change a PostgreSQL server's roles, settings and schemas."""

import uuid

import pytest

from tests.rig.postgres import Citus, run_sql


@pytest.fixture
def plain_server(postgres):
    if isinstance(postgres, Citus) or "?" in postgres.url:
        pytest.skip("it needs a PostgreSQL that is reached directly, by a URL without options")
    return postgres


@pytest.fixture
def empty_url(plain_server):
    """Gives a PostgreSQL database with no tables."""
    url = plain_server.new_database()
    yield url
    plain_server.drop_database(url)


@pytest.fixture
def new_role(plain_server, empty_url):
    """Makes a role that may only log in, and gives its name and the URL of `empty_url` as that role."""
    made = []

    def make(name=None):
        name = name or f"role_{uuid.uuid4().hex}"
        run_sql(empty_url, f"CREATE ROLE {name} LOGIN PASSWORD 'secret'")
        made.append(name)
        return name, f"postgresql://{name}:secret@{empty_url.rpartition('@')[2]}"

    yield make
    for name in made:
        run_sql(empty_url, f"DROP OWNED BY {name} CASCADE")
        run_sql(empty_url, f"DROP ROLE {name}")
