"""Writes over HTTP with an identity provider's tokens, beside the same writes with a key."""

import os

from cryptography.hazmat.primitives.asymmetric import rsa

import statelayer
from benchmarks.chains import COMMAND
from benchmarks.load import Figures
from benchmarks.over_http import CONNECTIONS, listening, put
from benchmarks.report import Ratio, show_ratios
from benchmarks.trial import ROUNDS_IF_CLOSE, Contender, interleaved
from tests.rig.issuer import AUDIENCE, issuing
from tests.rig.postgres import Server

_WRITE = ["/tasks/*/deliveries/*"]


async def with_a_key(url: str) -> Figures:
    async with statelayer.connect(url) as state:
        await state.create_key("platform:ops", admin=True)
        key = (await state.create_key("seller:S", write=_WRITE)).key
    async with listening(COMMAND, "serve", "--url", url) as port:
        return await put(port, [key] * CONNECTIONS)


async def with_tokens(url: str) -> Figures:
    """Each connection has the token of another seller, signed with RS256."""
    role = {"condition": "$token.groups contains sellers", "actor": "seller:{$token.sub}", "write": _WRITE}
    async with statelayer.connect(url) as state:
        await state.define("roles", "sellers", role)
    async with issuing() as issuer:
        issuer.add_key(rsa.generate_private_key(65537, 2048), "RS256")
        os.environ.update(STATELAYER_OIDC_ISSUER=issuer.url, STATELAYER_OIDC_AUDIENCE=AUDIENCE)
        async with listening(COMMAND, "serve", "--url", url) as port:
            return await put(port, [issuer.token(f"S{number}", groups=["sellers"]) for number in range(CONNECTIONS)])


def measure(server: Server) -> list[Ratio]:
    tokens, key = "writes over HTTP with 64 tokens", "with one key"
    contenders = {tokens: Contender("identity:with_tokens"), key: Contender("identity:with_a_key")}
    found = interleaved(server, contenders, count=ROUNDS_IF_CLOSE)
    ratios = [Ratio(tokens, key, found[tokens]["rate"], found[key]["rate"], "/s", 0.9)]
    show_ratios(ratios)
    return ratios
