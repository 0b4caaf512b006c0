"""Runs programs in a sandbox, for `execution.trials` and `doctor`.

Inside is a tree of zygotes: warm processes, one for each list of imports, that fork for a program.
"""

import marshal
import mmap
import os
import platform
import socket
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import closing
from tempfile import TemporaryFile
from typing import NamedTuple

from cqbench.core.errors import ToolError
from cqbench.runtime.supervisor import Supervisor
from cqbench.sandbox.bubblewrap import PYTHON, REMEDY, bwrap_command
from cqbench.sandbox.imports import early_imports
from cqbench.sandbox.scheduling import look_at
from cqbench.sandbox.scripts.messages import MARSHAL_VERSION, exactly, receive, send
from cqbench.sandbox.scripts.trial import error_of
from cqbench.toolchain.environment import Environment
from cqbench.toolchain.install import ensure_all
from cqbench.toolchain.suite_pins import SANDBOX

_WARM_PROCESSES = 24
_STALL_SECONDS = 600  # a zygote that is silent for this long past a program's limit is replaced
_SERVE = "from _sandbox.zygote import serve; serve()"

Imports = tuple[str, ...]


class Program(NamedTuple):
    parts: Sequence[str]  # run in turn, in one namespace
    seconds: float
    solution: str | None = None  # code that the parts find in `solution`, and run themselves
    # Code to run in another process, which cannot reach the parts. They use the names that it
    # defines, and `target` even if they have another by that name. See `scripts.apart`.
    apart: Sequence[str] | None = None
    target: str | None = None

    @property
    def code(self) -> str:
        return "\n".join([*self.parts, self.solution or "", *(self.apart or ())])


class Sandbox:
    def __init__(self, environments: Sequence[Environment]) -> None:
        self._supervisor = Supervisor()
        self._data = self._supervisor.folder / "seaborn-data"
        self._data.mkdir()
        self._offered: Mapping[str, bytes] = {}
        self._program_file = TemporaryFile(dir=self._supervisor.folder)  # noqa: SIM115
        python = [PYTHON, "-c", _SERVE, self._program_file.fileno()]
        self._command = [*bwrap_command(environments, self._data), *python]
        self.cancel, self.resume = self._supervisor.cancel, self._supervisor.resume
        self._log = self._supervisor.folder / "log"
        self._process: subprocess.Popen[bytes] | None = None
        self._zygotes: dict[Imports, socket.socket] = {}  # the longest unused comes first
        # The modules that a list's last import adds, by package: none if that import fails.
        self._brought: dict[Imports, dict[str, set[str]]] = {}

    def offer(self, seaborn_data: Mapping[str, bytes]) -> None:
        """From now on, seaborn finds these files and no others."""
        if seaborn_data != self._offered:
            for name in self._offered:
                (self._data / name).unlink()
            for name, content in seaborn_data.items():
                (self._data / name).write_bytes(content)
            self._offered = seaborn_data

    def run(self, program: Program) -> str | None:
        """The program's error, or None if it passed."""
        try:
            return self._run(program)
        except OSError:  # only the machine can break a sandbox, so try once more in a new one
            self._stop()
        try:
            return self._run(program)
        except OSError as error:
            self._stop()
            self._supervisor.rule_out_own_faults()
            reason = self._log.read_text(errors="replace").strip().rpartition("\n")[2]
            raise ToolError(
                f"No sandbox can run on {platform.node()}, and model-written code never runs "
                f"without one: {reason or error}\n{REMEDY}"
            ) from None

    def close(self) -> None:
        self._supervisor.close()
        self._stop()
        self._program_file.close()

    def _run(self, program: Program) -> str | None:
        zygote = self._zygote(self._imports_for(program.code))
        zygote.settimeout(_STALL_SECONDS + 4 * program.seconds)
        content = marshal.dumps(program._asdict(), MARSHAL_VERSION)
        if os.pwrite(self._program_file.fileno(), content, 0) < len(content):
            raise OSError("the program could not be written")
        request = {"seconds": program.seconds, "is_apart": program.apart is not None}
        process = self._process
        assert process
        with self._supervisor.at_work(process):
            send(zygote, request | {"size": len(content)})
            while "look_at" in (reply := receive(zygote)):
                send(zygote, look_at(process.pid, reply["look_at"], reply["group"]))
            verdict = exactly(zygote, mmap.PAGESIZE)
        if not verdict:
            raise ConnectionError("it ended")
        if not reply["tidy"]:
            self._stop()
        return error_of(verdict, reply["ending"], has_full_limits=reply["full"])

    def _imports_for(self, code: str) -> Imports:
        """The imports to do ahead. They depend on the code alone, never on what ran before."""
        done: Imports = ()
        withheld: Imports = ()
        for candidate in early_imports(code):
            if candidate.module.startswith(withheld):
                continue
            further = (*done, candidate.module)
            if further not in self._brought:
                self._branch(further)
            brought = self._brought[further]
            if not brought:
                continue
            if candidate.goes_unnoticed(brought):
                done = further
            else:
                withheld += (f"{candidate.module}.",)
        return done

    def _zygote(self, imports: Imports) -> socket.socket:
        if imports not in self._zygotes:
            self._branch(imports) if imports else self._start()
        if imports not in self._zygotes:
            raise ConnectionError(f"{imports[-1]} could be imported once, but not again")
        for count in range(len(imports), -1, -1):  # ancestors outlive their branches
            if zygote := self._zygotes.pop(imports[:count], None):
                self._zygotes[imports[:count]] = zygote
        return self._zygotes[imports]

    def _start(self) -> None:
        self._zygotes[()], theirs = socket.socketpair()
        with theirs, self._log.open("wb") as log:
            self._process = self._supervisor.spawn(
                self._command,
                {},
                stdin=theirs,
                stdout=log,
                stderr=log,
                pass_fds=[self._program_file.fileno()],
            )

    def _branch(self, imports: Imports) -> None:
        parent = self._zygote(imports[:-1])
        ours, theirs = socket.socketpair()
        self._zygotes[imports] = ours
        with theirs:
            send(parent, {"import": imports[-1]})
            socket.send_fds(parent, [b"."], [theirs.fileno()])
        ours.settimeout(_STALL_SECONDS)
        brought: dict[str, set[str]] = {}
        # An import that crashes is left to the program, which then fails by itself.
        for name in receive(ours).get("loaded", ()):
            if not name.startswith(f"{imports[-1]}."):  # its submodules are reached through it
                package, *inner = name.split(".")
                brought.setdefault(package, set()).update(inner[-1:])
        self._brought[imports] = brought
        if not brought:
            self._zygotes.pop(imports).close()
        elif len(self._zygotes) > _WARM_PROCESSES:
            self._zygotes.pop(next(filter(None, self._zygotes))).close()

    def _stop(self) -> None:
        if process := self._process:
            self._supervisor.end(process)
        zygotes, self._zygotes, self._brought = self._zygotes, {}, {}
        for zygote in list(zygotes.values()):
            zygote.close()


def probe() -> None:
    """Raise, with the remedy, unless a sandbox starts on this machine and confines a program."""
    ensure_all([SANDBOX])
    with closing(Sandbox([])) as sandbox:
        outcomes = [sandbox.run(Program([code], 10)) for code in ("", "import os; os.nice(1)")]
    if outcomes[0] or not outcomes[1]:
        raise ToolError(f"The sandbox on {platform.node()} misjudged a probe: {outcomes}\n{REMEDY}")
