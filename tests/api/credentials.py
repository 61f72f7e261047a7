"""The ways to come by rights. test_access_table.py walks every route of expectations.py with each of them.

Each starts a server and gives its `Door`.
"""

import secrets
import time
from contextlib import asynccontextmanager
from typing import Any, NamedTuple

import statelayer
from statelayer_api import create_app
from tests.api.calling import Api
from tests.rig.issuer import issuing
from tests.rig.server import serving, serving_app


class Door(NamedTuple):
    state: Any
    stranger: Api
    grant: Any
    """`await grant(actor, **rights)` gives a caller who has those rights."""
    bad: list[str]
    """Credentials that must be refused."""


@asynccontextmanager
async def keys(database_url):
    async with statelayer.connect(database_url) as state, serving(state) as url, Api(url) as api:

        async def grant(actor, **rights):
            return api.holding((await state.create_key(actor, **rights)).key)

        revoked = await state.create_key("platform:former", admin=True)
        await state.revoke_key(revoked.id)
        yield Door(state, api, grant, [revoked.key])


@asynccontextmanager
async def tokens(database_url):
    async with issuing() as issuer, issuing() as forger, statelayer.connect(database_url, **issuer.settings) as state:

        async def grant(actor, **rights):
            group = secrets.token_hex(4)
            role = {"condition": f"$token.groups contains '{group}'", "actor": actor, **rights}
            await state.define("roles", group, role)
            return api.holding(issuer.token(groups=[group]))

        await state.define("roles", "ops", {"condition": "$token.sub eq ops", "actor": "platform:ops", "admin": True})
        bad = [issuer.token("ops", exp=int(time.time()) - 1), issuer.token("ops", aud="another")]
        async with serving(state) as url, Api(url) as api:
            yield Door(state, api, grant, [*bad, forger.token("ops", iss=issuer.url)])


@asynccontextmanager
async def host_sessions(database_url):
    sessions = {}

    async def authenticate(request):
        return sessions.get(request.headers.get("authorization", "").removeprefix("Bearer "))

    async def grant(actor, **rights):
        sessions[session := secrets.token_hex(4)] = {"actor": actor, **rights}
        return api.holding(session)

    async with (
        statelayer.connect(database_url) as state,
        serving_app(create_app(state, authenticate=authenticate)) as url,
        Api(url) as api,
    ):
        yield Door(state, api, grant, [])


DOORS = [keys, tokens, host_sessions]
