"""`submit` against a Jobs API that wants a token, deletes packages, and fails now and then."""

import json
import os
import signal
import socket
import subprocess
import sys

import pytest

from cqbench.submission import job
from tests.hosts import finish
from tests.submission.jobs_server import PRINTED, jobs_server
from tests.support import ROOT, STARTER, wait_for

pytestmark = pytest.mark.slow

MODEL = STARTER / "baselines/hurried.jsonl"
_RAYS_CHOICE = """
from ray._private.authentication.http_token_authentication import get_auth_headers_if_auth_enabled
print(get_auth_headers_if_auth_enabled({}).get("authorization", "").removeprefix("Bearer "))
"""


@pytest.fixture
def server():
    with jobs_server() as started:
        yield started


@pytest.fixture
def python(tmp_path):
    """Starts Python in an empty home, with none of this machine's settings for Ray."""

    def start(script, *arguments, **variables):
        return subprocess.Popen(
            [sys.executable, "-c", script, *map(str, arguments)],
            env={"PATH": os.environ["PATH"], "PYTHONPATH": ROOT, "HOME": tmp_path, **variables},
            cwd=tmp_path,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    return start


@pytest.fixture
def submit(server, python):
    def start(*flags, shortened=(), **variables):
        """`shortened` names the waits of `jobs_api` that are to take a moment only."""
        script = "".join(
            f"import cqbench.submission.jobs_api as api; api.{wait} = 0.1\n" for wait in shortened
        )
        places = ["--address", server.url, "--benchmark=starter", "--store=file:///on/the/head"]
        script += "import cqbench.cli; cqbench.cli.main()"
        return python(script, "submit", MODEL, *places, *flags, **variables)

    return start


@pytest.fixture
def token_files(tmp_path):
    (tmp_path / ".ray").mkdir()
    (tmp_path / ".ray/auth_token").write_text("from-home\n")
    (tmp_path / "token").write_text("\n from-path \r\na second line\n")


@pytest.mark.usefixtures("token_files")
@pytest.mark.parametrize(
    ("variables", "token"),
    [
        ({}, "from-home"),
        ({"RAY_AUTH_TOKEN": "", "RAY_AUTH_TOKEN_PATH": "", "RAY_AUTH_MODE": "Token"}, "from-home"),
        ({"RAY_AUTH_TOKEN_PATH": "token"}, "from-path"),
        ({"RAY_AUTH_TOKEN": " given\n", "RAY_AUTH_TOKEN_PATH": "token"}, "given"),
        ({"RAY_AUTH_TOKEN": "given", "RAY_AUTH_MODE": "DISABLED"}, None),
    ],
)
def test_the_token_is_the_one_that_ray_sends(server, python, submit, variables, token):
    assert finish(python(_RAYS_CHOICE, **variables)).stdout.strip() == (token or "")
    server.token = token
    assert finish(submit(**variables)).stdout == PRINTED


@pytest.mark.usefixtures("token_files")
def test_the_users_headers_are_sent_and_come_before_the_token(server, submit):
    server.token = "for-the-proxy"
    finish(submit(RAY_JOB_HEADERS='{"Authorization": "Bearer for-the-proxy", "X-Team": "a"}'))
    assert {headers["X-Team"] for _, headers, _ in server.calls} == {"a"}


@pytest.mark.usefixtures("token_files")
@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"RAY_AUTH_MODE": "off"}, "`token` or `disabled`"),
        ({"RAY_AUTH_MODE": "token", "HOME": "absent"}, "there is no token"),
        ({"RAY_AUTH_TOKEN_PATH": "absent"}, "RAY_AUTH_TOKEN_PATH"),
        ({"RAY_AUTH_TOKEN": "secret\nsecret"}, "one line"),
        ({"RAY_JOB_HEADERS": "secret"}, "JSON object"),
    ],
)
def test_unusable_settings_send_nothing(server, submit, variables, message):
    said = finish(submit(**variables), status=2).stderr
    assert message in said
    assert "secret" not in said
    assert not server.calls


@pytest.mark.usefixtures("token_files")
def test_a_cluster_without_authentication_refuses_a_token(server, submit):
    assert "RAY_AUTH_MODE=disabled" in finish(submit(), status=1).stderr
    assert len(server.calls) == 1


def test_uploads_outlast_the_end_of_another_job_and_are_not_repeated(server, submit):
    server.faults["start"] = [server.end_another_job]
    finish(submit())
    finish(submit())
    assert server.count("upload") == len(server.packages) == 2


def test_pins_are_renewed_during_a_long_upload(server, submit):
    def outlast_the_pins():
        server.pins.clear()
        wait_for(lambda: len(set(server.pins)) == 2)
        server.end_another_job()

    server.faults["upload"] = [None, outlast_the_pins]
    assert finish(submit(shortened=["_PIN_RENEWAL_SECONDS"])).stdout == PRINTED


def test_no_two_jobs_share_a_runtime_environment_whose_failure_ray_would_remember(server, submit):
    finish(submit())
    finish(submit())
    assert len({json.dumps(each["runtime_env"]) for each in server.jobs.values()}) == 2


@pytest.mark.parametrize("fault", [500, 503, 429, "lost"])
def test_every_call_survives_a_transient_failure(server, submit, fault):
    calls = ["list", "pin", "upload", "start", "info", "log", "download"]
    server.faults = {call: [fault, fault] for call in calls}
    done = finish(submit())
    assert done.stdout == PRINTED
    assert done.stderr.count("a line of the log") == 1
    assert len(server.jobs) == 1
    assert server.count("start") == (1 if fault == "lost" else 3)


def test_one_failed_poll_does_not_end_it(server, submit):
    server.faults["info"] = [503]
    assert finish(submit()).stdout == PRINTED


def test_a_download_has_longer_than_rays_default_deadline(server, submit):
    finish(submit())
    [query] = [query for name, _, query in server.calls if name == "download"]
    assert int(query.get("timeout", 30)) >= 600


def test_a_refusal_is_not_retried(server, submit):
    server.faults["start"] = [400]
    assert "answered 400" in finish(submit(), status=1).stderr
    assert server.count("start") == 1


def test_a_log_that_cannot_be_read_does_not_cost_the_results(server, submit):
    server.faults["log"] = [500] * 100
    assert finish(submit(shortened=["_RETRY_SECONDS"])).stdout == PRINTED


def test_a_lasting_failure_ends_it_and_the_same_command_follows_the_job(server, submit):
    server.outcome = {"status": "RUNNING"}
    server.faults["info"] = [502] * 100
    assert "may still be running" in finish(submit(shortened=["_RETRY_SECONDS"]), status=1).stderr
    [running] = server.jobs.values()
    server.faults = {
        "log": [500],
        "info": [None, lambda: running.update(status="SUCCEEDED")],
    }
    assert finish(submit()).stdout == PRINTED
    assert len(server.jobs) == 1


def test_a_job_with_other_variables_is_other_work(server, submit):
    finish(submit("--env=AWS_ENDPOINT_URL", AWS_ENDPOINT_URL="one"))
    [first] = server.jobs.values()
    first["status"] = "RUNNING"
    server.faults["info"] = [lambda: first.update(status="SUCCEEDED")]
    finish(submit("--env=AWS_ENDPOINT_URL", AWS_ENDPOINT_URL="another"))
    assert len(server.jobs) == 2


def test_an_address_that_never_answers(submit):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"--address=http://127.0.0.1:{closed.getsockname()[1]}"
        assert "Cannot reach Ray" in finish(submit(address), status=1).stderr


def test_an_interrupt_during_the_start_stops_the_job(server, submit):
    def interrupt():
        client.send_signal(signal.SIGINT)

    server.outcome = {"status": "RUNNING"}
    server.faults = {"start": [interrupt], "stop": [503]}
    client = submit()
    finish(client, status=130)
    assert [each["status"] for each in server.jobs.values()] == ["STOPPED"]


@pytest.mark.parametrize("fault", ["cut", "shortened"])
def test_a_download_that_is_cut_off_is_repeated(server, submit, fault):
    server.faults["download"] = [fault]
    assert finish(submit()).stdout == PRINTED
    assert all(int(query["timeout"]) > 300 for _, _, query in server.calls if query)


def test_a_reply_that_is_always_damaged_is_not_used(server, submit):
    server.faults["download"] = ["shortened"] * 100
    done = finish(submit(), status=1)
    assert "damaged" in done.stderr
    assert not done.stdout


def test_a_large_reply_comes_in_pieces_that_are_retried_alone(server, submit, tmp_path):
    def write_reply(job_id):
        job.write_reply(job_id, tmp_path, [output, removed], tmp_path)
        return {file.name: file.read_bytes() for file in tmp_path.glob(f"{job_id}*")}

    output, removed = tmp_path / job.OUTPUT, tmp_path / job.REMOVED
    removed.touch()
    output.write_text("x" * job.REPLY_PIECE_BYTES)
    server.write_reply, server.faults["download"] = write_reply, [None, "cut"]
    assert len(finish(submit()).stdout) == job.REPLY_PIECE_BYTES
    assert (len(server.log_folder), server.count("download")) == (2, 3)


def test_no_reply_is_awaited_from_a_job_that_was_killed(server, submit):
    server.outcome = {"status": "FAILED", "driver_exit_code": -9, "message": "out of memory"}
    server.write_reply = lambda _: {}
    assert "out of memory" in finish(submit(), status=1).stderr
    assert server.count("download") == 1
