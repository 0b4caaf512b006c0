from tests.support import ask, make_benchmark, quick_sweep, write_rows

BRANCH = "if (a > 0) { return 1; }"
# In each, the target has two branches and is neither the first function nor the last.
CODES = {
    "python:helpers": "def first(a):\n    def run(a):\n        return a\n    return run(a)\n"
    "def run(a):\n    if a:\n        return 1\n    return 2 if a is None else 3\n"
    "def last():\n    return 1 + 1\n",
    "java:overloads": "class A {\nint run() { return run(1); }\n"
    f"int run(int a) {{ {BRANCH} {BRANCH} return 0; }}\nint last() {{ return 1; }}\n}}",
    "c:helpers": "int first(int a) { return a; }\n"
    f"int run(int a) {{ {BRANCH} {BRANCH} return 0; }}\n"
    "int last(void) { return 1; }",
    "python:misnamed": "def walk(a):\n    return a + 1\n",
}


def test_a_verdict_has_the_metrics_of_the_target_and_of_no_other_function(tmp_path):
    rows = [{"task_id": task_id, "code": code} for task_id, code in CODES.items()]
    benchmark = make_benchmark(tmp_path / "benchmark", CODES, arity=1)
    predictions = write_rows(tmp_path / "model.jsonl", rows)
    quick_sweep(predictions, tmp_path / "store", benchmark=benchmark, languages=()).close()
    assert dict(ask(tmp_path / "store", "SELECT task_id, target_function.ccn FROM verdicts")) == {
        "python:helpers": 3,
        "java:overloads": 3,
        "c:helpers": 3,
        "python:misnamed": None,
    }


def test_without_a_benchmark_it_is_the_longest_function_and_not_the_first(tmp_path):
    helped = "def helper(a):\n    return a + 1\ndef main(a):\n    b = helper(a)\n    return b * 2\n"
    rows = [{"task_id": "a", "code": helped}, {"task_id": "b", "code": "print(1 + 1)"}]
    predictions = write_rows(tmp_path / "model.jsonl", rows)
    quick_sweep(predictions, tmp_path / "store", benchmark=None).close()
    names = ask(tmp_path / "store", "SELECT task_id, target_function.name FROM verdicts")
    assert dict(names) == {"a": "main", "b": None}
