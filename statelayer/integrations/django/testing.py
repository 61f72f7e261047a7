"""The runner for `manage.py test` in a project that uses statelayer."""

import multiprocessing
import tempfile
from pathlib import Path
from typing import Any

from django.db import connections
from django.test.runner import DiscoverRunner

from statelayer import connect_sync
from statelayer.integrations.django.databases import url_of
from statelayer.integrations.django.states import close_states

__all__ = ["TestRunner"]


class TestRunner(DiscoverRunner):  # type: ignore[misc]
    """Prepares Django's test databases for statelayer, and lets go of them before Django drops them."""

    parallel: int

    def build_suite(self, *args: Any, **kwargs: Any) -> Any:
        """Django can give a test process a copy of an SQLite file only if it forks that process."""
        has_sqlite = any(connection.vendor == "sqlite" for connection in connections.all())
        if self.parallel > 1 and has_sqlite and multiprocessing.get_start_method() != "fork":
            self.log("The tests run in one process, because --parallel on SQLite needs the start method fork.")
            self.parallel = 1
        return super().build_suite(*args, **kwargs)

    def setup_databases(self, **kwargs: Any) -> Any:
        self._folder = tempfile.TemporaryDirectory(prefix="statelayer-")
        for connection in connections.all():
            if connection.vendor == "sqlite":
                _move_out_of_memory(connection, Path(self._folder.name))
        created = super().setup_databases(**kwargs)
        for connection, *_ in created:
            if connection.vendor in ("sqlite", "postgresql"):
                _create_tables(connection, copies=self.parallel if self.parallel > 1 else 0)
        return created

    def teardown_databases(self, old_config: Any, **kwargs: Any) -> None:
        """PostgreSQL refuses to drop a database to which statelayer is still connected."""
        close_states()
        with self._folder:
            super().teardown_databases(old_config, **kwargs)


def _move_out_of_memory(connection: Any, folder: Path) -> None:
    test = connection.settings_dict["TEST"]
    if connection.creation.is_in_memory_db(test["NAME"] or ":memory:"):
        test["NAME"] = str(folder / f"{connection.alias}.sqlite3")


def _create_tables(connection: Any, copies: int) -> None:
    """Later a test's transaction would be in the way. With `--parallel`, each process has a copy of the database."""
    copied = [connection.creation.get_test_db_clone_settings(str(number + 1)) for number in range(copies)]
    for database in [connection.settings_dict, *copied]:
        connect_sync(url_of(connection.vendor, database), schema="upgrade").close()
