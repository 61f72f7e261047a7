"""A test that takes `caller` runs once for each driver, on that driver's database. `state` is another process's."""

import pytest

from tests.rig.callers import DRIVERS, calling


@pytest.fixture(params=DRIVERS)
def driver(request):
    return request.param


@pytest.fixture
def database_url(driver, request):
    return request.getfixturevalue("sqlite_url" if driver.startswith("sqlite") else "postgres_url")


@pytest.fixture
def orders(sql):
    """Creates the user's table, and returns a function that lists its ids."""
    sql("CREATE TABLE orders (id text PRIMARY KEY)")
    return lambda: sorted(id for (id,) in sql("SELECT id FROM orders"))


@pytest.fixture
async def caller(driver, database_url, orders):
    async with calling(driver, database_url) as connected:
        yield connected
