"""Binds a port and runs an application on it until it is told to stop."""

import signal
import socket

import uvicorn
from fastapi import FastAPI

from cqbench.core.errors import InputError
from cqbench.core.terminal import tell
from cqbench.web.application import is_loopback

_BACKLOG = 4096


def bound(host: str, port: int, token: str | None) -> socket.socket:
    """Call this first, so that a wrong address fails before anything is warmed up."""
    if not (token or is_loopback(host)):
        raise InputError(
            f"Others can reach {host}. Set CQBENCH_TOKEN to a secret for them to send."
        )
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=_BACKLOG)
    except OSError as error:
        raise InputError(f"Cannot listen on {host}:{port}: {error.strerror}.") from None


def run(app: FastAPI, listener: socket.socket) -> None:
    """Returns after SIGTERM or Ctrl-C, once the requests that are under way have been answered."""
    host, port, *_ = listener.getsockname()
    config = uvicorn.Config(app, log_level="warning", lifespan="off", backlog=_BACKLOG)
    server = uvicorn.Server(config)
    # uvicorn raises the signal again when it has stopped, which must not cut the tidying up short.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, server.handle_exit)
    tell(f"Listening on http://{f'[{host}]' if ':' in host else host}:{port}")
    server.run([listener])
