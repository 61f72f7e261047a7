import pytest

from statelayer.engine import identity_provider
from tests.api.calling import Api
from tests.rig.server import serving


@pytest.fixture
async def api(state):
    async with serving(state) as url, Api(url) as caller:
        yield caller


@pytest.fixture
def no_pause(monkeypatch):
    monkeypatch.setattr(identity_provider, "PAUSE_SECONDS", 0)
