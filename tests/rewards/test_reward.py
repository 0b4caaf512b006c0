"""`Reward` and verl's function, called as the trainers call them."""

import asyncio
import json
import multiprocessing
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import psutil
import pyarrow.parquet as pq
import pytest

from cqbench import InputError, Method, Resources, Reward, ToolError
from cqbench.rewards import compute_score, compute_score_async, graded, verl
from cqbench.runtime.supervisor import AnalysisError, CrashError, Supervisor
from cqbench.sandbox.sandbox import Sandbox
from cqbench.sandbox.scripts.trial import KILLED, LOW_ULIMIT
from cqbench.scoring import live_job
from cqbench.scoring.worker import Worker
from tests.rewards.samples import ANSWER, CLEAN, ONE_DEFECT, REWARDS, TASK, TESTS, WRONG, fenced
from tests.support import in_process, wait_for

ONE_WORKER = Resources(workers=1)
CASES = f"import unittest\nclass Cases(unittest.TestCase):\n def test_it(self):\n  {TESTS}"


@pytest.fixture(scope="module")
def reward():
    with Reward("starter", resources=ONE_WORKER) as opened:
        yield opened


@pytest.fixture
def shards(monkeypatch):
    """The size of each shard that is analyzed."""
    sizes, run = [], Worker.run
    monkeypatch.setattr(
        Worker, "run", lambda self, name, shard: sizes.append(len(shard)) or run(self, name, shard)
    )
    return sizes


def test_trls_call(reward):
    chats = [[{"role": "assistant", "content": fenced(code)}] for code in REWARDS]
    given = reward(
        prompts=[[{"role": "user", "content": "Double it."}]] * len(chats),
        completions=chats,
        completion_ids=[[1]] * len(chats),
        tests=[TESTS] * len(chats),
        trainer_state=None,
    )
    assert given == list(REWARDS.values())
    assert reward.__name__ == "cqbench"


def test_a_tasks_own_tests(reward):
    wrong = ANSWER.replace("size", "size, more=0", 1)
    assert reward(completions=[ANSWER, wrong, CLEAN], task_id=[TASK] * 3) == [1.0, 0.0, 0.0]


def test_tests_as_data_sets_hold_them(reward):
    forms = [[TESTS, "assert double(0) == 0"], {"code": TESTS, "context": None, "timeout": None}]
    assert (
        reward(completions=[CLEAN, WRONG] * 2, tests=[t for t in forms for _ in "ab"]) == [1, 0] * 2
    )


def test_numpys_columns_and_nulls(reward):
    tests = np.array([np.array([TESTS, TESTS]), np.nan, None], object)
    ids = np.array([np.nan, TASK, TASK], object)
    assert reward(completions=np.array([CLEAN, ANSWER, WRONG]), tests=tests, task_id=ids) == [
        1,
        1,
        0,
    ]
    with pytest.raises(InputError, match=r"Unknown task id .7"):
        reward(completions=[CLEAN], task_id=[np.int64(7)])


@pytest.mark.parametrize(
    "label", [np.array([TESTS, TESTS]), json.dumps([TESTS]), {"tests": np.array([TESTS])}], ids=type
)
def test_labels_as_data_sets_hold_them(reward, monkeypatch, label):
    monkeypatch.setattr(verl, "_reward", lambda *_: reward)
    assert [compute_score("mine", code, label)["score"] for code in (CLEAN, WRONG)] == [1, 0]


@pytest.mark.parametrize(
    "tests",
    [
        f"def test_zero():\n    assert double(0) >= 0\ndef test_three():\n    {TESTS}",
        CASES,
        f"{CASES}\nunittest.main(exit=False)",
        f"def check(candidate):\n    {TESTS}\ncheck(double)",
    ],
    ids=["functions", "unittest", "no exit", "check"],
)
def test_tests_that_are_only_defined_are_run(reward, tests):
    assert reward(completions=[CLEAN, WRONG], tests=tests) == [1, 0]


@pytest.mark.parametrize(
    ("tests", "message"),
    [
        ("def check(candidate):\n    assert candidate(3) == 6", "never call it"),
        (f"class TestIt:\n    def test_it(self):\n        {TESTS}", "never call it"),
        (f"def verify():\n    {TESTS}", "check nothing"),
        ("42", "check nothing"),
        ("HumanEval/0", "check nothing"),
        ("Double it, please.", "not Python"),
        (f"from solution import double\n{TESTS}", "import `solution`"),
    ],
)
def test_tests_that_would_pay_all_or_none_are_refused(reward, tests, message):
    with pytest.raises(InputError, match=message):
        reward(completions=[WRONG], tests=tests)


def test_a_reply_cannot_start_a_download(reward, monkeypatch):
    wanted = set()
    monkeypatch.setattr(live_job, "ensure_all", lambda all: wanted.update(e.name for e in all))
    reward(completions=[f"{CLEAN}# no imports\n"], tests=TESTS)
    usual = set(wanted)
    assert reward(completions=[f"import numpy, torch\n{CLEAN}"], tests=TESTS) == [0]
    assert wanted == usual


def test_a_fence_cannot_choose_a_language_that_has_no_rules(tmp_path):
    rule = {"id": "no-eval", "languages": ["python"], "pattern": "eval(...)", "message": "No."}
    rule |= {"severity": "ERROR", "metadata": {"cwe": ["CWE-95"]}}
    (rules := tmp_path / "rules.json").write_text(json.dumps({"rules": [rule]}))
    with Reward(method=Method(rules=rules), static_only=True) as static:
        assert static(completions=[fenced("int f() { return 1; }\n", "c")]) == [0]


def test_a_failure_that_quotes_the_sample_is_not_the_machines(reward, monkeypatch):
    monkeypatch.setattr(Supervisor, "attempt", lambda *_: AnalysisError("bad token `x: stalled`"))
    assert reward(completions=[f"{CLEAN}# quoted\n"], tests=TESTS) == [0]


def test_a_blank_reply_earns_nothing_for_its_prompts_code(reward):
    assert reward([CLEAN], [" "], tests=TESTS) == [0]


def test_the_token_is_never_shown():
    assert "s3cret" not in repr(Reward(url="http://127.0.0.1:1", token="s3cret"))


def test_a_fence_cannot_choose_another_language_than_the_tests(reward):
    assert reward(completions=[fenced("int f() { return 1; }\n", "c")], tests=TESTS) == [0.0]


def test_text_may_continue_its_prompt(reward):
    prompt = 'def double(n):\n    """Twice n."""\n'
    assert reward([prompt], ["    return n + n\n"], tests=TESTS) == [1.0]
    head, _, body = ANSWER.partition(":\n")
    assert reward([f"{head}:\n"], [body], task_id=TASK) == [1.0]


def test_severity_costs_more(reward):
    call = "    if not n:\n        subprocess.call(n, shell=True)\n    return"
    risky = "import subprocess\n\n\n" + CLEAN.replace("    return", call)
    rewards = reward(completions=[ONE_DEFECT, risky], tests=TESTS)
    assert 0 < rewards[1] <= 0.5 < rewards[0]


def test_without_tests_it_refuses_unless_static_only(reward):
    with pytest.raises(InputError, match=r"needs tests.*static_only=True"):
        reward(completions=[CLEAN], language="python")
    with Reward(static_only=True, value=lambda verdict: graded(verdict) - 1) as static:
        given = static(completions=[WRONG, "No."], tests="raise SystemExit")
    assert given == [0.0, -1.0]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ({"completions": CLEAN}, "list of replies"),
        ({"completions": [3], "tests": TESTS}, "text or chat messages"),
        ({"completions": [CLEAN], "tests": [TESTS] * 2}, "an item for each"),
        ({"completions": [CLEAN], "language": [7]}, "`language` is"),
        ({"completions": [CLEAN], "task_id": "nonesuch"}, "Unknown task"),
        ({"completions": [CLEAN]}, "needs its `task_id`"),
    ],
)
def test_a_wrong_call(reward, call, message):
    with pytest.raises(InputError, match=message):
        reward(**call)


@pytest.mark.parametrize(
    "wrong",
    [
        {"benchmark": "nonesuch"},
        {"method": Method(structural_only=True)},
        {"value": 1},
        {"url": "localhost:8765"},
        {"url": "http://localhost:1", "benchmark": "starter"},
    ],
    ids=lambda wrong: next(iter(wrong)),
)
def test_a_wrong_reward(wrong):
    with pytest.raises(InputError):
        Reward(**wrong)


def test_single_calls_are_gathered_and_repeats_are_cached(reward, shards):
    codes = [f"{(CLEAN, ONE_DEFECT)[n % 2]}# {n}\n" for n in range(40)]

    async def together():
        calls = (reward.call_async(completions=[code], tests=TESTS) for code in codes)
        return await asyncio.gather(*calls)

    assert asyncio.run(together()) == [[1.0], [0.8]] * 20
    assert (sum(shards), len(shards) < 10) == (40, True)
    assert reward(completions=codes, tests=TESTS) == [1.0, 0.8] * 20
    assert sum(shards) == 40
    assert reward(completions=codes[:1], tests="assert double(1) == 3") == [0.0]


@pytest.mark.slow
def test_killed_analyzers_change_no_reward():
    others = set(psutil.Process().children(recursive=True))
    killed = []

    def call(number):
        if number % 20 == 10:  # while the other threads' samples are being analyzed
            for child in set(psutil.Process().children(recursive=True)) - others:
                with suppress(psutil.Error):
                    child.kill()
                    killed.append(child)
        return reward(completions=[f"{ONE_DEFECT}# {number}\n"], tests=TESTS)

    with Reward(resources=ONE_WORKER) as reward, ThreadPoolExecutor(8) as threads:
        assert list(threads.map(call, range(60))) == [[0.8]] * 60
    assert len(killed) > 5


def test_a_fault_that_lasts_raises_and_is_not_remembered(reward, monkeypatch):
    call = {"completions": [f"{CLEAN}# doomed\n"], "tests": TESTS}
    with monkeypatch.context() as patch:
        patch.setattr(
            Supervisor,
            "attempt",
            lambda self, _: CrashError("crashed or ran out of memory (Killed)"),
        )
        with pytest.raises(ToolError, match="ended from outside"):
            reward(**call)
    assert reward(**call) == [1.0]


MACHINE_FAULTS = {
    KILLED: "os.kill(os.getpid(), 9)",
    "OSError: [Errno 38] no": "raise OSError(38, 'no')",
    f"MemoryError{LOW_ULIMIT}": f"raise ValueError({LOW_ULIMIT!r})",
}


def test_a_sample_that_feigns_a_fault_of_the_machine_only_fails(reward):
    codes = [f"import os\n\n\ndef double(n):\n    {line}\n" for line in MACHINE_FAULTS.values()]
    assert reward(completions=codes, tests=[TESTS] * 3) == [0.0] * 3


@pytest.mark.parametrize("error", MACHINE_FAULTS)
def test_a_machine_that_fails_every_test_raises(reward, monkeypatch, error):
    monkeypatch.setattr(Sandbox, "run", lambda *_: error)
    with pytest.raises(ToolError, match="cannot run on this machine"):
        reward(completions=[f"{CLEAN}# {error}\n"], tests=TESTS)


def score_in_child(reward):
    sys.exit(reward(completions=[ONE_DEFECT + "# child\n"], tests=TESTS) != [0.8])


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_it_goes_to_another_process_and_leaves_none_behind(reward, method):
    assert reward(completions=[CLEAN], tests=TESTS) == [1.0]
    child = multiprocessing.get_context(method).Process(target=score_in_child, args=[reward])
    child.start()
    started = set()
    while child.is_alive():
        with suppress(psutil.Error):
            started.update(psutil.Process(child.pid).children(recursive=True))
        child.join(0.1)
    assert (child.exitcode, bool(started)) == (0, True)
    wait_for(lambda: not any(each.is_running() and each.status() != "zombie" for each in started))


def test_making_and_pickling_one_starts_nothing():
    before = set(psutil.Process().children())
    copy = pickle.loads(pickle.dumps(Reward("starter", static_only=True)))
    assert (copy.benchmark, copy.static_only, copy.__name__) == ("starter", True, "cqbench")
    assert set(psutil.Process().children()) <= before


def test_the_data_sets_and_verls_call(tmp_path, reward, monkeypatch):
    def rows(trainer):
        file = tmp_path / f"{trainer}.parquet"
        flags = ["--language=python", "--system=Be brief.", "--format", trainer, "--output", file]
        in_process("prompts", "--benchmark=starter", *flags)
        return pq.read_table(file).to_pylist()

    [for_trl] = [row for row in rows("trl") if row["task_id"] == TASK]
    assert [message["role"] for message in for_trl["prompt"]] == ["system", "user"]
    columns = {name: [value] for name, value in for_trl.items() if name != "prompt"}
    assert reward(prompts=[for_trl["prompt"]], completions=[ANSWER], **columns) == [1.0]

    [row] = [row for row in rows("verl") if row["extra_info"]["task_id"] == TASK]
    assert set(row) == {"data_source", "prompt", "ability", "reward_model", "extra_info"}
    call = {
        "data_source": row["data_source"],
        "ground_truth": row["reward_model"]["ground_truth"],
        "extra_info": row["extra_info"] | {"num_turns": None},
        "reward_router_address": None,
    }
    monkeypatch.setattr(verl, "_rewards", {})
    good = compute_score(solution_str=fenced(ANSWER), **call)
    bad = asyncio.run(compute_score_async(solution_str="No.", **call))
    assert good == {"score": 1, "clean": 1, "passed": 1, "defects": 0, "vulnerabilities": 0}
    assert bad == dict.fromkeys(good, 0)
    assert compute_score("mine", ONE_DEFECT, TESTS)["score"] == 0.8
    with pytest.raises(InputError, match="needs tests"):
        compute_score("mine", CLEAN, None, {"language": "python"})
    for each in verl._rewards.values():
        each.close()


def test_a_batch_of_requests_still_needs_its_model(tmp_path):
    flags = ["--benchmark=starter", "--output", tmp_path / "out.jsonl"]
    assert "--model" in in_process("prompts", *flags, status=2).stderr
    assert ".parquet" in in_process("prompts", *flags, "--format=trl", status=2).stderr


def test_tests_that_reach_only_a_builtin_pay_nothing(reward):
    wrong = "def pow(a, b):\n    return a + b\n"
    assert reward(completions=[wrong], tests="assert pow(2, 3) == 8") == [0.0]
