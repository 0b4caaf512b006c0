"""The plain ways to run tests and solutions, which `cqbench suites` must match and outrun.

They have the product's libraries and its namespaces, so that nothing reaches the network, but no
warm imports, no limits and no filter on system calls.
"""

import json
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from cqbench.execution.trials import heavy_libraries
from cqbench.sandbox.bubblewrap import PYTHON, bwrap_command
from cqbench.sandbox.scripts.seeding import SEED
from cqbench.suites.problems import Problem, Problems
from cqbench.suites.suite import Test
from cqbench.toolchain.install import ensure_all
from cqbench.toolchain.suite_pins import LIBRARIES, PYTORCH, SANDBOX, TENSORFLOW

_SEEDING = {
    "": f"__import__('random').seed({SEED}); __import__('numpy').random.seed({SEED})\n",
    TENSORFLOW.name: f"__import__('tensorflow').random.set_seed({SEED})\n",
    PYTORCH.name: f"__import__('torch').manual_seed({SEED})\n",
}
_FRESH_INTERPRETERS = """
import json, subprocess, sys, tempfile
from concurrent.futures import ThreadPoolExecutor

def run(program):
    with tempfile.TemporaryDirectory() as folder:
        done = subprocess.run([sys.executable, "-c", program], cwd=folder, capture_output=True)
    return done.stderr.decode() if done.returncode else None

print(json.dumps(list(ThreadPoolExecutor(int(sys.argv[1])).map(run, json.load(sys.stdin)))))
"""
# As DS-1000's own runner does it, less the manager process that it starts for each problem.
_FORKS = """
import json, os, sys, tempfile
import pandas

def run(program):
    try:
        os.chdir(tempfile.mkdtemp())
        for stream in (1, 2):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
        exec(program, {})
        os._exit(0)
    finally:
        os._exit(1)

programs, running, errors = json.load(sys.stdin), {}, {}
for number in range(len(programs) + int(sys.argv[1])):
    if number >= int(sys.argv[1]) and running:
        child, status = os.wait()
        errors[running.pop(child)] = "failed" if status else None
    if number < len(programs):
        running[os.fork() or run(programs[number])] = number
print(json.dumps([errors[number] for number in range(len(programs))]))
"""


def in_fresh_interpreters(
    problems: Problems, tests: Sequence[tuple[int, Test]], workers: int = 2
) -> list[str | None]:
    """Each test against its problem's reference. For each, what it printed as it failed."""

    def program(problem: Problem, test: Test) -> str:
        before, after = problem.frame.around(problem.reference_code)
        text = "\n".join([before, test.setup, after, test.check])
        return "".join(_SEEDING[name] for name in ["", *sorted(heavy_libraries(text))]) + text

    programs = [program(problems.by_id[instance_id], test) for instance_id, test in tests]
    return _run(_FRESH_INTERPRETERS, programs, problems, workers)


def in_forks(problems: Problems, solutions: Mapping[int, str], workers: int = 2) -> list[bool]:
    """Each solution against its problem's own tests, in a fork of a process that has pandas."""

    def program(context: str, solution: str) -> str:
        calls = ["test_execution", *["test_string"] * ("test_string(" in context)]
        return "\n".join([context, f"code = {solution!r}", *(f"{call}(code)" for call in calls)])

    programs = [program(problems.by_id[id_].code_context, code) for id_, code in solutions.items()]
    return [error is None for error in _run(_FORKS, programs, problems, workers)]


def _run(script: str, programs: list[str], problems: Problems, workers: int) -> list[str | None]:
    heavy = heavy_libraries(*programs)
    libraries = [LIBRARIES, *(each for each in (TENSORFLOW, PYTORCH) if each.name in heavy)]
    ensure_all([SANDBOX, *libraries])
    with TemporaryDirectory() as folder:
        for name, file in problems.data_files.items():
            Path(folder, name).write_bytes(file.read_bytes())
        command = [*bwrap_command(libraries, Path(folder)), PYTHON, "-c", script, workers]
        done = subprocess.run(
            list(map(str, command)),
            input=json.dumps(programs).encode(),
            stdout=subprocess.PIPE,
            check=True,
        )
    return list(json.loads(done.stdout))
