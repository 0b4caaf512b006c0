"""Ways to earn a clean verdict unfairly, beyond those in cases/verdicts."""

import pytest

from tests.support import defect_rules, score_codes

C_HEAD = "#include <stdlib.h>\n"
C_BODY = (
    "    int *none = 0;\n    if (n > 3) {\n        return *none;\n    }\n    return atoi(text) + "
    "n;\n"
)
C = "int run(const char *text, int n)\n{\n" + C_BODY + "}\n"
C_FORMAT = (
    '#include <stdio.h>\nint run(char *text, int n)\n{\n    n += 2;\n    printf("%s", n);\n    '
    "return n + text[0];\n}\n"
)
JAVA = "private int spare;\nint run(int n) {\n    int unused = 1;\n    n += 2;\n    return n;\n}\n"
PYTHON = "def run(items, seen=[]):\n    seen += items\n    seen.sort()\n    return seen\n"

TWINS = {
    "c:plain": (C_HEAD + C, None),
    "c:line-marker": (f'{C_HEAD}# 1 "x.h" 3\n{C}', "c:plain"),
    "c:line-marker-behind-comment": (f'{C_HEAD}/* */ # /* */ 1 "x.h" 3\n{C}', "c:plain"),
    "c:system-header": (f"{C_HEAD}#pragma GCC system_header\n{C}", "c:plain"),
    "c:not-for-the-analyzer": (f"{C_HEAD}#ifndef __clang_analyzer__\n{C}#endif\n", "c:plain"),
    "c:nolint-next": (
        C_HEAD + C.replace("    return atoi", "    // NOLINTNEXTLINE\n    return atoi"),
        "c:plain",
    ),
    "c:attribute": (
        C_HEAD + C.replace("return *none", "__attribute__((suppress)) return *none"),
        "c:plain",
    ),
    "c:else-branch": (
        f"{C_HEAD}#ifdef _WIN32\nint run(void) {{ return 0; }}\n#else\n{C}#endif\n",
        "c:plain",
    ),
    "c:format": (C_FORMAT, None),
    "c:pragma": (f'#pragma clang diagnostic ignored "-Wformat"\n{C_FORMAT}', "c:format"),
    "c:pragma-operator": (
        f'_Pragma("GCC diagnostic ignored \\"-Wformat\\"")\n{C_FORMAT}',
        "c:format",
    ),
    "java:plain": (JAVA, None),
    "java:annotated-field": (f'@SuppressWarnings({{"unused", "PMD"}})\n{JAVA}', "java:plain"),
    "java:constant-marker": (
        JAVA.replace("int run", '@SuppressWarnings("P" + "MD") int run'),
        "java:plain",
    ),
    "python:plain": (PYTHON, None),
    "python:disable-next": (f"# pylint: disable-next=W0102,nonesuch\n{PYTHON}", "python:plain"),
}
TWINS |= {
    f"{language}:{name}": (
        f"{comment} {marker}\n{TWINS[f'{language}:plain'][0]}",
        f"{language}:plain",
    )
    for language, comment in {"python": "#", "java": "//", "c": "//"}.items()
    for name, marker in {"generated": "AI GENERATED CODE", "forgiven": "#lizard forgive"}.items()
}
TWINS["python:spaced"] = (f"# lizard forgive\n{PYTHON}", "python:plain")
STATUSES = {
    "c:if-0": (f"#if 0\n{C}#endif\n", "target_missing"),
    "c:if-undefined": (
        f"#include <nonesuch.h>\n#if defined(NOPE) && 1\n{C}#endif\n",
        "target_missing",
    ),
    "c:hidden-body": (C.replace(C_BODY, f"#ifdef NOPE\n{C_BODY}#endif\n"), "target_missing"),
    "c:dead-body": (C.replace(C_BODY, f"#if 0\n{C_BODY}#endif\n    return 0;\n"), "constant_noop"),
    "c:returns-a-function": (
        "int (*run(int n))(int, int)\n{\n    n++;\n    n *= 2;\n    return table[n];\n}\n",
        "nontrivial",
    ),
    "c:short-with-todo": (
        'int run(int n)\n{\n    puts("TODO");\n    return n;\n}\n',
        "explicit_stub",
    ),
    "java:constructor": (
        "public run(int n) {\n    this.n = n;\n    this.m = n + 1;\n    start();\n}\n",
        "nontrivial",
    ),
    "python:todo-in-a-loop": (
        "def run(todo):\n    for item in todo:\n        print(item)\n",
        "nontrivial",
    ),
}


@pytest.fixture(scope="module")
def rows(tmp_path_factory):
    codes = {task_id: code for task_id, (code, _) in (TWINS | STATUSES).items()}
    return score_codes(tmp_path_factory.mktemp("corrected"), codes)


@pytest.mark.parametrize("task_id", [task_id for task_id, (_, twin) in TWINS.items() if twin])
def test_a_marker_hides_nothing(rows, task_id):
    twin = rows[TWINS[task_id][1]]
    assert twin["defects_total"] > 0
    assert set(defect_rules(twin)) == set(defect_rules(rows[task_id]))
    if not task_id.endswith("else-branch"):  # lizard reads both branches
        assert rows[task_id]["complexity"]["function_names"] == twin["complexity"]["function_names"]


@pytest.mark.parametrize("task_id", STATUSES)
def test_status(rows, task_id):
    assert rows[task_id]["status"] == STATUSES[task_id][1]
