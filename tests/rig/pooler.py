"""PgBouncer in transaction mode, on loopback."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from tests.rig.postgres import free_port
from tests.rig.processes import eventually

PROGRAM = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def pooled(url, **settings):
    """Gives the same database's URL through the pooler. The keywords are PgBouncer's settings."""
    target, port = urlsplit(url), free_port()
    settings = {"pool_mode": "transaction", "default_pool_size": 10, "max_client_conn": 500, **settings}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)
        (folder / "pooler.ini").write_text(
            f"[databases]\n* = host={target.hostname} port={target.port} user={target.username}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\nauth_type = any\n"
            "server_login_retry = 1\n" + "".join(f"{name} = {value}\n" for name, value in settings.items())
        )
        user = "nobody" if os.geteuid() == 0 else None
        with subprocess.Popen([PROGRAM, "-q", folder / "pooler.ini"], user=user) as pooler:
            try:
                eventually(lambda: is_listening(port))
                yield target._replace(netloc=f"{target.username}@127.0.0.1:{port}", query="pgbouncer=true").geturl()
            finally:
                pooler.kill()
