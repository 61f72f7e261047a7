import asyncio
from urllib.parse import urlsplit

import httpx
import pytest
from alembic import command
from alembic.config import Config
from sqlalchemy import insert

from examples.shop.api import api
from examples.shop.models import Seller
from tests.rig.processes import ROOT


@pytest.fixture
def plain_url(blank_url):
    """A database with no tables, at a URL that any driver can read."""
    if urlsplit(blank_url).query:
        pytest.skip("the examples take no options for Citus or a pooler")
    return blank_url


@pytest.fixture
def shop_url(plain_url, monkeypatch):
    """The same with its async driver named, which the shop finds in the environment."""
    url = plain_url.replace("sqlite:", "sqlite+aiosqlite:", 1).replace("postgresql:", "postgresql+asyncpg:", 1)
    monkeypatch.setenv("DATABASE_URL", url)
    return url


@pytest.fixture
async def client(shop_url):
    """A client of the running shop, which has one seller."""
    await asyncio.to_thread(command.upgrade, Config(ROOT / "examples/shop/alembic.ini"), "head")
    async with api.router.lifespan_context(api):
        async with api.state.engine.begin() as connection:
            await connection.execute(insert(Seller).values(id="S"))
        async with httpx.AsyncClient(transport=httpx.ASGITransport(api), base_url="http://shop") as made:
            yield made
