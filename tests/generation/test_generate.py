"""`generate`, from the requests that it sends to the score of the answers."""

import signal
import subprocess
import sys
import threading
import time
from collections import Counter
from email.utils import formatdate

import pytest

from cqbench.cli import cli
from cqbench.core.errors import CqbenchError, InputError, ToolError
from tests.generation.server import HANG_UP, REPLIES, completion, refusal, serving
from tests.support import STARTER, ask, command_line, in_process, read_rows, wait_for

FIRST = next(t["prompt"] for t in read_rows(STARTER / "tasks.jsonl") if t["language"] == "python")


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_flaky_server_and_a_kill_give_the_score_of_the_answers(
    stop, server, flags, output, tmp_path
):
    was_stopped = threading.Event()

    def respond(request):
        if request.number % 3 == 0:
            return refusal((429, 500, 503)[request.number // 3 % 3])
        if request.number > 30:
            was_stopped.wait()
        return None

    server.respond, store = respond, tmp_path / "store"
    words = ["generate", "--benchmark=starter", "--language=python", "-n2", "--seed=0", *flags]
    words += ["--store", store]
    with subprocess.Popen(command_line(*words), stderr=subprocess.PIPE, text=True) as first:
        try:
            wait_for(lambda: output.exists() and output.read_bytes().count(b"\n") == 20)
        finally:
            first.send_signal(stop)
            said = first.communicate()[1]
            was_stopped.set()
    if stop == signal.SIGINT:
        assert (first.returncode, "Traceback" in said) == (130, False)
    saved = output.read_bytes()
    done = in_process(*words, "--concurrency=20", "--retries=20")
    assert "20 of 40 answers" in done.stderr
    assert "Saved 20 answers" in done.stderr
    assert "org/m" in done.stdout
    assert output.read_bytes().startswith(saved)
    query = "SELECT task_id, COLUMNS('status|clean') FROM gates WHERE model = "
    expected = ask(store, query + "'hurried' AND language = 'python'")
    assert len({row[1:] for row in expected}) > 1
    assert Counter(ask(store, query + "'org/m'")) == Counter(2 * expected)


@pytest.mark.parametrize(("runner", "api"), [("vllm", "openai"), ("anthropic", "anthropic")])
def test_requests_are_those_of_a_batch_file(runner, api, server, generate, tmp_path):
    settings = ["-n2", "--system=Be brief.", "--stop=END", '--extra-body={"top_k": 20}']
    settings += ["--temperature=0.6", "--top-p=0.9", "--seed=5"] * (api == "openai")
    generate(f"--api={api}", *settings)
    batch = tmp_path / "batch.jsonl"
    words = ["prompts", "--benchmark=starter", "--language=python", "--model=org/m", *settings]
    cli([*words, f"--format={runner}", f"--output={batch}"], standalone_mode=False)
    written = [row.get("body") or row["params"] for row in read_rows(batch)]
    sent = [request.body for request in server.requests]
    assert sorted(sent, key=str) == sorted(written, key=str)
    common = {"model": "org/m", "max_tokens": 4096, "top_k": 20}
    user = {"role": "user", "content": FIRST}
    if api == "openai":
        messages = [{"role": "system", "content": "Be brief."}, user]
        own = {"temperature": 0.6, "top_p": 0.9, "seed": 6, "stop": ["END"], "messages": messages}
    else:
        own = {"system": "Be brief.", "stop_sequences": ["END"], "messages": [user]}
    assert common | own in sent


@pytest.mark.parametrize(("api", "finish"), [("openai", "stop"), ("anthropic", "end_turn")])
def test_a_row_has_the_reply_its_usage_and_the_settings(api, finish, generate, output, capsys):
    generate(f"--api={api}", "--concurrency=1", "--max-tokens=99")
    row = read_rows(output)[0]
    assert (row["raw_text"], row["finish_reason"]) == (REPLIES[FIRST], finish)
    assert row["reasoning"] == ("Hm." if api == "anthropic" else None)
    assert (row["model"], row["sampling_params"]) == ("org/m", {"max_tokens": 99})
    assert 3 in row["usage"].values()
    assert "140 tokens in, 60 out" in capsys.readouterr().err


def test_progress_shows_the_tokens_used(generate, monkeypatch, capsys):
    monkeypatch.setattr("cqbench.core.terminal.LOG_INTERVAL_SECONDS", 0)
    generate()
    lines = [line for line in capsys.readouterr().err.splitlines() if "50%, 10 of 20" in line]
    assert [line.rpartition("left, ")[2] for line in lines] == ["70 tokens in, 30 out"]


@pytest.mark.parametrize("field", ["reasoning", "reasoning_content"])
def test_a_reply_that_is_all_reasoning_is_an_answer_without_code(
    field, server, generate, output, tmp_path
):
    cut_off = completion(None, "length", **{field: REPLIES[FIRST]})
    server.respond = lambda request: request.prompt == FIRST and cut_off
    generate()
    generate("--store", tmp_path / "store", "--structural-only", "--name=mine")
    assert len(server.requests) == 20
    [row] = [row for row in read_rows(output) if row["reasoning"]]
    assert (row["raw_text"], row["finish_reason"]) == ("", "length")
    query = f"SELECT submitted FROM gates WHERE model = 'mine' AND task_id = '{row['task_id']}'"
    assert ask(tmp_path / "store", query) == [(False,)]


def test_concurrency_is_reached_and_never_passed(server, generate):
    together, under_way, counts = threading.Barrier(5, timeout=60), set(), []

    def respond(request):
        under_way.add(request.number)
        together.wait()
        counts.append(len(under_way))
        together.wait()
        under_way.remove(request.number)

    server.respond = respond
    generate("--concurrency=5", "--retries=0")
    assert max(counts) == 5


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_is_honoured(as_date, server, generate):
    def respond(request):
        wait = formatdate(request.time + 1.5, usegmt=True) if as_date else "0.5"
        return request.number == 1 and refusal(429, Retry_After=wait)

    server.respond = respond
    generate("--concurrency=1")
    first, second, *_ = server.requests
    assert second.prompt == first.prompt
    assert second.time - first.time >= 0.5


@pytest.mark.parametrize(
    "mishap",
    [
        HANG_UP,
        (502, "<html>Bad gateway</html>", {}),
        (200, '{"choices": [{"mess', {}),
        (200, "{}", {"Content_Length": "500"}),
        (200, {"choices": []}, {}),
        refusal(200, "the provider is busy"),
        completion("def ", "abort"),
    ],
)
def test_a_passing_failure_is_sent_again(mishap, server, generate, output):
    server.respond = lambda request: request.number == 1 and mishap
    generate()
    assert len(server.requests) == 21
    assert [row["finish_reason"] for row in read_rows(output)] == ["stop"] * 20


@pytest.mark.slow
def test_a_request_that_times_out_is_sent_again(server, generate, output):
    server.respond = lambda request: time.sleep(3) if request.number == 1 else None
    generate("--request-timeout=1")
    assert len(server.requests) > len(read_rows(output)) == 20


@pytest.mark.parametrize(("status", "tries"), [(400, 1), (500, 3)])
def test_failures_are_counted_not_scored_and_asked_again(status, tries, server, generate, tmp_path):
    too_long = refusal(status, "This model's context is too short")
    server.respond = lambda request: request.prompt == FIRST and too_long
    words = ["-n2", "--retries=2", "--structural-only", "--store", store := tmp_path / "store"]
    for _ in range(2):
        with pytest.raises(CqbenchError, match=r"(?s)2 requests failed.*too short") as raised:
            generate(*words)
        assert not isinstance(raised.value, InputError)
    assert len(server.requests) == 38 + 2 * 2 * tries
    assert not store.exists()
    server.respond, server.requests = lambda _: None, []
    generate(*words)
    assert [request.prompt for request in server.requests] == [FIRST] * 2
    counts = "SELECT count(*), count_if(submitted) FROM gates WHERE model = 'org/m'"
    assert ask(store, counts) == [(40, 40)]


@pytest.mark.parametrize(
    ("status", "message"),
    [
        (401, "Incorrect key"),
        (403, "Not for you"),
        (404, "The model `org/m` does not exist"),
        (400, "Invalid model name"),
        (429, "insufficient_quota"),
    ],
)
def test_a_wrong_key_or_model_stops_at_once(status, message, server, generate, output):
    server.respond = lambda _: refusal(status, message)
    with pytest.raises(InputError, match=f"status {status}: {message}"):
        generate("--concurrency=2")
    assert len(server.requests) <= 2
    assert not output.exists()


def test_a_stop_saves_the_answers_under_way_and_ends_long_waits(server, generate, output):
    def respond(request):
        if request.number == 1:
            return time.sleep(0.3)
        return refusal(503, Retry_After="3600") if request.number == 2 else refusal(402)

    server.respond = respond
    with pytest.raises(InputError, match="402"):
        generate("--concurrency=3")
    assert [row["finish_reason"] for row in read_rows(output)] == ["stop"]


def test_a_setting_that_fails_every_request_stops_the_run_and_binds_no_file(
    server, generate, output
):
    server.respond = lambda request: "top_p" in request.body and refusal(400, "no top_p here")
    with pytest.raises(CqbenchError, match=r"Every request so far failed .* no top_p here"):
        generate("--top-p=0.5", "--concurrency=1", languages=())
    assert len(server.requests) == 8
    generate()
    assert len(read_rows(output)) == 20


def test_a_long_run_of_failures_stops_the_run(server, generate):
    server.respond = lambda request: request.number > 1 and refusal(400, "too long")
    with pytest.raises(CqbenchError, match=r"50 tasks in a row .* too long"):
        generate("--concurrency=1", languages=())
    assert len(server.requests) == 51


def test_an_address_where_nothing_listens(generate):
    with serving() as closed:
        pass
    with pytest.raises(CqbenchError, match=f"Cannot reach {closed.url}"):
        generate(f"--base-url={closed.url}", "--retries=1000")


def test_an_unusable_store_is_refused_before_any_request(server, generate, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError):
        generate("--store", tmp_path / "file")
    assert not server.requests


@pytest.mark.parametrize("field", ["n", "seed", "stream", "messages"])
def test_extra_fields_that_would_spoil_the_samples(field, generate):
    with pytest.raises(InputError, match=f"cannot set `{field}`"):
        generate(f'--extra-body={{"{field}": 2}}')


def test_without_the_extra(generate, monkeypatch, output):
    monkeypatch.setitem(sys.modules, "openai", None)
    with pytest.raises(ToolError, match=r"pip install '\.\[generate\]'"):
        generate()
    assert not output.exists()
