"""A head and two workers, each a host of its own, give the rows of a local run."""

import shutil
import signal
import sys
from functools import cache
from tempfile import TemporaryDirectory

import psutil
import pytest

from cqbench.engine.machine import WORKER_MEMORY_BYTES
from cqbench.toolchain.install import ensure_all
from cqbench.toolchain.suite_pins import LIBRARIES, SANDBOX
from tests.hosts import finish, network, rows_of
from tests.needs import reference
from tests.ray_cluster import Cluster
from tests.support import (
    CARELESS,
    HURRIED,
    STARTER,
    command_line,
    cqbench,
    reply_with,
    suite_rows,
    wait_for,
    write_rows,
)

pytestmark = [pytest.mark.slow, pytest.mark.heavy]

ODD_NAME = "it's $(odd) `and` -long"
IN_C = (f"a={CARELESS}", f"b={HURRIED}", "--language=c")
# A machine that cannot score, and pieces so small that the upload needs several.
_LAPTOP = """
import platform, sys
platform.machine = lambda: "arm64"
sys.modules.update(ray=None, rattler=None, regex=None)
import cqbench.cli, cqbench.submission.parcel
cqbench.submission.parcel.PIECE_BYTES = 30_000
cqbench.cli.main()
"""
_FETCH_ABSENT = """
import sys
from cqbench.submission.jobs_api import JobsApi, NotFoundError
try:
    for _ in range(20):  # now and then, Ray answers with an empty file instead
        assert JobsApi(sys.argv[1]).download(sys.argv[2], "absent.zip") == b""
except NotFoundError:
    print("missing")
"""


@pytest.fixture(scope="module")
def hosts(tmp_path_factory):
    with network(tmp_path_factory.mktemp("hosts")) as made:
        yield made


@pytest.fixture(scope="module")
def cluster(hosts, tmp_path_factory):
    return Cluster(hosts, tmp_path_factory.mktemp("package"))


@pytest.fixture(scope="module")
def desk(hosts, cluster):
    return hosts.desk(**cluster.access)


@pytest.fixture(scope="module")
def local(desk, tmp_path_factory):
    """The leaderboard and the rows of an undisturbed run on one machine."""

    @cache
    def sweep(*arguments):
        store = tmp_path_factory.mktemp("local")
        done = cqbench("sweep", *arguments, "--benchmark=starter", "--store", store)
        return done.stdout, rows_of(desk, store)

    return sweep


@pytest.fixture
def submit(cluster, desk):
    def start(*arguments, env=None):
        command = [sys.executable, "-c", _LAPTOP, "submit", "--address", cluster.url]
        return desk.start(*command, "--benchmark=starter", *arguments, env=env)

    return start


def actors(cluster, state):
    return [
        actor
        for actor in cluster.state("actors")
        if (actor["class_name"], actor["state"]) == ("Actor", state)
    ]


def program_of(process):
    """The process that `nsenter` started."""
    return wait_for(psutil.Process(process.pid).children)[0]


def test_nodes_have_only_ray_and_python(cluster):
    find = "import importlib.util as u; print(*map(u.find_spec, ['cqbench', 'pyarrow', 'duckdb']))"
    for node in (cluster.head, *cluster.workers):
        assert node.run("python", "-c", find).stdout.split() == ["None"] * 3
        node.run("test", "-e", CARELESS, status=1)


def test_submitted_sweeps_fill_a_local_store(cluster, desk, submit, local, tmp_path):
    store, odd_file = tmp_path / "store", tmp_path / f"{ODD_NAME}.jsonl"
    shutil.copy(HURRIED, odd_file)
    first = finish(submit(f"a={CARELESS}", "--store", store, "--shard-size=4"))
    assert "room for 2 workers" in first.stderr
    used = {actor["node_id"] for actor in actors(cluster, "DEAD") if actor["pid"]}
    assert len(used) == 2

    second = finish(submit(f"a={CARELESS}", odd_file, "--store", store))
    assert "Already in the store: 1 model" in second.stderr
    assert (second.stdout, rows_of(desk, store)) == local(f"a={CARELESS}", odd_file)
    assert not (store / "unfinished").exists()
    for job in cluster.jobs():  # ended, but another that is being submitted may need its uploads
        for uri in job["runtime_env"]["py_modules"]:
            cluster.require_package(uri)


def test_a_missing_reply_is_told_from_a_transient_failure(cluster, desk):
    """Both have status 500, so this rests on Ray's wording."""
    node_id = cluster.state("nodes")[0]["node_id"]
    said = desk.run(sys.executable, "-c", _FETCH_ABSENT, cluster.url, node_id).stdout
    assert said == "missing\n"


def test_the_jobs_refusal_is_the_commands(submit, tmp_path):
    file = write_rows(tmp_path / "model.jsonl", [{"task_id": "nowhere", "code": ""}])
    done = finish(submit(file, "--store", tmp_path / "store"), status=2)
    assert str(file) in done.stderr
    assert "uploaded" not in done.stderr
    assert "nowhere" in done.stderr


@pytest.mark.parametrize("access", [{"RAY_AUTH_TOKEN": "wrong"}, {"RAY_AUTH_MODE": "disabled"}])
def test_the_token_is_needed(submit, tmp_path, access):
    done = finish(submit(CARELESS, "--store", tmp_path / "store", env=access), status=1)
    assert "RAY_AUTH_TOKEN" in done.stderr
    assert not (tmp_path / "store").exists()


def test_a_job_outlives_its_client_and_a_stopped_one_resumes(
    cluster, desk, submit, local, tmp_path
):
    models = [*IN_C, "--store", tmp_path, "--no-cache"]
    slowly = [*models, "--shard-size=1", "--workers=1"]
    killed = submit(*slowly)
    next(line for line in killed.stderr if "Submitted" in line)
    program_of(killed).kill()
    killed.communicate()

    interrupted = submit(*slowly)
    assert "already running" in interrupted.stderr.readline()
    checkpoints = ["find", "/tmp", "-path", "*/store/unfinished/*.parquet"]
    wait_for(lambda: cluster.head.start(*checkpoints).communicate()[0], pause=0.1)
    program_of(interrupted).send_signal(signal.SIGINT)
    finish(interrupted, status=130)
    assert "RUNNING" not in {job["status"] for job in cluster.jobs()}

    assert "resumed" in finish(submit(*models)).stderr
    assert rows_of(desk, tmp_path) == local(*IN_C)[1]


def test_inputs_and_store_on_s3(hosts, cluster, submit, local):
    s3 = hosts.s3()
    user = hosts.desk(**s3)
    upload = (
        "import sys, pathlib; from cqbench.core.locations import Location;"
        "Location.of(sys.argv[2]).copy_from(pathlib.Path(sys.argv[1]))"
    )
    user.run(sys.executable, "-c", upload, CARELESS, "s3://bench/a.jsonl")
    models = ["s3://bench/a.jsonl", *IN_C[1:], "--store=s3://bench/store"]
    done = finish(submit(*models, *(f"--env={name}" for name in s3), env=s3))
    assert (done.stdout, rows_of(user, "s3://bench/store")) == local(*IN_C)


def test_suites_and_the_probe_of_every_node(hosts, cluster, tmp_path):
    ensure_all([SANDBOX, LIBRARIES])
    driver, suites = hosts.desk(**cluster.access), STARTER / "suites"
    judge = [
        "suites",
        "agreement",
        suites / "solutions",
        "--suites",
        suites / "rollouts/careful.jsonl",
    ]
    judge += ["--problems=example", "--no-cache", "--store"]
    with TemporaryDirectory() as short_path:
        cluster.join(driver, short_path)
        probed = driver.run(*command_line("doctor", "--address", cluster.address)).stdout
        assert [line.endswith(": ok") for line in probed.splitlines()] == [True, True]
        assert all(node.address in probed for node in cluster.workers)
        done = driver.run(*command_line(*judge, tmp_path / "there", "--address", cluster.address))
        driver.kill()
    assert "room for 2 workers" in done.stderr
    assert done.stdout == cqbench(*judge, tmp_path / "here").stdout
    assert suite_rows(tmp_path / "there") == suite_rows(tmp_path / "here")


def test_submitted_suites(cluster, desk, tmp_path):
    ensure_all([SANDBOX, LIBRARIES])
    reference("ds1000/seaborn-data")
    loads_tips = {"instance_id": 519, "raw_text": reply_with("assert len(tips) == 244", "1 / 0")}
    judge = ["suites", "faithfulness", write_rows(tmp_path / "m.jsonl", [loads_tips])]
    judge += ["--problems", reference("ds1000/ds1000.jsonl.gz"), "--store"]
    done = desk.run(
        sys.executable, "-c", _LAPTOP, *judge, tmp_path / "there", "--address", cluster.url
    )
    assert done.stdout == cqbench(*judge, tmp_path / "here").stdout
    assert suite_rows(tmp_path / "there") == suite_rows(tmp_path / "here")
    assert (tmp_path / "there/faithfulness/domain=ds1000/model=m/data.parquet").exists()


def test_every_worker_node_is_killed_and_another_joins(cluster, desk, local, tmp_path):
    """Last, since it changes the cluster. The driver is on a node, and uses `--address`."""
    with TemporaryDirectory() as short_path:
        cluster.join(desk, short_path)
        models = [*IN_C, "--benchmark=starter"]
        flags = ["--store", tmp_path, "--address", cluster.address, "--shard-size=1", "--no-cache"]
        sweep = desk.start(*command_line("sweep", *models, *flags))
        wait_for(lambda: sweep.poll() is not None or list(tmp_path.glob("unfinished/*/*.parquet")))
        for node in cluster.workers:
            node.kill()
        assert any("Waiting for a node" in line for line in sweep.stderr)

        # What an autoscaler goes by.
        wanted = wait_for(lambda: actors(cluster, "PENDING_CREATION"), pause=0.1)
        assert wanted[0]["required_resources"] == {"CPU": 1, "memory": WORKER_MEMORY_BYTES}
        cluster.add_worker()
        finish(sweep)
        assert rows_of(desk, tmp_path) == local(*IN_C)[1]
        desk.kill()
