"""An identity provider in the test's own event loop, which signs whatever claims a test asks for."""

import asyncio
import json
import secrets
import time
from contextlib import asynccontextmanager

import jwt
from cryptography.hazmat.primitives.asymmetric import ec

AUDIENCE = "https://statelayer.test"


class Issuer:
    def __init__(self):
        self.url, self.calls, self.keys = None, 0, {}
        self.replies = {}
        """A status and a body, by path, to give in place of the true ones."""
        self.answering = asyncio.Event()
        self.answering.set()
        self.add_key()

    @property
    def settings(self):
        return {"oidc_issuer": self.url, "oidc_audience": AUDIENCE}

    def add_key(self, key=None, algorithm="ES256"):
        """Publishes a key, signs with it from now on, and returns its id."""
        self.kid = secrets.token_hex(4)
        self.keys[self.kid] = (key or ec.generate_private_key(ec.SECP256R1()), algorithm)
        return self.kid

    def token(self, sub="S1", headers=None, **claims):
        """A claim or a header that is None is left out."""
        claims = {"iss": self.url, "aud": AUDIENCE, "exp": int(time.time()) + 3600, "sub": sub, **claims}
        headers = {"kid": self.kid, **(headers or {})}
        key, algorithm = self.keys[self.kid]
        return jwt.PyJWS().encode(json.dumps(_given(claims)).encode(), key, algorithm, _given(headers))

    def document(self, path):
        if path == "/.well-known/openid-configuration":
            return {"issuer": self.url, "jwks_uri": f"{self.url}/keys"}
        keys = self.keys.items()
        public = {kid: jwt.get_algorithm_by_name(name).to_jwk(key.public_key(), True) for kid, (key, name) in keys}
        return {"keys": [{**key, "kid": kid} for kid, key in public.items()]}

    async def answer(self, reader, writer):
        try:
            path = (await reader.readuntil(b"\r\n\r\n")).split()[1].decode()
            self.calls += 1
            await self.answering.wait()
            status, body = self.replies.get(path) or (200, json.dumps(self.document(path)))
            writer.write(f"HTTP/1.1 {status} -\r\nConnection: close\r\n\r\n{body}".encode())
        finally:
            writer.close()


def _given(fields):
    return {name: value for name, value in fields.items() if value is not None}


@asynccontextmanager
async def issuing():
    issuer = Issuer()
    async with await asyncio.start_server(issuer.answer, "127.0.0.1", 0) as server:
        issuer.url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        try:
            yield issuer
        finally:
            issuer.answering.set()
