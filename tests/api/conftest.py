import pytest

from statelayer.engine.signer import Signer
from statelayer.settings import load_settings
from statelayer.store import projections
from tests.api.calling import Api, ok, started
from tests.api.expectations import SEAL_KEY, SECRET
from tests.rig.server import serving


@pytest.fixture
async def api(state):
    """A caller with no key, on each database."""
    async with serving(state) as url, Api(url) as caller:
        yield caller


@pytest.fixture
async def admin(api):
    """Closes the server."""
    return await api.with_key("platform:ops", admin=True)


@pytest.fixture
async def http(sqlite_url):
    """As `api`, on one database: for what is settled before an operation is reached."""
    async with started(sqlite_url) as caller:
        yield caller


@pytest.fixture
async def private(admin, state):
    """The ids that the samples in expectations.py name."""
    await projections.register(state.engine.database, "seen", 1)
    await admin.subscribe_pull_agent()
    await admin.write("/tasks/PRIVATE/escrow", {"note": SECRET})
    ok(await admin.post("/v1/index", json={"path": "/tasks/PRIVATE/escrow", "version": 1, "vectors": [[1]]}))
    await admin.write("/tasks/PRIVATE/steps/s", {"status": "running", "note": SECRET})
    event = await admin.write("/tasks/PRIVATE/in/1", SECRET)
    claim, key = await admin.claim(), ok(await admin.post("/v1/keys", json={"actor": "someone"}))
    engine = state.engine
    engine.signer = Signer(engine.database, engine.tree, load_settings(seal_key=SEAL_KEY.secret_text()))
    await state.sign_seal()
    return {"event": event["id"], "run": claim["run"]["id"], "token": claim["token"], "key": key["id"]}
