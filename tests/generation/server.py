"""A model's server on loopback, which speaks OpenAI's and Anthropic's APIs and fails as told."""

import json
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from tests.support import HURRIED, STARTER, read_rows

CODE = {row["task_id"]: row["code"] for row in read_rows(HURRIED)}
REPLIES = {
    task["prompt"]: f"Here it is:\n```\n{CODE[task['task_id']]}\n```"
    for task in read_rows(STARTER / "tasks.jsonl")
    if task["task_id"] in CODE
}
HANG_UP = object()


class Request(NamedTuple):
    number: int  # from 1
    path: str
    headers: dict
    body: dict
    time: float

    @property
    def prompt(self):
        return self.body["messages"][-1]["content"]


def refusal(status, message="no", **headers):
    return status, {"error": {"message": message}}, headers


def completion(content, finish_reason="stop", **message):
    choice = {"message": {"content": content, **message}, "finish_reason": finish_reason}
    return 200, {"choices": [choice], "usage": {"prompt_tokens": 7, "completion_tokens": 3}}, {}


def answer(request):
    text = REPLIES.get(request.prompt, "I cannot.")
    if not request.path.endswith("/messages"):
        return completion(text)
    content = [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": text}]
    usage = {"input_tokens": 5, "cache_read_input_tokens": 2, "output_tokens": 3}
    return 200, {"content": content, "stop_reason": "end_turn", "usage": usage}, {}


class Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.respond = lambda request: None  # a response, HANG_UP, or None for the usual answer
        self.requests = []
        self.lock = threading.Lock()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        with self.server.lock:
            number = len(self.server.requests) + 1
            self.server.requests.append(Request(number, self.path, headers, body, time.time()))
        request = self.server.requests[number - 1]
        if (response := self.server.respond(request) or answer(request)) is HANG_UP:
            return
        status, content, headers = response
        with suppress(ConnectionError):  # the client was killed
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name.replace("_", "-"), value)
            self.end_headers()
            self.wfile.write(
                (content if isinstance(content, str) else json.dumps(content)).encode()
            )

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    with Server() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
