"""The far edge: an HTTP server on loopback that plays a remote agent or a payment provider."""

import json
import queue
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Call(BaseHTTPRequestHandler):
    def do_POST(self):
        self.body = self.rfile.read(int(self.headers["content-length"]))
        self.json = json.loads(self.body)
        self.do_GET()

    def do_GET(self):
        self.server.calls.put(self)
        status, body, *headers = self.server.answer(self)
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        with suppress(OSError):
            self.send_response(status)
            for name, value in {
                "content-type": "application/json",
                "content-length": len(body),
                **dict(*headers),
            }.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def remote(answer):
    """`answer` takes a call and gives its status, its body and perhaps headers. The server has `url` and `calls`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Call) as server:
        server.answer, server.calls, server.url = answer, queue.Queue(), f"http://127.0.0.1:{server.server_port}/"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
