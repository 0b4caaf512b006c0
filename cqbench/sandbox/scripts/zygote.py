"""A warm process that only forks: into a program's run, or into a zygote with one more import.

`sandbox.Sandbox` starts the first. Each zygote has its own socket to that worker, and ends when
the socket closes.
"""

import gc
import mmap
import os
import shutil
import socket
import sys
from importlib import import_module
from pathlib import Path

from . import confinement, seeding, timing, trial
from .messages import receive, send

_CPUS = 2  # so that a pool of processes has the same size on any machine
_WITH_NUMPY = (".library_values", ".ds1000", "cloudpickle")  # or each run would import them twice


def serve() -> None:
    channel = socket.socket(fileno=os.dup(0))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.cpu_count = lambda: _CPUS
    seeding.seed_on_import()
    has_full_limits = confinement.set_limits()
    verdict, program_file = mmap.mmap(-1, mmap.PAGESIZE), int(sys.argv.pop())
    setup = trial.Setup(
        confinement.prepare_filter(), verdict, program_file, timing.watch_children()
    )
    gc.freeze()
    while request := receive(channel):
        if "import" in request:
            channel = _branch(channel, request["import"])
        else:
            ending = trial.run(request, setup, channel)
            send(channel, {"ending": ending, "tidy": _wipe_scratch(), "full": has_full_limits})
            channel.sendall(verdict)  # with no copy in this process
    os._exit(0)


def _branch(channel: socket.socket, module: str) -> socket.socket:
    """Returns twice: here with the same socket, and in the new zygote with its own."""
    own = socket.socket(fileno=socket.recv_fds(channel, 1, 1)[1][0])
    if child := os.fork():
        own.close()
        os.waitpid(child, 0)
        return channel
    if os.fork():  # this orphans the new zygote, so that the sandbox's first process reaps it
        os._exit(0)
    channel.close()
    before = set(sys.modules)
    try:
        package, _, name = module.rpartition(".")
        __import__(package, fromlist=[name]) if package else import_module(name)
        loaded = sorted(set(sys.modules) - before)
        if module == "numpy":
            for name in _WITH_NUMPY:
                import_module(name, __package__)
    except BaseException:
        loaded = []  # the program will meet that error itself
    gc.freeze()  # keeps the garbage collector of each fork from copying every page
    _wipe_scratch()
    send(own, {"loaded": loaded})
    return own


def _wipe_scratch() -> bool:
    try:
        for entry in os.scandir():
            if entry.is_dir(follow_symlinks=False):
                Path(entry).chmod(0o700)
                shutil.rmtree(entry)
            else:
                Path(entry).unlink()
    except (OSError, RecursionError):
        return False
    return True
