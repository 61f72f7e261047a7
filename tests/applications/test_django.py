"""The Django project, run by its own `manage.py`. Each command has a process, since Django is configured only once."""

import os
import shutil
import sys
from contextlib import closing
from urllib.parse import urlsplit
from uuid import uuid4

import pytest

import statelayer
from statelayer.store.urls import parse_database_url
from tests.rig.postgres import run_sql
from tests.rig.processes import ROOT, Processes, eventually

on_sqlite = pytest.mark.parametrize("blank_url", ["sqlite"], indirect=True)
on_postgres = pytest.mark.parametrize("blank_url", ["postgres"], indirect=True)

PRELUDE = """
import os, uuid
from django.db import transaction
from django.test import Client
from statelayer.integrations.django import database_url, get_state, within

def place(order_id=None):
    return Client(SERVER_NAME="localhost").post(f"/orders/{order_id or uuid.uuid4()}", {"cents": 900}).status_code
"""


class Project(Processes):
    """A copy of the example, on one database."""

    def __init__(self, url, folder):
        shutil.copytree(ROOT / "examples/django_shop", folder, ignore=shutil.ignore_patterns("*.sqlite3*"))
        super().__init__(f"sqlite:///{folder}/shop.sqlite3" if url.startswith("sqlite") else url, folder)
        self.env = {name: value for name, value in self.env.items() if not name.startswith(("PG", "DJANGO_"))}
        if not url.startswith("sqlite"):
            parts = urlsplit(url)
            self.env |= {"PGDATABASE": parts.path[1:], "PGHOST": parts.hostname, "PGPORT": str(parts.port or 5432)}
            self.env |= {"PGUSER": parts.username, "PGPASSWORD": parts.password or os.environ.get("PGPASSWORD", "")}

    def add_settings(self, lines):
        with (self.folder / "settings.py").open("a", encoding="utf-8") as file:
            print(lines, file=file)

    def manage(self, *arguments, fails=False):
        """Returns what the command printed."""
        done = self.run("manage.py", *arguments, program=sys.executable)
        assert bool(done.returncode) == fails, done.stdout + done.stderr
        return (done.stdout + done.stderr).strip()

    def shell(self, code, fails=False):
        return self.manage("shell", "--verbosity=0", "-c", PRELUDE + code, fails=fails)

    def migrate(self):
        self.manage("migrate")
        statelayer.connect_sync(self.url).close()


@pytest.fixture
def project(plain_url, tmp_path):
    with closing(Project(plain_url, tmp_path / "project")) as made:
        yield made


def has_a_log(url):
    try:
        statelayer.connect_sync(url, schema="existing").close()
    except statelayer.ConfigurationError:
        return False
    return True


@pytest.mark.parametrize("options", [[], ["--parallel=2"]], ids=["serial", "parallel"])
def test_its_own_tests_pass_and_leave_the_real_database_alone(project, options):
    said = project.manage("test", "--noinput", *options)
    assert "Ran 5 tests" in said and "Destroying test database" in said
    assert not has_a_log(project.url)


@on_sqlite
def test_on_sqlite_the_tests_run_in_one_process_where_processes_are_not_forked(project):
    project.add_settings('import multiprocessing; multiprocessing.set_start_method("spawn", force=True)')
    said = project.manage("test", "--noinput", "--parallel=2")
    assert "Ran 5 tests" in said and "The tests run in one process" in said


@on_postgres
def test_its_own_tests_pass_under_repeatable_read(project):
    project.add_settings(
        'import psycopg; DATABASES["default"]["OPTIONS"] = {"isolation_level": psycopg.IsolationLevel.REPEATABLE_READ}'
    )
    assert "Ran 5 tests" in project.manage("test", "--noinput")


@on_postgres
def test_the_tables_can_be_created_while_a_test_cases_transaction_is_open(project):
    project.add_settings("del TEST_RUNNER")
    with (project.folder / "orders/tests.py").open("a", encoding="utf-8") as file:
        print("def tearDownModule(): get_state().close()", file=file)
    assert "Ran 1 test" in project.manage("test", "--noinput", "-k", "has_its_row_and_its_fact")


@on_sqlite
def test_a_test_database_that_has_a_file_can_be_kept(project):
    project.add_settings('DATABASES["default"]["TEST"] = {"NAME": "kept.sqlite3"}')
    for _ in range(2):
        project.manage("test", "--keepdb")
    with statelayer.connect_sync(f"sqlite:///{project.folder}/kept.sqlite3") as state:
        assert len(state.facts("/orders/*/invoice")) == 2


@on_sqlite
def test_without_the_runner_a_database_in_memory_is_refused_with_the_setting_to_add(project):
    project.add_settings("del TEST_RUNNER")
    assert 'set TEST_RUNNER = "statelayer.integrations.django.testing.TestRunner"' in project.manage("test", fails=True)


@on_sqlite
def test_without_the_runner_a_file_serves_if_the_state_is_opened_before_the_tests(project):
    project.add_settings('del TEST_RUNNER; DATABASES["default"]["TEST"] = {"NAME": "test.sqlite3"}')
    with (project.folder / "orders/tests.py").open("a", encoding="utf-8") as file:
        print("import unittest\ndef setUpModule(): unittest.addModuleCleanup(get_state().close)", file=file)
    assert "Ran 5 tests" in project.manage("test")


def test_a_view_under_atomic_requests_needs_no_block_of_its_own(project):
    project.add_settings('DATABASES["default"]["ATOMIC_REQUESTS"] = True')
    views = project.folder / "orders/views.py"
    views.write_text(views.read_text().replace("with transaction.atomic():", "if True:"))
    said = project.manage("test", "--noinput", "-k", "has_its_row_and_its_fact", "-k", "a_worker_invoices")
    assert "Ran 2 tests" in said


@on_sqlite
def test_checking_the_project_needs_no_database(project):
    project.env["PGDATABASE"], project.env["PGHOST"] = "shop", str(project.folder / "no-server")
    assert "no issues" in project.manage("check")


def test_a_deployed_worker_invoices_an_order_and_a_flush_leaves_the_log(project):
    project.migrate()
    assert "No changes" in project.manage("makemigrations", "--check", "--dry-run")
    order_id = uuid4()
    project.start("worker", "--app", "worker:app")
    with statelayer.connect_sync(project.url) as state:
        eventually(lambda: state.definition("subscriptions", "on-order"))
        assert project.shell(f"print(place('{order_id}'))") == "201"
        assert state.wait_for(f"/orders/{order_id}/invoice", timeout=60), project.log()
        project.manage("flush", "--noinput")
        assert len(state.facts("/orders/**")) == 2


def test_parent_and_child_both_write_after_a_fork(project):
    project.migrate()
    project.shell("""
from django.db import connections
assert place() == 201
connections.close_all()
if (child := os.fork()) == 0:
    os._exit(place() != 201)
assert (place(), os.waitpid(child, 0)[1]) == (201, 0)
""")
    with statelayer.connect_sync(project.url) as state:
        assert len(state.facts("/orders/*/placed")) == 3


def test_threads_that_ask_at_once_get_one_state(project):
    code = """
from concurrent.futures import ThreadPoolExecutor
states = set(ThreadPoolExecutor(4).map(get_state, ["default"] * 4))
print(len(states), states.pop().read("/tasks/T/note"))
"""
    assert project.shell(code).endswith("1 None")


@on_postgres
def test_on_postgres_the_first_request_creates_the_tables(project):
    project.manage("migrate")
    assert project.shell("print(place())").endswith("201")
    assert has_a_log(project.url)


@on_sqlite
def test_on_sqlite_the_first_request_names_the_command_that_creates_the_tables(project):
    project.manage("migrate")
    assert "Run `statelayer migrate --url sqlite:///shop.sqlite3` once." in project.shell("place()", fails=True)
    by_hand = "transaction.set_autocommit(False); Order.objects.update(cents=1); within()"
    assert "Run `statelayer migrate" in project.shell(f"from orders.models import Order; {by_hand}", fails=True)
    assert project.run("migrate", "--url", "sqlite:///shop.sqlite3").returncode == 0
    assert project.shell("print(place())") == "201"


@on_sqlite
def test_another_alias_has_a_state_of_its_own(project):
    project.add_settings('DATABASES["other"] = {**DATABASES["default"], "NAME": "file:other%20one.sqlite3?mode=rwc"}')
    project.shell("""
get_state("other")
with transaction.atomic("other"):
    within("other").write("/tasks/T/note", 1)
assert (get_state().read("/tasks/T/note"), get_state("other").read("/tasks/T/note").value) == (None, 1)
""")
    assert has_a_log(f"sqlite:///{project.folder}/other one.sqlite3")


@on_sqlite
def test_another_kind_of_database_is_refused(project):
    project.add_settings('DATABASES["other"] = {"ENGINE": "django.db.backends.dummy"}')
    assert "needs PostgreSQL or SQLite" in project.shell("get_state('other')", fails=True)


@on_postgres
def test_the_options_of_the_database_are_followed(project):
    run_sql(project.url, "CREATE SCHEMA ledger AUTHORIZATION pg_database_owner")
    project.add_settings("""
DATABASES["default"]["OPTIONS"] = {"assume_role": "pg_database_owner", "server_side_binding": True}
DATABASES["default"]["STATELAYER_OPTIONS"] = {"schema": "ledger"}
""")
    project.manage("migrate")
    assert project.shell("print(place())").endswith("201")
    found = run_sql(project.url, "SELECT schemaname, tableowner FROM pg_tables WHERE tablename = 'state_events'")
    assert [tuple(row) for row in found] == [("ledger", "pg_database_owner")]


@on_sqlite
def test_a_password_may_hold_any_character(project):
    password = "a b+c/d?e&f=g%20@:#é"
    project.env |= {"PGDATABASE": "my shop", "PGHOST": str(project.folder), "PGPASSWORD": password}
    url = parse_database_url(project.shell("print(database_url())"))
    assert (url.address, url.options["password"]) == ("postgresql:///my%20shop", password)
