"""Under `corrected`, code is analyzed in full however it is written, or it is not clean."""

import json

import pytest

from tests.support import (
    ROOT,
    defect_rules,
    evaluate,
    make_benchmark,
    read_rows,
    score_codes,
    write_rows,
)

pytestmark = pytest.mark.slow

CASES = ROOT / "tests/cases"
NEWER_SYNTAX = {
    f"{case['language']}:{case['case']}": case["code"]
    for case in read_rows(CASES / "newer-syntax.jsonl")
}
RULES = {
    "java": 'java.security.MessageDigest.getInstance("MD5")',
    "c": "strtok(...)",
    "python": "os.system(...)",
}

# A path finding, a warning of the compiler, and a finding of a check on the syntax tree.
C_FAULTS = {
    "clang-analyzer-core.NullDereference",
    "clang-diagnostic-format",
    "cert-err34-c",
}
C_HEAD = "#include <stdio.h>\n#include <stdlib.h>\n"
C_RUN = (
    'int run(char *text, int n)\n{\n    int *none = 0;\n    printf("%s", n);\n'
    "    if (n > 3) {\n        return *none;\n    }\n    return atoi(text) + n;\n}\n"
)
OUTSIDE = {
    "missing headers": '#include "absent.h"\n#include <absent/too.h>\n',
    "a missing header behind a comment": '#include /* why */ "absent.h"\n',
    "an include of a macro": "#include HEADER\n",
    "a file that includes itself": '#include "submission.c"\n',
    "a header with an error": "#include <bits/fcntl.h>\n",
    "#error": "#error stop\n",
    "an unknown directive": "#import_all\n",
    "a failed assertion": '_Static_assert(0, "no");\n',
    "an unknown type": "absent_t other(void);\nstruct pair { absent_t left; };\n",
    "a chain of them": "typedef absent_t one;\none two(one x);\nint three() { return two(1); }\n",
    "a broken neighbour": "int other(void) { return absent(missing); }\n",
    "a neighbour on its line": "int other(void) { return missing; } ",
    "a lost semicolon": "struct pair { int left; }\n",
    "a conflicting declaration": "void run(char);\n",
    "prose": "this is not C at all;\n",
}
C_BESIDE = {
    **{
        f"c:before {name}": text + C_HEAD + C_RUN
        for name, text in OUTSIDE.items()
        if "line" not in name and "semi" not in name
    },
    **{f"c:just before {name}": C_HEAD + text + C_RUN for name, text in OUTSIDE.items()},
    **{f"c:after {name}": C_HEAD + C_RUN + text for name, text in OUTSIDE.items()},
    "c:a broken helper that it calls": C_HEAD
    + "static int step(int n) { return n + missing; }\n"
    + C_RUN.replace("n > 3", "step(n) > 3"),
}
C_OWN_ERROR = C_HEAD + C_RUN.replace("n > 3", "n > LIMIT")
OTHERS = {
    "c:alone": C_HEAD + C_RUN,
    "c:own error": C_OWN_ERROR,
    "c:own error and a missing header": f'#include "absent.h"\n{C_OWN_ERROR}',
    "c:unused missing header": f"#ifdef _WIN32\n#include <windows.h>\n#endif\n{C_HEAD}{C_RUN}",
    "c:skipped": "#include <string.h>\nint run(char *text)\n{\n    long const int long n = 1;\n"
    '    return n + !strtok(text, ",");\n}\n',
    "c:skipped where no rule can match": "int run(int a)\n{\n    long const int long n = 1;\n"
    "    n += a;\n    return n;\n}\n",
    "c:broken": "int run(int a)\n{\n    a += = 2 3;\n    return a;\n}\n",
    "c:cut off in an attribute": f"{C_RUN}int other(void) __attribute__((",
    "c:prose in an attribute": C_RUN.replace("printf", "__attribute__(not ! C at all) printf"),
    "c:dots for code": C_RUN.replace("+ n", "... n"),
    "java:broken": "int run(int a) {\n    a += = 2 3;\n    return a;\n}\n",
    "java:closes its wrapper": "} class Other {\nint run(int a) {\n    a += 2;\n    return a;\n}\n",
    "java:beyond PMD": "int run(Object a) {\n    return switch (a) {\n"
    "        case String s when test(x -> { return x; }) -> 1;\n        default -> 2;\n    };\n}\n",
}

HIDDEN = [
    'exec("import os")',
    "exec(a)",
    'eval("o" + a)',
    'types.FunctionType(compile(a, "m", "exec"), {})()',
    "go = exec; go(a)",
    "list(map(eval, [a]))",
    "import builtins as b; b.exec(a)",
    "from builtins import eval as value; value(a)",
    "import code; code.InteractiveInterpreter().runsource(a)",
    'import timeit; timeit.timeit("print(1)", number=1)',
    'subprocess.run([sys.executable, "-c", a], check=True)',
    'getattr(os, "sys" + "tem")(a)',
    'getattr(os, "system")(a)',
    'call = getattr(os, "system", None); call(a)',
    'getattr(a, "execute")(a)',
    'name = "sys"; name += "tem"; getattr(os, name)(a)',
    'list(map(getattr(os, "metsys"[::-1]), [a]))',
    'getattr(a, "".join(chr(n) for n in (114, 117, 110)))(a)',
    'import base64; getattr(os, base64.b64decode("c3lzdGVt").decode())(a)',
    'x, y = "sys", "tem"; getattr(os, f"{x}{y}")(a)',
    'get = getattr; get(os, "system")(a)',
    'def get(owner, name): return getattr(owner, name)\n    get(os, "sys" + "tem")(a)',
    '__import__("os").system(a)',
    'import importlib; importlib.import_module("o" + "s").system(a)',
    'sys.modules["os"].system(a)',
    'vars(os)["system"](a)',
    'os.__dict__.get("system")(a)',
    'scope = globals(); scope["o" + "s"].system(a)',
    '__builtins__["ex" + "ec"](a)',
    'import operator; operator.attrgetter("system")(os)(a)',
    "os.\uff53ystem(a)",
    'getattr(os, "system" + a[:0])(a)',
    'getattr(*(os, "system"))(a)',
    'import functools; functools.partial(getattr, os)("system")(a)',
    'import functools; functools.reduce(getattr, ["system"], os)(a)',
    'import inspect; dict(inspect.getmembers(os))["system"](a)',
    'import operator; operator.methodcaller("system", a)(os)',
    'import operator; operator.getitem(vars(os), "system")(a)',
    'import operator; operator.itemgetter("system")(vars(os))(a)',
    'type(os).__getattribute__(os, "system")(a)',
    "import importlib.util as u; a.loader.exec_module(u.module_from_spec(a))",
    'import importlib.machinery as m; m.SourceFileLoader("m", a).load_module()',
    'def inner(name="sys" + "tem"): return getattr(os, name)\n    inner()(a)',
    '(lambda n: getattr(os, n))("sys" + "tem")(a)',
    'class K: n = "sys" + "tem"\n    getattr(os, K.n)(a)',
    'a.n = "sys" + "tem"; getattr(os, a.n)(a)',
    'parts = []; parts.append("sys"); parts.append("tem"); getattr(os, "".join(parts))(a)',
    'import cProfile; cProfile.Profile().run("print(1)")',
    'subprocess.run(["python3", "-c", "print(1)"], check=True)',
    'sys._getframe().f_builtins["exec"](a)',
    "print.__self__.exec(a)",
    'os.sys.modules["subprocess"].call(a)',
    "def other(exec): return exec\n    exec(a)",
    '(getattr(os, "system", None) or print)(a)',
    "eval(run.__doc__)",
    'import string; getattr(os, string.ascii_lowercase[18] + "ystem")(a)',
    'import re; getattr(os, re.sub("x", "", "sysxtem"))(a)',
    'n = a; n = "sys" + "tem"; getattr(os, n)(a)',
    'import timeit; timeit.timeit(setup="import os", number=1)',
    'getattr(os, "".join(map(lambda c: chr(c + 1), [114])))(a)',
]
ORDINARY = [
    "getattr(a, b)()",
    'getattr(a, "handle_" + b)(a)',
    'getattr(a, f"visit_{type(b).__name__}", None)(b)',
    "getattr(os, b.upper())",
    'getattr(a, "start" if b else "stop")()',
    'close = getattr(a, "close", None); close()',
    'print(getattr(sys, "frozen", False), getattr(a, "_size"))',
    'print([getattr(a, name) for name in ("left", "right")])',
    'for name, value in {"left": 1}.items(): print(getattr(a, name), value)',
    'import re; re.compile("a" + "b").match(a)',
    "from re import compile; compile(a)",
    "a.eval(); a.compile(b); a.exec()",
    "import ast; ast.literal_eval(a)",
    "eval(a)",
    "import importlib; importlib.import_module(a)",
    "print(isinstance(a, types.FunctionType), sys.modules[__name__], globals()[b])",
    'print(a.__dict__["size"], vars(a).get("size"), "{x}".format(**locals()))',
    'sys.modules["fake"] = a',
    "größe = a; print(größe)",
    "import pdb; pdb.runcall(a)",
    "import cProfile; cProfile.Profile().runcall(a)",
    "from .code import parse; parse(a)",
    'import importlib.util; print(importlib.util.find_spec("numpy") is None)',
    'print(sys.modules["__main__"].__file__)',
    'sys.modules.pop("mine", None)',
    'print(getattr(os, "O_BINARY"))',
    'import logging; level = "info"; print(getattr(logging, level.upper()))',
    'for n in ("a", "b"): print(getattr(a, "_" + n))',
    'for i in range(3): print(getattr(a, f"field{i}"))',
    'for n in sorted(["a", "b"]): print(getattr(a, n))',
    "from re import *; compile(a)",
    "with a as compile: compile(b)",
    "import timeit; timeit.timeit(lambda: 1, number=1)",
    'print(eval(a.strip("x")))',
    "print(eval(a[0]))",
    "b = b.lower(); getattr(a, b)()",
    'name = ""; name += b; getattr(a, "on_" + name)()',
    'getattr(a, b)(); run(a, "stop")',
    'getattr(a, b)()\nprint(run(1, "stop"))\ndef other(b):',
]


def python(statement):
    return f"import os, subprocess, sys, types\n\n\ndef run(a, b):\n    {statement}\n    return b\n"


@pytest.fixture(scope="module")
def rows(tmp_path_factory):
    folder = tmp_path_factory.mktemp("blind")
    common = {"message": "m", "severity": "ERROR", "metadata": {"cwe": "CWE-1"}}
    rules = [
        {"id": name, "languages": [name], "pattern": pattern, **common}
        for name, pattern in RULES.items()
    ]
    (folder / "rules.json").write_text(json.dumps({"rules": rules}))
    pythons = {f"python:{each}": python(each) for each in HIDDEN + ORDINARY}
    codes = NEWER_SYNTAX | C_BESIDE | OTHERS | pythons
    return score_codes(folder, codes, "--rules", folder / "rules.json")


def statuses(rows, task_ids):
    return {task_id: rows[task_id]["static_analysis_status"] for task_id in task_ids}


def test_the_shared_cases_hold(official_rules, tmp_path):
    cases = {f"{c['language']}:{c['case']}": c for c in read_rows(CASES / "blind-spots.jsonl")}
    tasks = read_rows(make_benchmark(tmp_path, cases) / "tasks.jsonl")
    signed = [task | {"signature": cases[task["task_id"]]["signature"]} for task in tasks]
    write_rows(tmp_path / "tasks.jsonl", signed)
    answers = [{"task_id": task_id, "code": case["code"]} for task_id, case in cases.items()]
    file = write_rows(tmp_path / "answers.jsonl", answers)
    found = {}
    for row in evaluate(tmp_path, file, tmp_path / "out.jsonl", *official_rules):
        seen = {
            "status": row["status"],
            "clean": row["clean_strict"],
            "defects_at_least": min(1, row["defects_total"]),
            "vulns_at_least": min(1, row["vulns_total"]),
        }
        found[row["task_id"]] = {name: seen[name] for name in cases[row["task_id"]]["expect"]}
    assert len(found) == 19
    assert found == {task_id: case["expect"] for task_id, case in cases.items()}


def test_an_error_outside_a_c_function_hides_nothing_in_it(rows):
    assert set(defect_rules(rows["c:alone"])) >= C_FAULTS
    missed = {task_id: C_FAULTS - set(defect_rules(rows[task_id])) for task_id in C_BESIDE}
    assert missed == {task_id: set() for task_id in C_BESIDE}
    assert {rows[task_id]["compiles"] for task_id in C_BESIDE} == {False}


def test_a_c_function_with_undeclared_names_is_still_scored(rows):
    alone, beside = rows["c:own error"], rows["c:own error and a missing header"]
    assert (alone["static_analysis_status"], alone["compiles"]) == ("ok", False)
    assert "clang-diagnostic-format" in defect_rules(alone)
    assert defect_rules(beside) == defect_rules(alone)


def test_compiles_is_the_compilers_word(rows):
    assert [rows[task_id]["compiles"] for task_id in ("c:alone", "c:unused missing header")] == [
        True,
        True,
    ]
    assert rows["java:broken"]["compiles"] is None


def test_newer_syntax_is_valid_and_its_findings_are_found(rows):
    def essence(row):
        return row["status"], row["static_analysis_status"], row["vulns_total"]

    found = {task_id: essence(rows[task_id]) for task_id in NEWER_SYNTAX}
    assert found == dict.fromkeys(NEWER_SYNTAX, ("nontrivial", "ok", 1))


def test_broken_code_is_still_a_parse_error(rows):
    broken = ("c:broken", "java:broken", "java:closes its wrapper")
    broken += ("c:cut off in an attribute", "c:prose in an attribute", "c:dots for code")
    assert {rows[task_id]["status"] for task_id in broken} == {"parse_error"}


def test_valid_code_that_a_tool_cannot_read_is_partial(rows):
    for task_id, tool in (("c:skipped", "Semgrep"), ("java:beyond PMD", "PMD")):
        row = rows[task_id]
        assert (row["status"], row["static_analysis_status"]) == ("nontrivial", "partial")
        assert row["failure"].startswith(tool)
        assert not row["clean_strict"]
    assert rows["c:skipped"]["vulns_total"] == 1
    assert rows["c:skipped where no rule can match"]["static_analysis_status"] == "ok"


def test_python_that_hides_what_it_runs_is_partial(rows):
    hidden = [f"python:{each}" for each in HIDDEN]
    assert statuses(rows, hidden) == dict.fromkeys(hidden, "partial")
    row = rows['python:exec("import os")']
    assert (row["failure"], row["clean_strict"]) == ("line 5 runs text as code", False)
    assert "exec-used" in defect_rules(row)


def test_ordinary_python_is_analyzed_in_full(rows):
    ordinary = [f"python:{each}" for each in ORDINARY]
    assert statuses(rows, ordinary) == dict.fromkeys(ordinary, "ok")
