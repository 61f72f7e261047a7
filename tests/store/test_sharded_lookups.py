"""The lookups that are used on Citus. They are plain SQL, so they are tested without it."""

import asyncpg
import pytest

import statelayer
from statelayer.settings import Settings
from statelayer.store import feed
from statelayer.store.postgres.citus import ShardedSession
from statelayer.store.postgres.connections import connect
from statelayer.store.urls import parse_database_url
from tests.rig.postgres import Citus


@pytest.mark.plain_postgres
async def test_looking_up_ids_and_numbers_makes_the_driver_search_no_catalog(postgres_url, monkeypatch):
    """Through a pooler to Citus that search takes seconds, and numbering would hold the feed's lock meanwhile."""
    async with statelayer.connect(postgres_url) as state:
        event = await state.write("/tasks/T/a", 1)
        await state.engine.feed.number_all()
    connection = await asyncpg.connect(postgres_url)
    monkeypatch.delattr(asyncpg.Connection, "_introspect_types")
    try:
        session = ShardedSession(connection)
        assert [str(id) for id in await feed.numbered_among(session, [event.id])] == [event.id]
        assert [row[0] for row in await session.fetch_each(feed._AT_POSITION, ["position"], [(1,), (2,)])] == [1]
    finally:
        await connection.close()


async def test_a_session_turns_off_the_hiding_of_shards_which_slows_that_search(postgres, postgres_url):
    connection = await connect(parse_database_url(postgres_url), Settings())
    try:
        shown = await connection.fetchval("SELECT current_setting('citus.show_shards_for_app_name_prefixes', true)")
    finally:
        await connection.close()
    assert (shown == "*") == (isinstance(postgres, Citus) and not connection.is_pooled)
