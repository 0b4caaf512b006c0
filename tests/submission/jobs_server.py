"""A Jobs API on loopback that answers as Ray 2.61 does, and fails on request. It runs no job."""

import io
import json
import re
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import parse_qsl, urlsplit
from zipfile import ZipFile

PRINTED = "the leaderboard\n"
_CALLS = {
    "list": "GET /api/jobs/",
    "pin": "GET /api/packages/gcs/(.+)",
    "upload": "PUT /api/packages/gcs/(.+)",
    "start": "POST /api/jobs/",
    "info": "GET /api/jobs/([^/]+)",
    "log": "GET /api/jobs/(.+)/logs",
    "stop": "POST /api/jobs/(.+)/stop",
    "download": "GET /api/v0/logs/file",
}


class JobsServer(ThreadingHTTPServer):
    """`faults` holds, by call, what is to go wrong with each of the next such calls:

    a status, given instead of acting; `lost`, for no answer after acting; `cut`, for half an
    answer; `shortened`, for half an answer that claims to be whole; or a function to run first.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.token = None
        self.faults = {}
        self.calls = []  # name, headers and query of each
        self.packages, self.pins, self.jobs = set(), [], {}
        self.outcome = {"status": "SUCCEEDED", "driver_exit_code": 0}
        self.write_reply = _plain_reply
        self.log_folder = {}

    def count(self, name):
        return sum(call[0] == name for call in self.calls)

    def end_another_job(self):
        self.packages &= set(self.pins)

    def on_list(self, **_):
        return 200, list(self.jobs.values())

    def on_pin(self, name, **_):
        self.pins.append(name)
        return 200 if name in self.packages else 404, b""

    def on_upload(self, name, body, **_):
        assert ZipFile(io.BytesIO(body)).testzip() is None
        self.packages.add(name)
        return 200, b""

    def on_start(self, body, **_):
        job = json.loads(body)
        job_id = job["submission_id"]
        if job_id in self.jobs:
            return 500, b"Job with that submission_id already exists."
        if {uri.removeprefix("gcs://") for uri in job["runtime_env"]["py_modules"]} - self.packages:
            job |= {"status": "FAILED", "message": "no such package", "driver_node_id": None}
        else:
            job |= {"message": "", "driver_node_id": "head", **self.outcome}
            self.log_folder |= self.write_reply(job_id)
        self.jobs[job_id] = job
        return 200, {"submission_id": job_id}

    def on_info(self, job_id, **_):
        return (200, self.jobs[job_id]) if job_id in self.jobs else (404, b"no such job")

    def on_log(self, _job_id, **_):
        return 200, {"logs": "a line of the log\n"}

    def on_stop(self, job_id, **_):
        self.jobs[job_id]["status"] = "STOPPED"
        return 200, {"stopped": True}

    def on_download(self, query, **_):
        if query["filename"] not in self.log_folder:
            return 500, f"A file is not found at: {query['filename']}".encode()
        return 200, self.log_folder[query["filename"]]


def _plain_reply(job_id):
    content = io.BytesIO()
    with ZipFile(content, "w") as reply:
        reply.writestr("output.txt", PRINTED)
        reply.writestr("removed.txt", "")
    return {f"{job_id}.zip": content.getvalue()}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, url = self.server, urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        [(name, match)] = [
            (name, match)
            for name, pattern in _CALLS.items()
            if (match := re.fullmatch(pattern, f"{self.command} {url.path}"))
        ]
        query = dict(parse_qsl(url.query))
        server.calls.append((name, self.headers, query))
        if self.headers["Authorization"] != (server.token and f"Bearer {server.token}"):
            self._answer(401, b"")
            return
        fault = (server.faults.get(name) or [None]).pop(0)
        if isinstance(fault, int):
            self._answer(fault, b"something went wrong")
            return
        if callable(fault):
            fault()
        status, answer = getattr(server, f"on_{name}")(*match.groups(), body=body, query=query)
        if fault != "lost":
            content = answer if isinstance(answer, bytes) else json.dumps(answer).encode()
            self._answer(status, content, fault)

    def do_PUT(self):
        self.do_GET()

    def do_POST(self):
        self.do_GET()

    def log_message(self, *_):
        pass

    def _answer(self, status, content, fault=None):
        sent = content[: len(content) // 2] if fault in ("cut", "shortened") else content
        self.send_response(status)
        self.send_header("Content-Length", str(len(content if fault == "cut" else sent)))
        self.end_headers()
        self.wfile.write(sent)


@contextmanager
def jobs_server():
    with JobsServer() as server:
        Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
