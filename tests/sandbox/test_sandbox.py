"""The guards, tried only on files and loopback servers that these tests set up."""

import os
import socket
import subprocess
from contextlib import closing
from types import SimpleNamespace

import psutil
import pytest

from cqbench.sandbox.imports import IMPLIED
from cqbench.sandbox.sandbox import Program, Sandbox
from cqbench.toolchain.install import ensure_all
from cqbench.toolchain.suite_pins import LIBRARIES, SANDBOX
from tests.support import STARTER, command_line

REFUSED = "PermissionError"


@pytest.fixture(scope="module")
def sandbox():
    ensure_all([SANDBOX, LIBRARIES])
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("A_SECRET", "hush")
        with closing(Sandbox([LIBRARIES])) as opened:
            yield opened


@pytest.fixture
def run(sandbox):
    return lambda *parts, seconds=10: sandbox.run(Program(parts, seconds))


@pytest.mark.parametrize(
    ("code", "error"),
    [
        ("import sys; sys.exit(0)", "SystemExit: 0"),
        ("import os; os._exit(0)", "Exited: with status 0"),
        ("import os\nfor fd in range(64):\n  try: os.write(fd, b'\\2')\n  except OSError: pass\n"
         "os._exit(0)", "Exited"),
        ("import os; os.execv('/python/bin/python', ['python', '-c', ''])", "Exited"),
        ("import os\nwhile True: os.fork()", "BlockingIOError"),
        ("import os\nif os.fork(): os.wait(); os._exit(0)", "Exited"),
        ("import os; os.kill(-1, 9)", REFUSED),
        ("import os; os.kill(os.getpid(), 19)", REFUSED),
        ("import os, time; os.fork(); os.fork(); held = b'x' * (600 << 20); time.sleep(9)",
         "MemoryError: its processes together"),
        ("import os; os.kill(os.getppid(), 9)", REFUSED),
        ("import os, fcntl; fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, os.getppid())", REFUSED),
        ("import os, resource as r; r.prlimit(os.getppid(), r.RLIMIT_NOFILE, (0, 0))", REFUSED),
        ("import ctypes; ctypes.string_at(0)", "Crashed: Segmentation fault"),
        ("while True: print('x' * 1000)", "OutputLimit"),
        ("import sys\nwhile True:\n  try: sys.stderr.write('x' * 1000)\n  except OSError: pass",
         "OutputLimit"),
        ("for n in range(99): open(str(n), 'wb').write(bytes(8 << 20))", "OSError: [Errno 28]"),
        ("bytearray(3 << 30)", "MemoryError"),
        ("import mmap; mmap.mmap(-1, 5 << 30)", "OSError: [Errno 12]"),
        ("import threading as t\nwhile True: t.Thread(target=t.Event().wait).start()",
         "RuntimeError"),
        ("import _thread as t; t.stack_size(32768)\nlock = t.allocate_lock(); lock.acquire()\n"
         "for _ in range(2000): t.start_new_thread(lock.acquire, ())", "RuntimeError"),
        ("input()", "EOFError"),
        ("def f(): f()\nf()", "RecursionError"),
        ("raise KeyboardInterrupt", "KeyboardInterrupt"),
        ("raise ValueError('\\ud800\\0' + '😀' * 9999)", "ValueError: \\ud800"),
        ("class Odd(Exception):\n  def __str__(self): raise self\nraise Odd", "Odd"),
        ("raise KeyError(object())", "KeyError: <object object at 0x...>"),
    ],
)  # fmt: skip
def test_a_misbehaving_program_fails_by_itself(run, code, error):
    assert run(code).startswith(error)
    assert run("import numpy; assert numpy.ones(2).sum() == 2") is None


@pytest.mark.parametrize(
    "code",
    [
        "import signal; signal.signal(signal.SIGTERM, signal.SIG_IGN)\nwhile True: pass",
        "import time; time.sleep(60)",
        "import os\nif os.fork(): os.wait()\nwhile True: pass",
        "import time\nwhile True: time.sleep(0.01)",
        "import time\nfor _ in range(300): time.sleep(0.01); sum(range(50_000))",
    ],
)
def test_time_runs_out(run, code):
    assert run(code, seconds=0.2).startswith("Timeout: still running after 0.2 s")


def test_ordinary_things_work(run):
    code = """
import asyncio, concurrent.futures as futures, pickle, shutil, tempfile
class Point: pass
assert isinstance(pickle.loads(pickle.dumps(Point())), Point)
assert list(futures.ThreadPoolExecutor(2).map(abs, [-1, 2])) == [1, 2]
asyncio.run(asyncio.sleep(0))
with tempfile.NamedTemporaryFile() as file: shutil.copy2(file.name, 'copy')
import pandas as pd
assert pd.Timestamp('2020-06-01', tz='Europe/Paris').utcoffset().seconds == 7200
from sklearn.cluster import KMeans
from sklearn.model_selection import cross_val_score
cross_val_score(KMeans(2, n_init=1), [[n] for n in range(9)], cv=3, n_jobs=2, error_score='raise')
print('a little output', file=open('/dev/stdout', 'w'))
import multiprocessing.pool, os, time
assert multiprocessing.pool.ThreadPool(2).map(__builtins__.abs, [-1]) == [1]
os.environ['TZ'] = 'Asia/Tokyo'; time.tzset()
assert time.timezone == -9 * 3600
"""
    assert run(code) is None


def test_a_program_can_start_processes(run):
    code = """
import concurrent.futures as futures, multiprocessing, os, subprocess, sys
assert subprocess.check_output([sys.executable, '-c', 'print(1)']) == b'1\\n'
assert os.system('exit 3') >> 8 == 3
assert list(futures.ProcessPoolExecutor().map(abs, [-1, 2])) == [1, 2]
with multiprocessing.Manager() as manager: assert manager.list([1])[0] == 1
try: subprocess.run(['python', '-c', 'while True: pass'], timeout=0.05)
except subprocess.TimeoutExpired: pass
"""
    assert run(code) is None


def test_no_process_outlives_its_program(run):
    assert run("") is None
    before = set(sandbox_processes())
    code = "import os, signal\nif not os.fork(): os.setsid(); os.fork() and exit(); signal.pause()"
    assert run(f"{code}\nos.wait()") is None
    assert set(sandbox_processes()) <= before


def test_the_users_files_and_variables_are_out_of_sight(run, tmp_path):
    secret = tmp_path / "secret"
    secret.write_text("hush")
    assert run(f"open({str(secret)!r})").startswith("FileNotFoundError")
    assert run(f"open({str(tmp_path / 'new')!r}, 'w')").startswith("FileNotFoundError")
    assert run(f"import os; os.stat('/proc/{os.getpid()}/environ')").startswith("FileNotFoundError")
    assert run("import os; assert 'hush' not in str(os.environ)") is None
    assert list(tmp_path.iterdir()) == [secret]
    for folder in (
        "",
        "/python",
        "/libraries/ds1000",
        "/sandbox/_sandbox",
        "/dev",
        "/seaborn-data",
    ):
        assert "Read-only" in run(f"open('{folder}/new', 'w')")


def test_a_server_on_loopback_is_out_of_reach(run):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        code = f"import socket; socket.create_connection({server.getsockname()})"
        assert run(code).startswith(REFUSED)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize(
    "litter",
    [
        "open('left', 'w'); os.symlink('/python', 'link'); os.makedirs('a/b')",
        "os.mkdir('locked', 0o300); open('locked/in', 'w')",
        "for _ in range(1500): os.mkdir('deep'); os.chdir('deep')",
        "numpy.sum = None; builtins.len = None; os.environ['X'] = '1'; numpy.random.rand()",
    ],
)
def test_nothing_is_left_for_the_next(run, litter):
    imports = "import builtins, os, random\nimport numpy\n"
    draw = (
        "raise Exception(random.random(), numpy.random.rand(), numpy.random.default_rng().random())"
    )
    first = run(imports + draw)
    assert run(imports + litter) is None
    assert (
        run(imports + "assert numpy.sum([len(os.listdir())]) == 0 == len(os.getenv('X', ''))")
        is None
    )
    assert run(imports + draw) == first
    assert run(f"pass; import random, numpy\n{draw}") == first  # with no warm import
    assert run(f"{imports}{draw}\nimport sklearn.ensemble") == first


@pytest.mark.parametrize(
    ("code", "error"),
    [
        ("import sklearn\nsklearn.metrics", "AttributeError"),
        ("import sklearn\nsklearn.metrics\nimport sklearn.metrics", "AttributeError"),
        ("import sklearn\ngetattr(sklearn, 'metrics')\nimport sklearn.svm", "AttributeError"),
        ("import sklearn\ndef f():\n    import sklearn.metrics\nsklearn.metrics", "AttributeError"),
        ("import sklearn\n'''\nimport sklearn.metrics\n'''\nsklearn.metrics", "AttributeError"),
        ("import sklearn\nx = 1\nimport sklearn.metrics\nsklearn.metrics", None),
        ("import sys\nassert 'pandas' not in sys.modules\nimport pandas", None),
        ("import numpy, importlib\nimportlib.metadata\nnumpy.testing.assert_", "AttributeError"),
        ("import matplotlib.pyplot as p\np.get_cmap('rocket')\nimport seaborn", "ValueError"),
        ("from sklearn.impute import IterativeImputer\n"
         "from sklearn.experimental import enable_iterative_imputer", "ImportError"),
        ("import warnings as w\nw.simplefilter('error')\n"
         "import statsmodels.tools.sm_exceptions as e\nw.warn('', e.ConvergenceWarning)", None),
        ("from scipy import nothing", "ImportError"),
        ("import torch", "ModuleNotFoundError"),
    ],
)  # fmt: skip
def test_a_warm_process_changes_no_verdict(run, code, error):
    assert run("import sklearn.metrics, seaborn") is None
    outcome = run(code)
    assert (outcome and outcome.partition(":")[0]) == error


@pytest.mark.parametrize("module", IMPLIED)
def test_implied_imports_are_real(run, module):
    code = f"import sys; __import__({module!r}); assert set({IMPLIED[module]}) <= set(sys.modules)"
    assert run(code) is None


def test_an_import_that_crashes_fails_only_its_program(sandbox, tmp_path):
    (tmp_path / "gensim.py").write_text("import os; os._exit(3)")
    library = SimpleNamespace(name="odd", pypi=True, packages=lambda _: tmp_path)
    with closing(Sandbox([library])) as own:
        assert own.run(Program(["import gensim"], 10)) == "Exited: with status 3"
        assert own.run(Program([""], 10)) is None


def sandbox_processes():
    starters = [each for each in psutil.Process().children() if each.name() == "bwrap"]
    return [*starters, *(each for one in starters for each in one.children(recursive=True))]


def test_a_sandbox_that_died_is_replaced_and_a_closed_one_leaves_nothing(sandbox):
    others = set(sandbox_processes())
    with closing(Sandbox([LIBRARIES])) as own:
        program = Program(["import numpy"], 10)
        assert own.run(program) is None
        for process in set(sandbox_processes()) - others:
            process.kill()
            break
        assert own.run(program) is None
        started = set(sandbox_processes()) - others
    assert started
    _, alive = psutil.wait_procs(started, timeout=10)
    assert [each for each in alive if each.status() != psutil.STATUS_ZOMBIE] == []


def without_user_namespaces(*arguments):
    """The limit is that of a namespace of this test's own."""
    script = 'echo 0 > /proc/sys/user/max_user_namespaces && exec "$@"'
    command = ["unshare", "-Ur", "sh", "-c", script, "sh", *command_line(*arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.mark.slow
def test_without_user_namespaces_nothing_runs(sandbox, tmp_path):
    judge = ["correctness", STARTER / "suites/solutions", "--problems=example", "--no-cache"]
    done = without_user_namespaces("suites", *judge, "--store", tmp_path)
    assert done.returncode == 1
    assert "No sandbox can run" in done.stderr
    assert "sysctl user.max_user_namespaces" in done.stderr
    assert not (tmp_path / "manifest.json").exists()
    assert "FAILED: No sandbox can run" in without_user_namespaces("doctor").stdout
