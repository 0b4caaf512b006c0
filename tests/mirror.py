"""A loopback server for the downloader, which can cut replies off and ignore ranges."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

from cqbench.inputs import fetching


class Mirror(BaseHTTPRequestHandler):
    def do_GET(self):
        server, name = self.server, self.path.lstrip("/")
        start = int(self.headers.get("Range", "bytes=0-")[6:-1]) if server.ranges else 0
        server.asked.append((name, start))
        if name not in server.files or start >= len(server.files[name]):
            return self.send_error(416 if name in server.files else 404)
        body = server.files[name][start:]
        self.send_response(206 if start else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        return self.wfile.write(body[: server.cut])

    def log_message(self, *_):
        pass


@contextmanager
def serving(files, tmp_path, monkeypatch):
    monkeypatch.setenv("CQBENCH_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(fetching, "_PAUSE_SECONDS", 0)
    with HTTPServer(("127.0.0.1", 0), Mirror) as server:
        server.files, server.asked, server.cut, server.ranges = dict(files), [], None, True
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield server
        finally:
            server.shutdown()
