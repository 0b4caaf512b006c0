"""`cqbench serve` as a process of its own, with its client."""

import http.client
import json
import os
import re
import signal
import subprocess
import time
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import psutil
import pytest

from cqbench import InputError, Reward, ToolError
from cqbench.rewards import client, compute_score
from cqbench.rewards.messages import MAX_BODY_BYTES, MAX_SAMPLES
from tests.rewards.samples import ANSWER, CLEAN, REWARDS, TASK, TESTS, WRONG, fenced
from tests.support import STARTER, command_line, cqbench, read_rows, wait_for, write_rows

pytestmark = pytest.mark.slow

TOKEN = "s3cret"
BEARER = {"Authorization": f"Bearer {TOKEN}"}
SLEEPY = "import time\n\n\ndef double(n):\n    time.sleep(2)\n    return n + n\n"


@contextmanager
def serving(*flags, **variables):
    process = subprocess.Popen(
        command_line("serve", "--port=0", *flags),
        stderr=subprocess.PIPE,
        text=True,
        env=os.environ | variables,
    )
    try:
        said = ""
        while not (port := re.search(r"Listening on .*:(\d+)", said)):
            line = process.stderr.readline()
            assert line, said
            said += line
        process.port = int(port[1])
        process.url = f"http://127.0.0.1:{process.port}"
        yield process
    finally:
        process.terminate()
        assert "Traceback" not in process.communicate()[1]


@pytest.fixture(scope="module")
def benchmark(tmp_path_factory):
    """One Python task, so that no server warms up Java."""
    folder = tmp_path_factory.mktemp("benchmark")
    for name in ("tasks.jsonl", "references.jsonl"):
        write_rows(folder / name, [r for r in read_rows(STARTER / name) if r["task_id"] == TASK])
    return f"--benchmark={folder}"


@pytest.fixture(scope="module")
def server(benchmark):
    with serving(benchmark, "--run-tests", "--workers=1", CQBENCH_TOKEN=TOKEN) as process:
        yield process


def ask(server, path, body=None, headers=BEARER):
    connection = http.client.HTTPConnection("127.0.0.1", server.port)
    text = body if isinstance(body, str | None) else json.dumps(body)
    headers = {"Content-Type": "application/json", **headers}
    connection.request("GET" if body is None else "POST", path, text, headers)
    response = connection.getresponse()
    content = response.read().decode()
    is_json = "json" in response.headers["Content-Type"]
    return response.status, json.loads(content) if is_json else content


def queued(server):
    return float(re.search(r"^cqbench_queued_samples (\S+)", ask(server, "/metrics")[1], re.M)[1])


def test_the_client_gets_the_rewards_of_this_process(server):
    reward = Reward(url=server.url, token=TOKEN)
    assert reward(completions=list(map(fenced, REWARDS)), tests=TESTS) == list(REWARDS.values())
    assert reward(completions=[ANSWER, "\ud800"], task_id=TASK) == [1.0, 0.0]
    with pytest.raises(InputError, match="Unknown task"):
        reward(completions=[ANSWER], task_id="nonesuch")
    static = Reward(url=server.url, token=TOKEN, static_only=True)
    assert static(completions=[WRONG], tests=TESTS) == [1.0]


def test_the_server_knows_whether_verls_label_is_a_task(server, monkeypatch):
    monkeypatch.setenv("CQBENCH_TOKEN", TOKEN)
    assert compute_score("mine", ANSWER, TASK, url=server.url)["score"] == 1


def test_the_client_waits_for_a_restart_however_long_it_has_waited(monkeypatch):
    answers = [(200, b'{"rewards": [], "verdicts": []}'), (503, b"")]
    monkeypatch.setattr(client, "_RESTART_SECONDS", 0.01)
    monkeypatch.setattr(client.Client, "_post", lambda *_: time.sleep(0.02) or answers.pop())
    assert client.Client("http://127.0.0.1:1", None).verdicts([], run_tests=False) == []


def test_the_client_splits_a_batch_past_the_limit(server):
    rewards = Reward(url=server.url, token=TOKEN)(completions=[CLEAN, WRONG] * 2100, tests=TESTS)
    assert rewards == [1.0, 0.0] * 2100


def test_the_batch_route_gives_no_reward_without_tests(server):
    samples = [{"text": CLEAN, "tests": TESTS}, {"text": CLEAN, "language": "python"}]
    status, answer = ask(server, "/score", {"samples": samples})
    assert (status, answer["rewards"]) == (200, [1.0, None])
    assert [verdict["clean_strict"] for verdict in answer["verdicts"]] == [True, True]


def test_openrlhfs_call(server):
    prompt = f"<|im_start|>user\nImprove this.\n{fenced(ANSWER)}<|im_end|>\n<|im_start|>assistant\n"
    password = {"Authorization": "Basic " + b64encode(f"any:{TOKEN}".encode()).decode()}

    def answer(reply, label=TASK):
        body = {"query": [f"<s>{prompt}{reply}<|im_end|>"], "prompts": [prompt], "labels": [label]}
        return ask(server, "/openrlhf", body, password)

    logs = {"clean": [1], "passed": [1], "defects": [0], "vulnerabilities": [0]}
    assert answer(fenced(ANSWER)) == (200, {"rewards": [1], "scores": [1], "extra_logs": logs})
    assert answer("No.")[1]["rewards"] == [0]  # the prompt's code is not the answer
    assert answer(CLEAN, json.dumps({"tests": TESTS}))[1]["rewards"] == [1]
    status, refusal = answer(CLEAN, {"language": "python"})
    assert (status, "--static-only" in refusal["detail"]) == (422, True)


def test_only_health_needs_no_token(server):
    assert ask(server, "/health", headers={}) == (200, {"status": "ok"})
    for path in ("/metrics", "/docs", "/openapi.json"):
        assert ask(server, path, headers={"Authorization": "Bearer é"})[0] == 401
        assert ask(server, path)[0] == 200
    assert "://" not in ask(server, "/docs")[1]
    with pytest.raises(InputError, match="token"):
        Reward(url=server.url)(completions=[CLEAN], tests=TESTS)


def test_past_its_limits(server):
    sample = {"text": CLEAN, "tests": TESTS}
    assert ask(server, "/score", "{")[0] == 422
    assert ask(server, "/score", {"samples": [{"code": CLEAN}]})[0] == 422
    assert ask(server, "/score", {"samples": [sample] * (MAX_SAMPLES + 1)})[0] == 413
    assert ask(server, "/score", "", BEARER | {"Content-Length": MAX_BODY_BYTES + 1})[0] == 413
    with ThreadPoolExecutor() as threads:
        full = {"samples": [sample | {"text": SLEEPY}] * MAX_SAMPLES}
        first = threads.submit(ask, server, "/score", full)
        wait_for(lambda: queued(server))
        assert ask(server, "/score", {"samples": [sample]})[0] == 429
        assert Reward(url=server.url, token=TOKEN)(completions=[CLEAN], tests=TESTS) == [1.0]
    assert first.result()[1]["rewards"] == [1.0] * MAX_SAMPLES


def test_sigterm_finishes_the_requests_and_leaves_nothing(server, monkeypatch):
    """The last to use this server."""
    with ThreadPoolExecutor() as threads:
        slow = {"samples": [{"text": f"{SLEEPY}# last\n", "tests": TESTS}]}
        answer = threads.submit(ask, server, "/score", slow)
        wait_for(lambda: queued(server))
        children = psutil.Process(server.pid).children(recursive=True)
        server.send_signal(signal.SIGTERM)
    assert (answer.result()[1]["rewards"], server.wait()) == ([1.0], 0)
    wait_for(lambda: not any(each.is_running() and each.status() != "zombie" for each in children))
    monkeypatch.setattr(client, "_RESTART_SECONDS", 0.2)
    with pytest.raises(ToolError, match="gave no scores"):
        Reward(url=server.url)(completions=[CLEAN], tests=TESTS)


def test_on_ray_and_without_tests_or_a_token(benchmark):
    with serving(benchmark, "--address=local", "--workers=1", "--static-only") as server:
        static = Reward(url=server.url, static_only=True)
        assert static(completions=[ANSWER], task_id=TASK) == [1.0]
        children = psutil.Process(server.pid).children(recursive=True)
        [actor] = [each for each in children if each.name().startswith("ray::Actor")]
        actor.kill()
        assert static(completions=[WRONG], language="python") == [1.0]
        with pytest.raises(InputError, match="--run-tests"):
            Reward(url=server.url)(completions=[ANSWER], task_id=TASK)
        assert ask(server, "/metrics", headers={"Host": "example.com"})[0] == 421
        plain = {"Content-Type": "text/plain"}  # which any web page may send
        assert ask(server, "/score", {"samples": []}, plain)[0] == 422


def test_another_address_needs_a_token():
    done = cqbench("serve", "--host=0.0.0.0", status=2, env={"CQBENCH_TOKEN": ""})
    assert "CQBENCH_TOKEN" in done.stderr
