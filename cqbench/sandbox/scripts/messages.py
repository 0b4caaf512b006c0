"""Sends whole messages between a worker and its zygotes, reading nothing ahead on the socket."""

import marshal
import socket
from typing import Any

_HEADER_BYTES = 4
# Marshal touches fewer pages than JSON, and after a fork each page that is touched gets copied.
_MARSHAL_VERSION = 4


def send(channel: socket.socket, message: dict[str, Any]) -> None:
    content = marshal.dumps(message, _MARSHAL_VERSION)
    channel.sendall(len(content).to_bytes(_HEADER_BYTES, "little") + content)


def receive(channel: socket.socket) -> dict[str, Any]:
    """The next message, which is empty once the other end has closed."""
    content = _exactly(channel, int.from_bytes(_exactly(channel, _HEADER_BYTES), "little"))
    return marshal.loads(content) if content else {}


def _exactly(channel: socket.socket, size: int) -> bytes:
    pieces = []
    while size and (piece := channel.recv(size)):
        pieces.append(piece)
        size -= len(piece)
    return b"" if size else b"".join(pieces)
