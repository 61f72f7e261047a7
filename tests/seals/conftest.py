import pytest

import statelayer
from tests.seals.sealing import SECRET, drop_triggers


@pytest.fixture
async def state(database_url):
    async with statelayer.connect(database_url, seal_key=SECRET) as connected:
        yield connected


@pytest.fixture
def tamper(database_url, sql):
    drop_triggers(database_url, sql)
    return sql
