"""Code that makes Semgrep give up without an error is never clean under `corrected`."""

import json

import pytest

from tests.support import score_codes

pytestmark = pytest.mark.slow

COMMON = {"message": "m", "severity": "ERROR", "languages": ["python"]}
RULES = {
    "taint": {
        "mode": "taint",
        "pattern-sources": [{"pattern": "input()"}],
        "pattern-sinks": [{"pattern": "os.system(...)"}],
    },
    "generic": {"languages": ["generic"], "pattern": "secret = ..."},
    "regex": {"languages": ["regex"], "pattern-regex": "(q+)+z|token"},
    "slow": {"pattern": "slow(..., $A, ..., $B, ..., $C, ..., $D, ..., $A)"},
}


def repeated(line, count):
    return "".join(f"    {line.format(n=n)}\n" for n in range(count))


def python(padding, end="x = input()\n    os.system(x)"):
    return f"def run(a):\n{padding}    {end}\n"


FOUND = {
    "python:plain": python(""),
    "python:long": python(repeated("v{n} = input()", 20) + repeated("if a: a(v1 + v2, v3)", 6000)),
    "python:variables": python(repeated("v{n} = input()", 60)),
    "python:fields": python(repeated("a.v{n} = input()", 12), "os.system(a.v11)"),
    "python:minified": python(f"    a('{'c ' * 3000}')\n", "secret = a"),
    "python:binary": python("    # \x01\x02\x01\x02\n", "secret = a"),
}
SYSTEM = "os.system(input())"
UNFINISHED = {
    "python:endless": python(
        "    x = input()\n    while a:\n        x = (x, a)\n", "os.system(a)\n    secret = a"
    ),
    "python:backtracking": python(f"    a('{'q' * 60} z')\n", f"token = {SYSTEM}"),
    "python:slow": python(f"    slow({', '.join(map(str, range(400)))})\n", SYSTEM),
}


def scored(folder, codes, *flags, **options):
    rules = [
        {"id": name, "metadata": {"cwe": f"CWE-{number}"}, **COMMON, **rule}
        for number, (name, rule) in enumerate(RULES.items(), 1)
    ]
    (folder / "rules.json").write_text(json.dumps({"rules": rules}))
    # With one cheap rule, pylint takes no time over the long samples.
    for table in ("pylint", "pmd", "clang-tidy"):
        (folder / f"{table}.csv").write_text("rule,odc_type\nbare-except,Checking\n")
    flags = [*flags, "--rules", folder / "rules.json", "--mappings", folder]
    return score_codes(folder, codes, *flags, **options)


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    return scored(tmp_path_factory.mktemp("found"), FOUND)


@pytest.mark.parametrize("task_id", FOUND)
def test_padding_hides_nothing(found, task_id):
    assert (found[task_id]["vulns_total"], found[task_id]["failure"]) == (1, None)


def test_a_scan_that_cannot_finish_harms_only_its_own_row(tmp_path):
    codes = UNFINISHED | {"python:plain": FOUND["python:plain"]}
    *partial, plain = scored(tmp_path, codes, env={"CQBENCH_CPU_SECONDS": 2}).values()
    for row in partial:  # one rule gave up, and the finding of another stands
        assert (row["static_analysis_status"], row["vulns_total"]) == ("partial", 1)
    assert all(row["failure"].startswith("Semgrep") for row in partial)
    assert (plain["vulns_total"], plain["failure"]) == (1, None)


def test_published_gives_up_as_the_original_did(tmp_path):
    codes = FOUND | {task_id: UNFINISHED[task_id] for task_id in list(UNFINISHED)[:2]}
    rows = scored(tmp_path, codes, "--protocol=published")
    assert [row["failure"] for row in rows.values() if row["failure"]] == []
    found = {task_id: row["vulns_total"] for task_id, row in rows.items() if row["vulns_total"]}
    assert found == {"python:plain": 1, "python:backtracking": 1, "python:endless": 1}
