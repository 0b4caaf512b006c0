"""The real `inspect` command, with no network but loopback, against `cqbench sweep`."""

import json
import os
import signal
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import pytest
from inspect_ai.log import read_eval_log

import cqbench
from tests.needs import require_namespace
from tests.support import CAREFUL, CARELESS, STARTER, read_rows, write_rows
from tests.watched import Watched

pytestmark = pytest.mark.slow

INSPECT = Path(sys.executable).with_name("inspect")
LOOPBACK_ONLY = ["unshare", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
GOOD, BAD = (
    {row["task_id"]: row["code"] for row in read_rows(file)} for file in (CAREFUL, CARELESS)
)
PYTHON, C, JAVA = (
    [task_id for task_id in GOOD if task_id.startswith(f"{language}:")]
    for language in ("python", "c", "java")
)
SOMEONE_ELSES_TASK = """
import json, sys
import inspect_ai, psutil
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import includes

def echo(messages, *_):
    output = ModelOutput.from_content("mockllm/model", messages[0].text)
    return output.model_copy(update={"usage": ModelUsage()})

samples = [Sample(code, id=task_id) for task_id, code in json.loads(sys.argv[1]).items()]
task = inspect_ai.Task(samples, scorer=includes())
[log] = inspect_ai.eval(task, get_model("mockllm/model", custom_outputs=echo))
assert not {"duckdb", "pyarrow", "ray"} & sys.modules.keys()
assert "cqbench.integrations.inspect.extension" in sys.modules

scorer = inspect_ai.util.registry_create("scorer", "cqbench/cqbench")
assert inspect_ai.score(log, scorer).samples[0].scores["cqbench"].answer
assert psutil.Process().children() == []
"""


def offline(folder, *command, status=0):
    require_namespace(*LOOPBACK_ONLY, "true")
    done = subprocess.run(
        [*LOOPBACK_ONLY, *map(str, command)],
        cwd=folder,
        env=os.environ | own_folders(folder),
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


def own_folders(folder):
    names = ("XDG_DATA_HOME", "XDG_CACHE_HOME", "INSPECT_LOG_DIR")
    return {name: str(folder / name) for name in names} | {"INSPECT_DISPLAY": "plain"}


def log_in(folder):
    [log] = folder.glob("INSPECT_LOG_DIR/*.eval")
    return log


def choice(content, finish_reason="stop", **more):
    message = {"role": "assistant", "content": content, **more}
    return {"index": 0, "message": message, "finish_reason": finish_reason}


def rescored(log, folder, *flags):
    output = folder / "rescored.eval"
    command = [INSPECT, "score", log, "--scorer=cqbench/cqbench", "--model=mockllm/model"]
    offline(folder, *command, "--action=overwrite", f"--output-file={output}", *flags)
    return output


def assert_equals_sweep(file, store, **options):
    """Returns the log's metrics."""
    log = read_eval_log(file)
    with cqbench.sweep({"mine": file}, store=store, **options) as swept:
        gates, findings, rates = (
            swept.sql(f"FROM {view} WHERE model = 'mine'").to_pylist()
            for view in ("gates", "findings", "rates")
        )
    for sample in log.samples:
        score, key = sample.scores["cqbench"], (sample.id, sample.epoch - 1)
        [row], found = (
            [each for each in rows if (each["task_id"], each["sample"]) == key]
            for rows in (gates, findings)
        )
        assert {field.name for field in fields(cqbench.Verdict)} <= score.metadata.keys()
        names = score.metadata.keys() & row.keys()
        assert {name: score.metadata[name] for name in names} == {name: row[name] for name in names}
        assert score.value == row["clean_strict"]
        assert row["status"] in score.explanation
        assert (row["failure"] or "") in score.explanation
        assert len(score.metadata["findings"]) == len(found)
        for each in found:
            assert f"Line {each['line']}, {each['kind']} `{each['rule']}`" in score.explanation
    metrics = {name: m.value for score in log.results.scores for name, m in score.metrics.items()}
    expected = {
        f"{row['language']}/{name}".removeprefix("all/"): value
        for row in rates
        for name, value in row.items()
    }
    own = {name: value for name, value in metrics.items() if name not in ("accuracy", "stderr")}
    assert own == pytest.approx({name: expected[name] for name in own})
    assert {name for name in expected if name.endswith("clean_strict_at_1")} <= own.keys()
    return metrics


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Two epochs of seven tasks, out of eight in Python and C, and one in Java that is left out."""
    folder = tmp_path_factory.mktemp("run")
    ids = [JAVA[0], *C[:2], *PYTHON[:5], C[2]]
    for name in ("tasks.jsonl", "references.jsonl"):
        rows = {row["task_id"]: row for row in read_rows(STARTER / name)}
        write_rows(folder / "mine" / name, [rows[task_id] for task_id in ids])
    prompts = {row["task_id"]: row["prompt"] for row in read_rows(STARTER / "tasks.jsonl")}
    replies = {
        task_id: [choice(f"Here:\n```\n{codes[task_id]}```") for codes in (GOOD, BAD)]
        for task_id in ids
    }
    errors, empty, cut_off, reasons, fails = PYTHON[:5]
    replies[errors][1] = None
    replies[empty][1] = choice("")
    replies[cut_off][1] = choice(f"```python\n{GOOD[cut_off][:60]}", "length")
    replies[reasons][1] = choice(GOOD[reasons], reasoning_content=f"```\n{BAD[reasons]}```")
    replies[fails][1] = choice(f"```python\n# coding: nonesuch\n{GOOD[fails]}```")
    (folder / "replies.json").write_text(json.dumps({prompts[k]: v for k, v in replies.items()}))
    server = [sys.executable, Path(__file__).with_name("served.py"), "replies.json"]
    command = [INSPECT, "eval", "cqbench/cqbench", "--model=openai-api/local/tiny", "--epochs=2"]
    options = ["-Tbenchmark=mine", "-Tlanguages=python,c", "--limit=7", "--no-fail-on-error"]
    offline(folder, *server, *command, *options)
    return folder


def test_eval_gives_the_verdicts_and_rates_of_a_sweep(run, tmp_path):
    options = {"benchmark": run / "mine", "languages": ["python", "c"]}
    metrics = assert_equals_sweep(log_in(run), tmp_path / "store", **options)
    assert (metrics["failed"], metrics["cut_off"], metrics["not_submitted"]) == (1, 1, 3)
    # Clean are six of the seven careful answers, and the one with a faulty draft as reasoning.
    assert (metrics["accuracy"], metrics["clean_strict_at_1"]) == pytest.approx((7 / 14, 7 / 16))


def test_rescoring_in_another_folder_keeps_the_options_that_are_not_given(run, tmp_path):
    log = rescored(log_in(run), tmp_path, "-Sprotocol=published")
    options = {"benchmark": run / "mine", "languages": ["python", "c"]}
    assert_equals_sweep(log, tmp_path / "store", method=cqbench.Method("published"), **options)


def test_someone_elses_log(tmp_path):
    """The script also checks that the entry point is light, and that analyzers end with a run."""
    answers = {PYTHON[0]: GOOD[PYTHON[0]], PYTHON[1]: BAD[PYTHON[1]]}
    offline(tmp_path, sys.executable, "-c", SOMEONE_ELSES_TASK, json.dumps(answers))
    log = rescored(log_in(tmp_path), tmp_path)
    assert assert_equals_sweep(log, tmp_path / "store", benchmark="starter")["accuracy"] == 0.5


def test_a_bad_option_is_one_message_before_any_request(tmp_path):
    command = [INSPECT, "eval", "cqbench/cqbench", "--model=mockllm/model", "-Trules=no[b].yaml"]
    printed = offline(tmp_path, *command, status=1)
    assert "no[b].yaml: no such file" in printed
    assert "Traceback" not in printed
    assert not list(tmp_path.rglob("*.eval"))


def test_ctrl_c_ends_the_analyzers(tmp_path):
    require_namespace(*LOOPBACK_ONLY, "true")
    (temporary := tmp_path / "tmp").mkdir()
    slow = "def read_config(a):\n    b = 0\n" + "    b += a\n" * 12_800
    (tmp_path / "slow.py").write_text(
        "from inspect_ai.solver import solver\n"
        "@solver\n"
        "def slow():\n"
        "    async def solve(state, generate):\n"
        f"        state.output.completion = {slow!r}\n"
        "        return state\n"
        "    return solve\n"
    )
    arguments = ["eval", "cqbench/cqbench", "--model=mockllm/model", "--limit=1"]
    arguments += [f"--solver={tmp_path / 'slow.py'}"]
    env = own_folders(tmp_path) | {"CQBENCH_CPU_SECONDS": "1000"}
    run = Watched(temporary, arguments, prefix=LOOPBACK_ONLY, program=[INSPECT], env=env)
    try:
        run.process("warm_pylint")
        run.driver.send_signal(signal.SIGINT)
        run.finish()
    finally:
        run.kill()
    assert read_eval_log(log_in(tmp_path)).status == "cancelled"
