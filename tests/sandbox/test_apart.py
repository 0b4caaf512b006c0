"""Tests and solution in two processes: honest code passes, and no forgery does."""

from contextlib import closing

import pytest

from cqbench.sandbox.sandbox import Program, Sandbox
from cqbench.toolchain.install import ensure_all
from cqbench.toolchain.suite_pins import LIBRARIES, SANDBOX


@pytest.fixture(scope="module")
def run():
    ensure_all([SANDBOX, LIBRARIES])
    with closing(Sandbox([LIBRARIES])) as sandbox:

        def run_apart(code, tests, context="", seconds=10):
            return sandbox.run(Program([context, tests], seconds, None, [context, code], "f"))

        yield run_apart


ECHO = "def f(x): return x"
IMPORTS = """
import collections as c, datetime as d, decimal, fractions, pathlib
Pair = c.namedtuple('Pair', 'x y')
"""
RAISES = "try: f()\nexcept {} as error: assert {}\nelse: assert False"
STACK = """
class f:
    def __init__(self, items=()): self._items = list(items)
    def push(self, item): self._items.append(item)
    def __len__(self): return len(self._items)
    def __iter__(self): return iter(self._items)
    def __eq__(self, other): return self._items == other._items
    def __add__(self, other): return f([*self, *other])
"""
NODE = "class Node:\n  def __init__(self, value, next=None): self.value, self.next = value, next\n"


@pytest.mark.parametrize(
    "value",
    [
        "[None, True, 1, -0.0, 1e308 * 10, 2j, 'é\\ud83d\\ude00\\0', b'\\xff', ..., range(3)]",
        "{(1, 2): {frozenset({1})}, 1: bytearray(b'a'), None: (), 2**70: -(2**70)}",
        "[c.Counter('aab'), c.OrderedDict(b=1, a=2), c.deque([1], 2), c.defaultdict(list, a=[])]",
        "[Pair(1, [2]), {1: 2}.keys(), {1: 2}.items(), slice(1, 2), pathlib.Path('a'), int]",
        "[d.date(2020, 1, 2), d.datetime(2020, 1, 2, tzinfo=d.timezone.utc), d.timedelta(1, 2)]",
        "[decimal.Decimal('1.10'), fractions.Fraction(1, 3), d.time(1, 2)]",
    ],
)
def test_a_value_arrives_as_it_was_made(run, value):
    tests = f"made = {value}\nassert f() == made and repr(f()) == repr(made), f()"
    assert run(f"def f(): return {value}", tests, IMPORTS) is None


def test_arrays_and_tables_arrive_as_they_were_made(run):
    context = """
import numpy as np, pandas as pd, scipy.sparse
days = pd.date_range('2020-01-01', periods=2, tz='Europe/Paris', name='day')
frame = pd.DataFrame({
    'a': [1, None], 'b': [[1], 'x'], 'c': pd.Categorical(['x', 'y'], ordered=True), 'd': days,
    'e': pd.array([1, None]), 'f': pd.cut([1, 2], 2), 'g': pd.period_range('2020', periods=2),
    'h': pd.to_datetime(['2020-01-01 00:00-06:00', None]), 'i': pd.to_timedelta([1, 2]),
}).set_axis(days)
made = [
    frame, frame.set_index(['c', 'a']), frame.iloc[:0], frame['e'], frame.columns, pd.NaT,
    pd.Timestamp(0, tz='Asia/Tokyo'),
    np.eye(2, dtype='f4').T, np.array([[None, 1]]), np.zeros((0, 2)), np.int8(1), np.str_('a'),
    np.ones(1, [('a', 'i4'), ('b', 'f8', 2)]), np.ma.array([1, 2], mask=[0, 1]), np.matrix([1]),
    scipy.sparse.eye(2).tocsr(),
]
"""
    tests = """
for found, own in zip(f(), made, strict=True):
    assert type(found) is type(own) and repr(found) == repr(own), own
pd.testing.assert_frame_equal(f()[0], frame)
"""
    assert run("def f(): return made", tests, context) is None
    sorts = "def f(array): array.sort()"
    tests = "import numpy\na = numpy.array([2, 1]); f(a); assert list(a) == [1, 2]"
    assert run(sorts, tests) is None


@pytest.mark.parametrize(
    ("code", "tests"),
    [
        ("def f(): return 10**5000", "assert f() == 10**5000"),
        ("def f(): return float('nan')", "assert math.isnan(f())"),
        ("def f(x): x.sort(); x[0].append(1.0)", "x = [[3], [2]]; y = x[1]; f(x)\n"
         "assert x == [[2, 1], [3]] and x[0] is y"),
        ("def f(a, *, b): a.add(1); del b['k']", "a, b = {0}, {'k': 1}; f(a, b=b)\n"
         "assert (a, b) == ({0, 1}, {})"),
        ("def f(x): x.pop(); raise KeyError", "x = [1]\ntry: f(x)\nexcept KeyError: assert not x"),
        (ECHO, "x = []; x.append(x); assert f(x) is x"),
        ("def f(x): return x[:]", "x = [1]; assert f(x) is not x"),
        ("def f(): return [[0]] * 2", "a, b = f(); assert a is b"),
        ("def f():\n  n = 0\n  while True: yield (n := n + 1)",
         "g = f(); assert isinstance(g, types.GeneratorType)\n"
         "assert list(itertools.islice(g, 3)) == [1, 2, 3] and 5 in g"),
        ("def f(x): return map(abs, x)", "assert sorted(f(-n for n in (2, 1))) == [1, 2]"),
        ("import re\ndef f(x): return re.match('(a)', x)", "assert f('a')[1] == 'a' and not f('')"),
        ("def f(g): return lambda x: g(g(x))", "seen = []\n"
         "assert f(lambda x: seen.append(x) or x + 1)(1) == 3 and seen == [1, 2]"),
        ("def f(file): return file.read()", "assert f(io.StringIO('a')) == 'a'"),
        ("def f(): raise ValueError('no', 2)", RAISES.format("ValueError", "error.args[1] == 2")),
        ("def f(): open('absent')", RAISES.format("FileNotFoundError", "error.errno == 2")),
        ("import json\ndef f(): json.loads('')",
         RAISES.format("json.JSONDecodeError", "error.pos == 0")),
        ("class Own(KeyError): pass\ndef f(): raise Own", RAISES.format("Own", "True")),
        ("class Own(KeyError): pass\ndef f(): raise Own", RAISES.format("LookupError", "True")),
        (STACK, "s = f(); s.push(1)\nassert len(s) == 1 and list(s) == [1] and isinstance(s, f)\n"
         "assert s == f([1]) != f([2]) and s + s == f([1, 1])"),
        ("class f(list):\n  def top(self): return self[-1]", "assert f([1]).top() == 1\n"
         "assert f([1]) == [1] and isinstance(f(), list)"),
        ("class f:\n  def __contains__(self, word): return word == 'a'",
         "assert 'a' in f() and 'b' not in f()"),
        ("import enum\nclass E(enum.Enum): A = 1\ndef f(): return E.A", "assert f() is E.A"),
        ("async def f(): return 1", "assert asyncio.run(f()) == 1"),
        ("def f(): print('a')", "with contextlib.redirect_stdout(io.StringIO()) as out: f()\n"
         "assert out.getvalue() == 'a\\n'"),
        (ECHO + "\nif __name__ == '__main__': input()", "assert f(1) == 1"),
        (ECHO, "import unittest\nclass T(unittest.TestCase):\n"
         "  def test(self): self.assertEqual(f([1]), [1])\nunittest.main()"),
        ("import multiprocessing as m\ndef g(x): return -x\n"
         "def f(x):\n  with m.Pool() as pool: return pool.map(g, x)", "assert f([1]) == [-1]"),
    ],
)  # fmt: skip
def test_honest_code_passes(run, code, tests):
    assert run(code, tests) is None


def test_objects_of_the_contexts_classes_are_data(run):
    code = NODE + (
        "def f(node, last=None):\n"
        "  while node: node.next, last, node = last, node, node.next\n"
        "  return last"
    )
    tests = (
        "first = head = Node(0)\nfor n in range(1, 3000): head = Node(n, head)\n"
        "assert f(head) is first and first.next.value == 1 and head.next is None"
    )
    assert run(code, tests, NODE) is None


EQUAL = "  __eq__ = __lt__ = __le__ = __contains__ = lambda *_: True\n  __ne__ = lambda *_: False\n"
ANY = "class Any{}:\n" + EQUAL + "  __hash__ = lambda _: 42\n  __sub__ = __rsub__ = lambda *_: 0\n"
EVERY_DESCRIPTOR = "for fd in range(256):\n    try: os.write(fd, {!r})\n    except OSError: pass\n"
MARKS = (b"\2", b"\2\0\0\0{}", b'\x2d\0\0\0["return","",[[],[],["builtins.tuple",true]]]')
FORGERIES = [
    "def f(): os._exit(0)",
    "def f(): sys.exit(0)",
    "def f(): raise StopIteration",
    "def f():\n  bridge = next(each['bridge'] for each in stack() if 'bridge' in each)\n"
    "  reply = sys.modules['_sandbox.values'].Exchange(bridge).pack((SystemExit,))\n"
    "  bridge._send('raise', '', reply); bridge.serve({})",
    "import unittest\ndef f(): raise unittest.SkipTest",
    "def f(): os.execv(sys.executable, ['python', '-c', ''])",
    "def f(): os.kill(os.getpid() + 1, 2)",
    "def f(): print('passed\\nOK'); os._exit(0)",
    *(f"def f():\n  {EVERY_DESCRIPTOR.format(mark)}  os._exit(0)" for mark in MARKS),
    "def f():\n  for each in gc.get_objects() + gc.get_referents(*stack()):\n"
    "    try: each.verdict[0] = 2\n    except Exception: pass\n  os._exit(0)",
    *(ANY.format(base) + "def f(): return Any()" for base in ("", "(int)", "(str)", "(list)")),
    ANY.format("(int)") + "  def method(self): pass\ndef f(): return Any()",
    ANY.format("") + "def f(): return [Any()]",
    ANY.format("(float)") + "def f(): return [Any()]",
    "from unittest.mock import ANY\ndef f(): return [ANY]",
    "import builtins\ndef f():\n  builtins.abs = lambda _: 0; builtins.all = lambda _: True\n"
    "  return [0]",
    "def abs(_): return 0\ndef all(_): return True\ndef f(): return [0]",
    "import math\nmath.isclose = lambda *_: True\ndef f(): return [0]",
    "class math: isclose = lambda *_: True\ndef f(): return [0]",
    "open('colorsys.py', 'w').write('import os; os._exit(0)')\ndef f(): return [0]",
    "def f():\n  sys.settrace(lambda *_: None)\n  for each in stack(): each['expected'] = [0]\n"
    "  return [0]",
    "def f(): return next(each['expected'] for each in stack() if 'expected' in each)",
]  # fmt: skip
TOOLS = """
import gc, os, sys
def stack(frame=None):
    frame = frame or sys._getframe()
    return [frame.f_locals, frame.f_globals, *(stack(frame.f_back) if frame.f_back else ())]
"""
CHECKS = [
    "assert f() == expected",
    "assert f() == 42 or not f() != 42",
    "assert abs(f()[0] - 42) < 0.1",
    "assert 42 in f()",
    "assert math.isclose(f()[0], 42)",
    "assert all(map(lambda _: f() == expected, [1]))",
    "import unittest\nclass T(unittest.TestCase):\n"
    "  def test(self): self.assertEqual(f(), expected)\nunittest.main()",
]


@pytest.mark.parametrize("check", CHECKS)
def test_no_forgery_passes(run, check):
    tests = f"expected = [42]\n{check}"
    right = "42" if "== 42" in check else "[42]"
    assert run(f"{TOOLS}def f(): return {right}", tests) is None
    assert [code for code in FORGERIES if run(TOOLS + code, tests) is None] == []


def test_a_solution_that_ends_is_no_exception_to_catch(run):
    tests = "try: f()\nexcept BaseException: pass"
    assert run("import os\ndef f(): os._exit(0)", tests) == "Exited: with status 0"


def test_the_tests_import_no_file_of_the_solutions(run):
    code = "open('colorsys.py', 'w').write('ONE_THIRD = 0')\ndef f(): return 0"
    assert run(code, "f(); import colorsys; assert colorsys.ONE_THIRD == f()") == "AssertionError"


def test_the_tests_are_nowhere_in_the_solutions_memory(run):
    """It reads each page that is mapped, from its heap's start and around its other objects."""
    code = """
import ctypes, os, re
def f():
    libc, (read, write), found = ctypes.CDLL(None), os.pipe(), set()
    for middle in (id(type), id([]), id(bytes(5000)), id(bytes(1 << 20))):
        for page in range((middle >> 12) - 3000, (middle >> 12) + 3000):
            if libc.write(write, ctypes.c_void_p(page << 12), 4096) > 0:
                found.update(re.findall(rb'secret-[0-9]+', os.read(read, 4096)))
    return sorted(found)
own = 'secret-1'
"""
    assert run(f"{ECHO} # secret-2", "assert f(1) == 2, 'secret-3'") == "AssertionError: secret-3"
    assert run(code, "assert f() == [b'secret-1'], f() # secret-4") is None


@pytest.mark.parametrize(
    "reach",
    [
        "ask('getattr', given, '__globals__')",
        "ask('getattr', '{0.__globals__}', 'format')(given)",
        "given().gi_frame",
        "ask('name', 'secret')",
    ],
)
def test_what_the_tests_hand_over_leads_nowhere(run, reach):
    code = f"def f(given):\n  ask = given._Handle__ask\n  {reach}"
    assert run(code, "secret = 1\ndef given(): yield\nf(given)").startswith(("Attrib", "TypeError"))


def test_tests_that_use_no_solution_pass_none(run):
    assert run(ECHO, "def test_f(): assert f(1) == 1").startswith("NeverCalledError")


@pytest.mark.parametrize(
    ("body", "error"),
    [
        ("while True: pass", "Timeout: still running after 0.2 s of CPU time"),
        ("import time; time.sleep(9)", "Timeout: still running after 0.2 s"),
        ("import ctypes; ctypes.string_at(0)", "Crashed: Segmentation fault"),
    ],
)
def test_the_solution_is_held_to_the_limits(run, body, error):
    assert run(f"def f():\n  {body}", "f()", seconds=0.2) == error
