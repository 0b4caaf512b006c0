"""Bad input gets one message with file, line and remedy, status 2, and costs nothing."""

import json

import pytest

from tests.support import (
    STARTER,
    benchmark_flags,
    in_process,
    make_benchmark,
    read_rows,
    write_rows,
)

GOOD = '{"task_id": "python:a", "code": "x = 1"}\n'


@pytest.fixture
def refuse(tmp_path):
    """Evaluate this text in a home without tools: any analysis would first have to install them."""
    make_benchmark(tmp_path, ["python:a", "python:b"])

    def run(text, *flags, output="out.jsonl"):
        if text is not None:
            (tmp_path / "p.jsonl").write_bytes(text if isinstance(text, bytes) else text.encode())
        before = {file: file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()}
        arguments = [
            *benchmark_flags(tmp_path),
            "--predictions=p.jsonl",
            "--output",
            output,
            *flags,
        ]
        done = in_process(
            "evaluate", *arguments, status=2, cwd=tmp_path, env={"CQBENCH_HOME": tmp_path / "home"}
        )
        assert {file: file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()} == before
        assert done.stdout == ""
        assert done.stderr.count("Error:") == 1
        return done.stderr

    return run


@pytest.mark.parametrize(
    ("second_line", "fault", "remedy"),
    [
        (
            '{"task_id": "python:z", "code": ""}',
            "unknown task id 'python:z'",
            "ids of the tasks file",
        ),
        (GOOD, "repeated task id 'python:a'", "cqbench sweep"),
        ('{"task_id": "python:b", "co', "not valid JSON", "one JSON object"),
        ('"text"', "not a JSON object", "one JSON object"),
        ('{"task_id": "python:b"}', "`code` is missing", "--code-column"),
        ('{"code": ""}', "`task_id` is missing", "--id-column"),
        ('{"task_id": "python:b", "code": {"x": 1}}', "`code` is not a string", "Write a string"),
    ],
)
def test_a_bad_line(refuse, second_line, fault, remedy):
    message = refuse(GOOD + second_line)
    assert "p.jsonl, line 2: " in message
    assert fault in message
    assert remedy in message


def test_many_faults_are_summed_up(refuse):
    unknown = "".join(json.dumps({"task_id": f"x{n}", "code": ""}) + "\n" for n in range(500))
    message = refuse(unknown + "{\n" + GOOD + GOOD)
    assert "502 faults" in message
    assert "497 more" in message
    assert "line 501: not valid JSON" in message
    assert "line 503: repeated" in message
    assert len(message.splitlines()) < 15


def test_a_missing_file(refuse):
    assert "p.jsonl: no such file" in refuse(None)


def test_another_encoding(refuse):
    assert "line 1: this is not UTF-8" in refuse(GOOD.encode("utf-16"))


def test_an_existing_output(refuse, tmp_path):
    (tmp_path / "out.jsonl").write_text("precious")
    assert "--overwrite" in refuse(GOOD)


def test_an_output_that_is_an_input_or_cannot_be_written(refuse):
    assert "also an input" in refuse(GOOD, "--overwrite", output="./p.jsonl")
    assert "not in a writable folder" in refuse(GOOD, output="p.jsonl/out.jsonl")


def test_tasks_and_references_must_agree(refuse, tmp_path):
    write_rows(tmp_path / "references.jsonl", read_rows(tmp_path / "references.jsonl")[:1])
    assert "no reference for 'python:b'" in refuse(GOOD)


def test_a_task_with_a_missing_field(refuse, tmp_path):
    write_rows(tmp_path / "tasks.jsonl", [{"task_id": "python:a", "language": "rust"}])
    message = refuse(GOOD)
    assert "tasks.jsonl, line 1: `language` is wrong" in message
    assert "`stratum` is missing" in message


def test_official_tasks_are_never_scored_with_other_rules_unasked(refuse, tmp_path):
    make_benchmark(tmp_path, ["python:a"], version="cqbench-v1")
    assert "cqbench fetch" in refuse(GOOD)


def test_a_mapping_with_an_unknown_type(refuse, tmp_path):
    for name in ("pylint", "pmd", "clang-tidy"):
        (tmp_path / f"{name}.csv").write_text("rule,odc_type\nsome-rule,Checkin\n")
    assert "pylint.csv, line 2: 'Checkin' is not an ODC type" in refuse(GOOD, "--mappings=.")


@pytest.mark.parametrize(
    "formula", ['pattern: "def ((("', "pattern-regex: '(('", "note: no pattern"]
)
def test_a_rule_that_semgrep_cannot_read_stops_the_run(tmp_path, formula):
    make_benchmark(tmp_path, ["python:a"])
    (tmp_path / "p.jsonl").write_text(GOOD)
    rule = f"{{id: my-rule, message: m, severity: INFO, languages: [python], {formula}}}"
    (tmp_path / "r.yaml").write_text(f"rules: [{rule}]")
    flags = ["--predictions=p.jsonl", "--output=out.jsonl", "--rules=r.yaml"]
    done = in_process("evaluate", *benchmark_flags(tmp_path), *flags, status=2, cwd=tmp_path)
    assert "my-rule" in done.stderr
    assert not (tmp_path / "out.jsonl").exists()


def test_validate_submission_counts_what_is_missing():
    flags = [
        "--tasks",
        STARTER / "tasks.jsonl",
        "--predictions",
        STARTER / "baselines/careless.jsonl",
    ]
    printed = in_process("validate-submission", *flags).stdout
    assert "58 of 60" in printed
    assert "empty code: 2" in printed


def test_subset_results_and_compare_need_every_task(tmp_path):
    results = STARTER / "results/careful.jsonl"
    tasks = write_rows(tmp_path / "tasks.jsonl", read_rows(STARTER / "tasks.jsonl")[:10][::-1])
    subset = tmp_path / "subset.jsonl"
    in_process("subset-results", "--tasks", tasks, "--results", results, "--output", subset)
    assert read_rows(subset) == read_rows(results)[:10][::-1]

    flags = ["--tasks", STARTER / "tasks.jsonl", "--results", subset, "--output", tmp_path / "x"]
    assert "50 faults" in in_process("subset-results", *flags, status=2).stderr
    flags = ["--submission", subset, "--baseline", results, "--output", tmp_path / "x"]
    assert "subset-results" in in_process("compare", *flags, status=2).stderr
    assert not (tmp_path / "x").exists()
