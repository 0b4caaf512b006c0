"""`subset` and `prompts`."""

import gzip
import json
import re
from collections import Counter

import pyarrow as pa
import pytest
from pydantic import TypeAdapter

from cqbench import sweep
from cqbench.benchmarks.prompts import benchmark_prompts
from cqbench.benchmarks.subset import sample_ids, subset
from cqbench.core.errors import InputError
from cqbench.generation.batch_files import BATCH_LIMITS, write_requests
from cqbench.generation.sampling import Sampling
from cqbench.scoring.benchmark import Benchmark
from cqbench.scoring.method import Method
from tests.support import STARTER, cqbench, make_benchmark, read_rows, write_rows


def test_samples_are_proportional_and_seeded():
    cells = {("c", "x"): 50, ("c", "y"): 10, ("java", "x"): 30, ("java", "y"): 10}
    rows = [
        {"task_id": f"{language}:{stratum}:{n}", "language": language, "stratum": stratum}
        for (language, stratum), count in cells.items()
        for n in range(count)
    ]
    chosen = sample_ids(pa.Table.from_pylist(rows), 21, seed=1)
    counts = Counter(each.rpartition(":")[0] for each in chosen)
    assert counts == {"c:x": 11, "c:y": 2, "java:x": 6, "java:y": 2}
    assert sample_ids(pa.Table.from_pylist(rows[::-1]), 21, seed=1) == chosen[::-1]
    assert sample_ids(pa.Table.from_pylist(rows), 21, seed=2) != chosen


@pytest.mark.parametrize("is_official", [False, True])
def test_a_subset_is_a_whole_benchmark(is_official, request, tmp_path):
    parent = Benchmark.find(request.getfixturevalue("official") if is_official else STARTER)
    cqbench("subset", "--benchmark", parent.folder, "--size", 9, "--output", tmp_path / "few")
    few = Benchmark.find((tmp_path / "few").rename(tmp_path / "moved"))
    assert Counter(few.tasks["language"].to_pylist()) == {"python": 3, "java": 3, "c": 3}
    assert all(file.path.startswith(few.folder.path) for file in few.rulebook_files())
    assert few.rulebook() == parent.rulebook()
    assert few.files_in("baselines").keys() == parent.files_in("baselines").keys()
    for model, file in parent.files_in("results").items():
        wanted = [row for row in read_rows(file.path) if row["task_id"] in few.targets]
        assert read_rows(few.files_in("results")[model].path) == wanted


def test_nothing_is_overwritten_unasked(tmp_path):
    starter, few = Benchmark.find(STARTER), tmp_path / "few"
    subset(starter, few, 3, 0)
    with pytest.raises(InputError, match="--overwrite"):
        subset(starter, few, 6, 0)
    with pytest.raises(InputError, match="holds the input"):
        subset(Benchmark.find(few), few, 2, 0, overwrite=True)
    with pytest.raises(InputError, match="only 60 tasks"):
        subset(starter, few, 61, 0, overwrite=True)
    assert len(read_rows(few / "tasks.jsonl")) == 3
    subset(starter, few, 6, 0, overwrite=True)
    (few / "notes.txt").touch()
    with pytest.raises(InputError, match=r"notes\.txt"):
        subset(starter, few, 9, 0, overwrite=True)
    assert len(read_rows(few / "tasks.jsonl")) == 6
    assert list(tmp_path.iterdir()) == [few]


def strictly(shape, value):
    """Validate with a vendor's request type, which would drop an unknown field in silence."""
    adapter = TypeAdapter(shape)
    assert json.loads(json.dumps(adapter.validate_python(value), default=list)) == value


def openai_result(request, answer):
    from openai.types.chat import ChatCompletion
    from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming

    strictly(CompletionCreateParamsNonStreaming, request["body"])
    assert (request["method"], request["url"]) == ("POST", "/v1/chat/completions")
    message = {"role": "assistant", "content": answer(request["body"]["messages"][-1]["content"])}
    choice = {"index": 0, "finish_reason": "stop", "message": message}
    body = ChatCompletion(id="1", created=0, model="m", object="chat.completion", choices=[choice])
    response = {"status_code": 200, "body": body.model_dump(mode="json")}
    return {"custom_id": request["custom_id"], "response": response, "error": None}


def anthropic_result(request, answer):
    from anthropic.types.messages import MessageBatchIndividualResponse
    from anthropic.types.messages.batch_create_params import Request

    strictly(Request, request)
    message = {
        "id": "1",
        "type": "message",
        "role": "assistant",
        "model": "m",
        "stop_reason": "end_turn",
        "content": [{"type": "text", "text": answer(request["params"]["messages"][0]["content"])}],
        "usage": {"input_tokens": 1, "output_tokens": 1},
    }
    result = {"type": "succeeded", "message": message}
    reply = MessageBatchIndividualResponse(custom_id=request["custom_id"], result=result)
    return reply.model_dump(mode="json")


@pytest.mark.parametrize("runner", ["openai", "vllm", "anthropic"])
@pytest.mark.slow
def test_sweep_reads_the_results_of_the_requests(runner, tmp_path):
    file = tmp_path / "requests.jsonl"
    flags = ["--format", runner, "--model", "m", "-n", 2, "--system", "Be brief."]
    flags += ["--temperature", 1] * (runner != "anthropic")
    cqbench("prompts", "--benchmark", "starter", "--output", file, *flags)
    code = {row["task_id"]: row["code"] for row in read_rows(STARTER / "baselines/reference.jsonl")}
    answers = {
        task["prompt"]: f"Here:\n```\n{code[task['task_id']]}\n```"
        for task in read_rows(STARTER / "tasks.jsonl")
    }
    requests = read_rows(file)
    assert all(re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", each["custom_id"]) for each in requests)
    assert all("Be brief." in json.dumps(each) for each in requests)
    result = anthropic_result if runner == "anthropic" else openai_result
    results = write_rows(
        tmp_path / "m.jsonl", [result(each, answers.get) for each in requests[::-1]]
    )
    method = Method(structural_only=True)
    with sweep(results, benchmark="starter", store=tmp_path / "store", method=method) as store:
        rows = store.sql("SELECT sample, status FROM gates WHERE model = 'm'").to_pylist()
    assert Counter(tuple(row.values()) for row in rows) == {
        (0, "nontrivial"): 60,
        (1, "nontrivial"): 60,
    }


@pytest.mark.parametrize("limits", [(25, 10**9), (10**9, 15_000)])
def test_a_batch_over_the_vendors_limit_is_split(limits, tmp_path, monkeypatch):
    monkeypatch.setitem(BATCH_LIMITS, "openai", limits)
    prompts = benchmark_prompts(Benchmark.find(STARTER), ["c"])
    write_requests(prompts, Sampling("m", 3, 100), str(tmp_path / "r.jsonl"), runner="openai")
    files = list(tmp_path.glob("r-*-of-*.jsonl"))
    assert all(len(read_rows(f)) <= limits[0] and f.stat().st_size <= limits[1] for f in files)
    assert len({row["custom_id"] for file in files for row in read_rows(file)}) == 3 * 20


def write_prompts(output, *flags, status=0):
    flags = ["--benchmark=starter", "--model=m", "--output", output, *flags]
    return cqbench("prompts", *flags, status=status).stderr


def test_a_batch_is_split_to_fit_a_limit_of_queued_tokens(tmp_path):
    flags = ["-n", 2, "--system", "简短回答。" * 20]
    write_prompts(tmp_path / "whole.jsonl", *flags)
    said = write_prompts(tmp_path / "parts/r.jsonl.gz", *flags, "--max-batch-tokens=5000")
    assert "only when the one before it has finished" in said
    files = sorted((tmp_path / "parts").iterdir())
    assert 10 <= len(files) < 20
    assert files[0].name == f"r-01-of-{len(files)}.jsonl.gz"
    parts = [gzip.decompress(file.read_bytes()) for file in files]
    assert b"".join(parts) == (tmp_path / "whole.jsonl").read_bytes()
    for part in parts:
        requests = map(json.loads, part.splitlines())
        text = "".join(each["content"] for r in requests for each in r["body"]["messages"])
        assert sum(1 / 3 if letter.isascii() else 3 for letter in text) <= 5000


def test_a_request_that_alone_is_over_the_limit(tmp_path):
    said = write_prompts(tmp_path / "r.jsonl", "--max-batch-tokens=50", status=2)
    assert "Raise --max-batch-tokens" in said
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("before", "after"), [(5000, 3000), (5000, 10**6), (10**6, 5000)])
def test_parts_never_stand_beside_those_of_another_split(before, after, tmp_path):
    output = tmp_path / "r.jsonl"
    write_prompts(output, f"--max-batch-tokens={before}")
    write_prompts(output, f"--max-batch-tokens={before}", "--overwrite")
    files = {file: file.read_bytes() for file in tmp_path.iterdir()}
    said = write_prompts(output, f"--max-batch-tokens={after}", "--overwrite", status=2)
    assert min(files).name in said
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == files


def test_a_version_in_the_name_is_no_suffix(tmp_path):
    write_prompts(tmp_path / "gpt-4.1", "--max-batch-tokens=5000")
    assert min(tmp_path.iterdir()).name.startswith("gpt-4.1-1-of-")


def test_a_task_without_a_prompt(tmp_path):
    flags = ["--benchmark", make_benchmark(tmp_path, ["c:one"]), "--model", "m"]
    message = cqbench("prompts", *flags, "--output", tmp_path / "r.jsonl", status=2).stderr
    assert "tasks.jsonl, line 1" in message
    assert not (tmp_path / "r.jsonl").exists()


def test_a_temperature_that_the_vendor_does_not_take():
    with pytest.raises(InputError, match="--temperature"):
        Sampling("m", 1, 100, temperature=0).checked("anthropic", None)
