"""Sends whole messages, reading nothing ahead: between a worker and its zygotes, or on a bridge."""

import marshal
import socket
from typing import Any

_HEADER_BYTES, _PIECE_BYTES = 4, 1 << 18
# Marshal touches fewer pages than JSON, and after a fork each page that is touched gets copied.
MARSHAL_VERSION = 4


def send(channel: socket.socket, message: dict[str, Any]) -> None:
    send_bytes(channel, marshal.dumps(message, MARSHAL_VERSION))


def send_bytes(channel: socket.socket, content: bytes) -> None:
    channel.sendall(len(content).to_bytes(_HEADER_BYTES, "little") + content)


def receive(channel: socket.socket) -> dict[str, Any]:
    """The next message, which is empty once the other end has closed."""
    content = receive_bytes(channel)
    return marshal.loads(content) if content else {}


def receive_bytes(channel: socket.socket) -> bytes:
    return exactly(channel, int.from_bytes(exactly(channel, _HEADER_BYTES), "little"))


def exactly(channel: socket.socket, size: int) -> bytes:
    pieces = []
    while size and (piece := channel.recv(min(size, _PIECE_BYTES))):
        pieces.append(piece)
        size -= len(piece)
    return b"" if size else b"".join(pieces)
