"""A warm process that only forks: into a program's run, or into a zygote with one more import.

Each zygote has its own socket to the worker, and ends when that closes.
"""

import gc
import mmap
import os
import shutil
import signal
import socket
import sys
from importlib import import_module
from pathlib import Path

from . import confinement, seeding, trial
from .messages import receive, send


def serve() -> None:
    channel = socket.socket(fileno=os.dup(0))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCHLD])  # `trial` waits for it
    seeding.seed_on_import()
    confinement.set_limits()
    confine, slate = confinement.prepare_filter(), mmap.mmap(-1, mmap.PAGESIZE)
    while request := receive(channel):
        if "import" in request:
            channel = _branch(channel, request["import"])
        else:
            error = trial.run(request, confine, slate, channel.fileno())
            send(channel, {"error": error, "tidy": _wipe_scratch()})
    os._exit(0)


def _branch(channel: socket.socket, module: str) -> socket.socket:
    """Returns twice: here with the same socket, and in the new zygote with its own."""
    own = socket.socket(fileno=socket.recv_fds(channel, 1, 1)[1][0])
    if child := os.fork():
        own.close()
        os.waitpid(child, 0)
        return channel
    if os.fork():  # as an orphan, the new zygote is for the sandbox's first process to reap
        os._exit(0)
    channel.close()
    before = set(sys.modules)
    try:
        package, _, name = module.rpartition(".")
        __import__(package, fromlist=[name]) if package else import_module(name)
        loaded = sorted(set(sys.modules) - before)
    except BaseException:
        loaded = []  # the program will meet that error itself
    gc.freeze()  # or each fork's collector would copy every page
    _wipe_scratch()
    send(own, {"loaded": loaded})
    return own


def _wipe_scratch() -> bool:
    try:
        for entry in os.scandir():
            if entry.is_dir(follow_symlinks=False):
                shutil.rmtree(entry)
            else:
                Path(entry).unlink()
    except (OSError, RecursionError):
        return False
    return True
