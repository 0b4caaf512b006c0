"""Which files `generate` resumes, and which it leaves alone."""

import fcntl
import shutil

import pytest

from cqbench.core.errors import InputError
from tests.support import STARTER, read_rows, write_rows


def samples(output):
    return sorted((row["task_id"], row["sample"]) for row in read_rows(output))


@pytest.mark.parametrize(
    ("kept", "filler", "asked_again"),
    [(5, b"", 1), (-40, b"", 1), (0, b"\0" * 99, 1), (-1, b"", 0)],
)
def test_a_torn_last_line(kept, filler, asked_again, server, generate, output):
    generate()
    *whole, last = output.read_bytes().splitlines(keepends=True)
    output.write_bytes(b"".join(whole) + last[:kept] + filler)
    generate("-n2")
    assert len(server.requests) == 40 + asked_again
    assert len(set(samples(output))) == len(samples(output)) == 40


def test_a_rerun_asks_only_for_further_samples_and_languages(server, generate, output):
    generate()
    generate("-n3", languages=["c"])
    generate("-n3", "--concurrency=3", languages=["c", "python"])
    generate("-n3")
    assert len(server.requests) == len(set(samples(output))) == 120


@pytest.mark.parametrize(
    ("flag", "said"),
    [
        ("--model=other", "`model` is 'org/m' there, and 'other' now"),
        ("--temperature=1", "`temperature` is None there, and 1.0 now"),
        ("--max-tokens=5", "`max_tokens` is 4096 there"),
        ("--system=Hi", "`system`"),
        ('--extra-body={"min_p": 0.1}', "`min_p`"),
        ("-n1", "a larger -n"),
    ],
)
def test_other_settings_are_refused(flag, said, server, generate, output):
    generate("-n2")
    output.write_bytes(before := output.read_bytes()[:-9])
    with pytest.raises(InputError, match=said):
        generate("-n2", flag, "--overwrite")
    assert (output.read_bytes(), len(server.requests)) == (before, 40)


@pytest.mark.parametrize("field", ["prompt", "task_id"])
def test_other_tasks_are_refused(field, generate, tmp_path):
    generate()
    tasks = [task | {field: task[field] + "2"} for task in read_rows(STARTER / "tasks.jsonl")]
    write_rows(tmp_path / "other/tasks.jsonl", tasks)
    shutil.copy(STARTER / "references.jsonl", tmp_path / "other")
    with pytest.raises(InputError, match="other prompts"):
        generate("--benchmark", tmp_path / "other")


@pytest.mark.parametrize(
    "content",
    [b"notes", b"\0\0", b"\xff\n", b'{"task_id": "a", "sample": 0, "raw_text": "b"}', b"[1]\n"],
)
def test_a_file_that_is_not_ours(content, generate, output):
    output.write_bytes(content)
    with pytest.raises(InputError, match="not a file that `generate` wrote"):
        generate("--overwrite")
    assert output.read_bytes() == content


def test_a_damaged_line_loses_none_after_it(generate, output):
    generate()
    output.write_bytes(damaged := output.read_bytes().replace(b"}\n", b"\n", 1))
    with pytest.raises(InputError, match="line 1 is damaged"):
        generate()
    assert output.read_bytes() == damaged


def test_two_runs_on_one_file(server, generate, output):
    refused = []

    def respond(_):
        with output.open() as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                refused.append(True)

    server.respond = respond
    generate()
    assert len(refused) == 20
    with output.open() as file, pytest.raises(InputError, match="Another run"):
        fcntl.flock(file, fcntl.LOCK_EX)
        generate("-n2")


@pytest.mark.parametrize("name", ["a.jsonl.gz", "a.csv", "a.parquet"])
def test_a_format_that_cannot_be_appended_to(name, generate, tmp_path):
    with pytest.raises(InputError, match="Give --output"):
        generate("--output", tmp_path / name)
    assert not list(tmp_path.iterdir())
