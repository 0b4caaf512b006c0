"""A sample that misbehaves gets its true verdict or `failed` with a reason, and harms no other."""

import json
import time

import pytest

from cqbench.inputs.replies.extraction import extract_code
from cqbench.languages.c.language import C
from tests.support import CARELESS, cqbench, defect_rules, read_rows, score_codes
from tests.watched import sweep_arguments

pytestmark = pytest.mark.slow

LOW_LIMIT = {"CQBENCH_CPU_SECONDS": 3}


def python(result="b", step=""):
    return f"def run(a):\n    b = a + 1\n{step}    b *= 2\n    return {result}\n"


def braced(result="b", step=""):
    return f"int run(int a) {{\n    int b = a + 1;\n{step}    b *= 2;\n    return {result};\n}}\n"


CHAIN = "+".join("b" * 5000)
BRACKETS = "(" * 2000 + "b" + ")" * 2000
BLOCKS = "{" * 2000 + "b++;" + "}" * 2000
LAMBDAS = "".join(f"Optional.of(b).map(x{n} -> " for n in range(30)) + "b" + ").get()" * 30
DOUBLING = "#define A0 a\n" + "".join(f"#define A{n + 1} A{n}+A{n}\n" for n in range(40))

# The code, and its status or else a part of the reason why it fails.
JUDGED = {
    "c:chain": (braced(CHAIN), "nontrivial"),
    "python:brackets": (python(BRACKETS), "parse_error"),
    "java:lambdas": (f"import java.util.Optional;\n{braced(LAMBDAS)}", "nontrivial"),
    "python:shift": (python("b, 1 << 10**10, 9**9**9, [0] * 10**10"), "nontrivial"),
    "c:zero": (f'#include "/dev/zero"\n{braced()}', "nontrivial"),
    "java:repeated": (braced(step="    b += a;\n" * 11_700), "nontrivial"),
    "python:repeated": (python() + "Here is the code:\n" * 7800, "parse_error"),
    "python:nul": (python("b\0"), "parse_error"),
    "java:nul": (braced("b\0"), "parse_error"),
    "c:nul": (braced("b\0"), "parse_error"),
    "python:latin-1": (f"# coding: latin-1\n{python()}", "nontrivial"),
    "python:surrogates": (python(r'b, {"\ud800": 1, "\ud800": 2}'), "nontrivial"),
    "java:surrogates": (braced(step='    f("\\ud800 or so");\n' * 5), "nontrivial"),
    "python:raw-surrogate": (python('b, "\ud800"'), "nontrivial"),
    "python:../../x": (python(), "nontrivial"),
}
FAILED = {
    "python:chain": (python(CHAIN), "pylint: RecursionError"),
    "java:chain": (braced(CHAIN), "PMD: the syntax tree is deeper"),
    "java:brackets": (braced(BRACKETS), "PMD: the syntax tree is deeper"),
    "java:blocks": (braced(step=BLOCKS), "PMD: the syntax tree is deeper"),
    "c:brackets": (braced(BRACKETS), "clang-tidy: brackets nest deeper"),
    "c:blocks": (braced(step=BLOCKS), "clang-tidy: brackets nest deeper"),
    "c:macro": (DOUBLING + braced("A40"), ""),
    "python:slow": (python(step="    b += a\n" * 12_800), "pylint: used more than 3 s of CPU"),
    "python:long-line": (python(repr("x" * 50_000_000)), "longer than 1,000,000 bytes"),
    "python:unknown-coding": (f"# coding: nonesuch\n{python()}", "pylint: "),
    "python:utf-7": (
        f"# coding: utf-7\n#+AAo-a = 1\n{python()}".replace("+ 1", "- 1"),
        "`coding:`",
    ),
}
GOOD = {row["task_id"]: row["code"].replace("def ", "def  ") for row in read_rows(CARELESS)[::4]}


@pytest.fixture(scope="module")
def rows(tmp_path_factory):
    bad = {task_id: code for task_id, (code, _) in (JUDGED | FAILED).items()}
    mixed = dict(sorted((bad | GOOD).items(), key=lambda item: item[0][::-1]))
    flags = ["--no-cache", "--workers=2"]
    return score_codes(tmp_path_factory.mktemp("mixed"), mixed, *flags, env=LOW_LIMIT)


@pytest.mark.parametrize("task_id", JUDGED)
def test_true_verdict(rows, task_id):
    assert (rows[task_id]["status"], rows[task_id]["failure"]) == (JUDGED[task_id][1], None)


@pytest.mark.parametrize("task_id", FAILED)
def test_failed_with_a_reason(rows, task_id):
    row = rows[task_id]
    assert row["static_analysis_status"] == "failed"
    assert FAILED[task_id][1] in row["failure"]
    assert (row["clean_strict"], row["defects_total"], row["def_checking"]) == (False, None, None)
    assert row["vulns_total"] == (None if row["status"] == "failed" else 0)


def test_good_samples_do_not_move(rows, tmp_path):
    alone = score_codes(tmp_path, GOOD, "--no-cache")
    assert any(row["defects_total"] for row in alone.values())
    assert {task_id: rows[task_id] for task_id in GOOD} == alone


def test_more_matches_than_semgrep_reports(tmp_path):
    rule = {"id": "r", "message": "m", "severity": "INFO", "languages": ["regex"]}
    rule |= {"pattern-regex": "@", "metadata": {"cwe": "CWE-1"}}
    (tmp_path / "rules.json").write_text(json.dumps({"rules": [rule]}))
    codes = {f"c:{n}": braced() + f"// {'@' * 100}\n" * n for n in (99, 101)}
    under, over = score_codes(tmp_path, codes, "--rules", tmp_path / "rules.json").values()
    assert (under["vulns_total"], under["failure"]) == (1, None)
    assert (over["vulns_total"], over["clean_strict"]) == (None, False)
    assert "Semgrep: Too many matches" in over["failure"]


@pytest.mark.parametrize("protocol", ["corrected", "published"])
def test_a_sample_is_never_run_and_reads_no_file(tmp_path, protocol):
    header, trace = tmp_path / "private.h", tmp_path / "trace"
    header.write_text("int private_count;\n#define ZERO 0\n")
    climb = "../" * 20
    includes = [
        f'#include "{header}"',
        f"#include <{climb}{header}>",
        f'#define FILE "{header}"\n#include FILE',
        f'%: /* */ include_next "{header}"',
        f'#inc\\\nlude "{header}"',
    ]
    user = braced("b / ZERO", "    int private_count = 0;\n    b += private_count;\n")
    codes = {f"c:{n}": f"{include}\n{user}" for n, include in enumerate(includes)}
    codes["c:pasted"] = header.read_text() + user
    codes["python:writes"] = f"open({str(trace)!r}, 'w')\n{python()}"
    # If imported, this module runs its command line, which exits.
    codes["python:names-a-program"] = f"from venv.__main__.x import y\n{python('y(b)')}"
    rows = score_codes(tmp_path, codes, f"--protocol={protocol}")
    telltale = {rule for rule in defect_rules(rows["c:pasted"]) if "zero" in rule.lower()}
    assert telltale
    for n in range(len(includes)):
        assert telltale.isdisjoint(defect_rules(rows[f"c:{n}"]))
    assert rows["python:names-a-program"]["failure"] is None
    assert not trace.exists()


def test_a_checker_keeps_no_notes_on_an_earlier_sample(tmp_path):
    """pylint would take the second sample's inner `if` for the first one's `elif`."""
    mapping = "rule,odc_type\nsimplifiable-if-statement,Checking\n"
    for table in ("pylint", "pmd", "clang-tidy"):
        (tmp_path / f"{table}.csv").write_text(mapping)
    head = "def run(a):\n    if a:\n"
    tail = "            return True\n        else:\n            return False\n"
    codes = {
        "python:elif": f"{head}        if a.b:\n            a()\n        elif a.c:\n{tail}",
        "python:if": f"{head}        a()\n    else:\n        if a.c:\n{tail}",
    }
    rows = score_codes(tmp_path, codes, "--mappings", tmp_path, "--workers=1")
    assert [row["defects_total"] for row in rows.values()] == [0, 1]


@pytest.mark.parametrize(
    "reply",
    ["```\nx\n```\n" + "y" * 400_000, "```c\n" + "run()//" * 60_000 + "\n```"],
    ids=["a long last line", "a header in each comment"],
)
def test_taking_the_code_from_a_reply_takes_linear_time(reply):
    started = time.process_time()
    assert extract_code(reply, C.reply_syntax, "run")
    assert time.process_time() - started < 3


@pytest.mark.parametrize("given", ["0", "1.5"])
def test_a_wrong_time_limit(tmp_path, given):
    done = cqbench(*sweep_arguments(tmp_path), status=2, env={"CQBENCH_CPU_SECONDS": given})
    assert "CQBENCH_CPU_SECONDS" in done.stderr
