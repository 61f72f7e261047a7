"""A real OpenID provider on loopback. Install it with `npm ci --prefix tests/rig/provider`."""

import json
import subprocess
import uuid
from pathlib import Path

import httpx
from cryptography.hazmat.primitives.asymmetric import rsa
from jwt.algorithms import RSAAlgorithm

from tests.rig.needs import need, need_program
from tests.rig.postgres import free_port

FOLDER = Path(__file__).parent
AUDIENCE = "statelayer"


def signing_key():
    """A new private key, as a JWK."""
    key = RSAAlgorithm.to_jwk(rsa.generate_private_key(public_exponent=65537, key_size=2048), as_dict=True)
    del key["key_ops"]
    return {**key, "kid": uuid.uuid4().hex}


class Provider:
    """Runs inside `with`, or between `start` and `stop`. Its issuer and its keys stay the same across restarts.

    The options are the fields of `DEFAULTS` in `provider.mjs`.
    """

    def __init__(self, **options):
        self.node = need_program("node")
        need((FOLDER / "node_modules/oidc-provider").is_dir(), "oidc-provider (npm ci --prefix tests/rig/provider)")
        self.options = {"port": free_port(), "audience": AUDIENCE, "keys": [signing_key()], **options}
        self.issuer = f"http://127.0.0.1:{self.options['port']}"
        self.process = None

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *error):
        self.stop()

    def start(self, **changes):
        self.options.update(changes)
        command = [self.node, FOLDER / "provider.mjs", json.dumps(self.options)]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        assert self.process.stdout.readline().strip() == self.issuer, "the provider did not start"

    def stop(self):
        if self.process:
            self.process.kill()
            self.process.communicate()
            self.process = None

    def restart(self, **changes):
        """Starts again with changed options: `keys=[new, old]` rotates the keys. Everyone's login is forgotten."""
        self.stop()
        self.start(**changes)

    def token(self, client="service", *, audience=None, lifetime=None, **claims):
        """An access token from the client credentials grant, with the client's claims and these."""
        form = {"grant_type": "client_credentials", "claims": json.dumps(claims)}
        form |= {name: value for name, value in {"audience": audience, "lifetime": lifetime}.items() if value}
        return self._ask("POST", "/token", data=form, auth=(client, "secret"))["access_token"]

    def requests(self):
        """The paths, with their queries, that the provider was asked for since it last started."""
        return self._ask("GET", "/requests")

    def _ask(self, method, path, **options):
        reply = httpx.request(method, self.issuer + path, trust_env=False, timeout=60, **options)
        assert reply.is_success, reply.text
        return reply.json()
