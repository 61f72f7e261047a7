"""The database's failures become statelayer's errors, and our own mistakes do not."""

import traceback

import asyncpg
import pytest

from statelayer import ConfigurationError, Unavailable
from statelayer.settings import Settings
from statelayer.store.database import CommitInDoubt, LockTimeout, StatementRefused
from statelayer.store.postgres.connections import FAILURES, connect, failed_commit, translating
from statelayer.store.urls import parse_database_url

SECRET = "hunter2"


@pytest.fixture
async def connection(empty_url):
    opened = await connect(parse_database_url(empty_url), Settings())
    await opened.execute("CREATE TABLE notes (note varchar(9) CHECK (note <> 'hunter2'))")
    yield opened
    opened.terminate()


def in_a_function(statement):
    return f"DO $$ BEGIN {statement}; END $$"


@pytest.mark.parametrize(
    ("statement", "kind"),
    [
        (f"INSERT INTO notes VALUES ('{SECRET}')", StatementRefused),
        (f"INSERT INTO notes VALUES ('{SECRET} is too long')", StatementRefused),
        (f"SELECT '{SECRET}'::int", StatementRefused),
        (in_a_function(f"RAISE '{SECRET}'"), StatementRefused),
        (in_a_function(f"RAISE '{SECRET}' USING ERRCODE = 'ZZ123'"), StatementRefused),
        (in_a_function(f"RAISE '{SECRET}' USING ERRCODE = 'insufficient_privilege'"), StatementRefused),
        (in_a_function("PERFORM no_such_function()"), StatementRefused),
        (in_a_function("RAISE lock_not_available"), LockTimeout),
        (in_a_function("RAISE disk_full"), Unavailable),
        ("BEGIN READ ONLY; INSERT INTO notes VALUES ('a')", Unavailable),
        ("SELECT FROM state_events", ConfigurationError),
        ("EXECUTE prepared_on_another_session", ConfigurationError),
    ],
)
async def test_a_refusal_is_translated_and_quotes_no_value(empty_url, connection, statement, kind):
    with pytest.raises(kind) as raised, translating(parse_database_url(empty_url), connection):
        await connection.execute(statement)
    assert type(raised.value) is kind
    assert SECRET not in "".join(traceback.format_exception(raised.value))


@pytest.mark.parametrize(
    ("call", "kind"),
    [
        (["SELEKT"], asyncpg.PostgresSyntaxError),
        (["SELECT nothing FROM notes"], asyncpg.UndefinedColumnError),
        (["SELECT $1::int", "text"], asyncpg.DataError),
        (["SELECT $1::int", 1, 2], asyncpg.InterfaceError),
    ],
)
async def test_a_mistake_of_ours_is_returned_as_it_is(empty_url, connection, call, kind):
    with pytest.raises(kind) as raised:
        await connection.fetch(*call)
    assert failed_commit(parse_database_url(empty_url), connection, raised.value) is raised.value
    assert not connection.is_closed()


async def test_a_commit_is_in_doubt_when_its_connection_ends(empty_url, connection):
    for statement in ("SELECT pg_terminate_backend(pg_backend_pid())", "COMMIT"):
        with pytest.raises(FAILURES) as raised:
            await connection.execute(statement)
        assert isinstance(failed_commit(parse_database_url(empty_url), connection, raised.value), CommitInDoubt)
        assert connection.is_closed()
