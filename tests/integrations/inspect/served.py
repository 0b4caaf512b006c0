"""Runs a command beside a chat server on loopback: `served.py REPLIES.json COMMAND...`.

The file gives each prompt a list of choices, one for each request. A null makes the request fail.
"""

import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

REPLIES = json.loads(Path(sys.argv[1]).read_text())


class Chat(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        [message] = request["messages"]
        choice = REPLIES[message["content"]].pop()
        reply = {"id": "1", "model": "tiny", "object": "chat.completion", "choices": [choice]}
        self.send_response(200 if choice else 404)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(reply if choice else {"error": {"message": "gone"}}).encode())

    def log_message(self, *_):
        pass


ThreadingHTTPServer.request_queue_size = 128
server = ThreadingHTTPServer(("127.0.0.1", 0), Chat)
threading.Thread(target=server.serve_forever, daemon=True).start()
model = {"LOCAL_BASE_URL": f"http://127.0.0.1:{server.server_port}", "LOCAL_API_KEY": "none"}
sys.exit(subprocess.call(sys.argv[2:], env=os.environ | model))
