"""Runs that the last release parked end under the present code as they would have under the release."""

import json
import sqlite3
from contextlib import closing

import pytest

import statelayer
from tests.release.apps import parked
from tests.rig.postgres import Citus


@pytest.fixture
def new_database(blank_url, request, tmp_path):
    """Gives a function that makes another database of the same kind: an empty one, or a copy."""
    made = []

    def on_sqlite(template=None):
        made.append(url := f"sqlite:///{tmp_path}/{len(made)}.db")
        if template:
            source, copy = (sqlite3.connect(it.removeprefix("sqlite:///")) for it in (template, url))
            with closing(source), closing(copy):
                source.backup(copy)
        return url

    def on_postgres(template=None):
        made.append(server.new_database(template))
        return made[-1]

    if blank_url.startswith("sqlite"):
        yield on_sqlite
        return
    if isinstance(server := request.getfixturevalue("postgres"), Citus) or "pgbouncer=true" in blank_url:
        pytest.skip("a database cannot be copied on Citus or behind a pooler")
    yield on_postgres
    for url in made:
        server.drop_database(url)


async def test_parked_runs_end_alike_under_the_release_after_a_migration_and_after_an_import(old, new_database):
    statuses = json.loads(old.python("parked", "park", old.url))
    assert sorted(statuses) == parked.SHAPES and set(statuses.values()) == {"waiting", "needs_input"}, statuses
    migrated, imported = new_database(template=old.url), new_database()
    assert old.run("export", "export.jsonl").returncode == 0

    expected = json.loads(old.python("parked", "resume", old.url))
    assert {status for status, _, _ in expected["runs"].values()} == {"completed"} and expected["verified"], expected

    await (await statelayer.connect(migrated, schema="upgrade")).close()
    assert await parked.resume(migrated) == expected

    async with statelayer.connect(imported) as state:
        await state.import_lines((old.folder / "export.jsonl").read_bytes().splitlines(True))
    assert await parked.resume(imported) == expected
