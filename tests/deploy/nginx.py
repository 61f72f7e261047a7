"""Runs deploy/nginx.conf in a real nginx, with only the edits that its reader would make."""

import shutil
import ssl
from contextlib import closing, contextmanager
from urllib.parse import urlsplit

from tests.rig.certificates import self_signed
from tests.rig.needs import need
from tests.rig.processes import ROOT, Processes, eventually, is_listening

# What a distribution's own nginx.conf does, in one process that keeps its files in its folder.
_MAIN = """
daemon off; master_process off; pid nginx.pid;
events {}
http {
    client_body_temp_path body; proxy_temp_path proxy;
    fastcgi_temp_path fastcgi; uwsgi_temp_path uwsgi; scgi_temp_path scgi;
    include statelayer.conf;
}
"""


@contextmanager
def nginx(folder, public_url, upstream_url):
    """Gives a TLS context that trusts it. Its access log is `statelayer.log` in the folder."""
    program = need(shutil.which("nginx") or shutil.which("/usr/sbin/nginx"), "nginx")
    public, site = urlsplit(public_url), (ROOT / "deploy/nginx.conf").read_text()
    for shipped, ours in {
        "listen 443 ": f"listen {public.netloc} ",
        "127.0.0.1:8700": urlsplit(upstream_url).netloc,
        "location / ": f"location {public.path}/ ",
        "/var/log/nginx/": "",
    }.items():
        assert site.count(shipped) == 1, shipped
        site = site.replace(shipped, ours)
    (folder / "statelayer.conf").write_text(site)
    (folder / "nginx.conf").write_text(_MAIN)
    certificate, _ = self_signed(folder)

    with closing(Processes("", folder)) as processes:
        server = processes.start("-p", folder, "-c", "nginx.conf", "-e", "stderr", program=program)
        eventually(lambda: server.poll() is not None or is_listening(public_url))
        assert server.poll() is None, processes.log()
        yield ssl.create_default_context(cafile=certificate)
