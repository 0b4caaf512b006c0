"""Stores on a real S3 server, and what cqbench tells the AWS library."""

import os
import signal
import sys

import pytest

from cqbench.core import locations
from cqbench.core.errors import InputError
from tests.hosts import finish, network, rows_of
from tests.support import ROOT, STARTER, command_line, cqbench

MODELS = [STARTER / f"baselines/{name}.jsonl" for name in ("careless", "hurried")]
FLAGS = ["--benchmark=starter", "--structural-only", "--language=python"]
METADATA = "AWS_EC2_METADATA_DISABLED"
_PRELUDE = """
import os, sys, time
from cqbench.core.errors import CqbenchError
from cqbench.scoring.benchmark import Benchmark
from cqbench.core.locations import Location
from cqbench.store import lease, writer
from cqbench.store.manifest import Scoring
store = Location.of(sys.argv[1])

def wait_to_be_told():
    print(os.getpid(), flush=True)
    while not os.path.exists(sys.argv[2]):
        time.sleep(0.05)
"""
_UPLOAD = f"""{_PRELUDE}
from pathlib import Path
root = Location.of(sys.argv[2])
for file in (file for folder in sys.argv[3:] for file in (root / folder).files()):
    (store / file.relative_to(root)).copy_from(Path(file.path))
"""
_HOLD = f"""{_PRELUDE}
with writer.writing(store):
    wait_to_be_told()
"""
_HOLD_AND_COMMIT = f"""{_HOLD}
    try:
        writer.commit(store, Benchmark.find("starter"), Scoring(protocol="", rule_set=None), {{}})
    except CqbenchError as error:
        sys.exit(str(error))
"""
_TAKE_OVER_SOON = f"""{_PRELUDE}
lease.LEASE_SECONDS = 2
with writer.writing(store):
    pass
"""


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    with network(tmp_path_factory.mktemp("hosts")) as hosts:
        yield hosts.desk(**hosts.s3())


def sweep(desk, store, *models, env=None):
    return desk.start(*command_line("sweep", *models, *FLAGS, "--store", store), env=env)


def test_two_runs_at_once_both_arrive(desk, tmp_path):
    store = "s3://bench/a folder?/both"
    holder = desk.start(sys.executable, "-c", _HOLD, store, tmp_path / "go")
    holder.stdout.readline()
    named = [f"m{number}={file}" for number, file in enumerate(MODELS)]
    runs = [sweep(desk, store, model) for model in named]
    for run in runs:
        assert any("Waiting for it" in line for line in run.stderr)
    (tmp_path / "go").touch()
    for process in (holder, *runs):
        finish(process)

    cqbench("sweep", *named, *FLAGS, "--store", tmp_path / "store")
    assert rows_of(desk, store) == rows_of(desk, tmp_path / "store")


def test_a_benchmark_with_its_rules_and_mappings_is_read_from_s3(desk, tmp_path):
    desk.run(sys.executable, "-c", _UPLOAD, "s3://bench/own", ROOT, "benchmark", "mappings")
    model = "s3://bench/own/benchmark/baselines/careless.jsonl"
    remote = [f"m={model}", "--benchmark=s3://bench/own/benchmark", "--store=s3://bench/scored"]
    desk.run(*command_line("sweep", *remote, "--language=c"))
    cqbench("sweep", f"m={MODELS[0]}", "--benchmark=starter", "--store", tmp_path, "--language=c")
    assert rows_of(desk, "s3://bench/scored") == rows_of(desk, tmp_path)


def test_a_silent_writer_loses_the_store_and_cannot_commit(desk, tmp_path):
    store, go = "s3://bench/silent", tmp_path / "go"
    silent = desk.start(sys.executable, "-c", _HOLD_AND_COMMIT, store, go)
    pid = silent.stdout.readline().strip()
    desk.run("bash", "-c", f"kill -STOP {pid}")
    desk.run(sys.executable, "-c", _TAKE_OVER_SOON, store)
    go.touch()
    silent.send_signal(signal.SIGCONT)  # `nsenter` stopped with its child, and passes this on
    assert "another took over" in finish(silent, status=1).stderr
    unwritten = desk.run(*command_line("sql", "--store", store, "SELECT 1"), status=2)
    assert "no manifest.json" in unwritten.stderr


@pytest.mark.parametrize(
    ("store", "env", "message"),
    [
        ("s3://absent/store", {}, "no bucket absent"),
        ("s3://bench/store", {"AWS_SECRET_ACCESS_KEY": "wrong"}, "AWS_SECRET_ACCESS_KEY"),
        ("s3://bench", {}, "holds other files"),
    ],
)
def test_an_unusable_store_is_refused(desk, store, env, message):
    assert message in finish(sweep(desk, store, MODELS[0], env=env), status=2).stderr


@pytest.fixture
def opened(monkeypatch):
    """The setting under which each S3 client would have been made. None is."""
    seen = []
    monkeypatch.setattr(os, "environ", {})
    monkeypatch.setattr(locations, "_s3", lambda *_: seen.append(os.environ.get(METADATA)))
    return seen


@pytest.mark.parametrize(("chosen", "disabled"), [(None, "true"), ("false", "false")])
def test_instance_credentials_are_for_those_who_ask(opened, chosen, disabled):
    if chosen:
        os.environ[METADATA] = chosen
    locations.Location.of("s3://bucket/key")
    assert opened == [disabled]


@pytest.mark.parametrize("uri", ["s3://key:secret@bucket/store", "s3://", "other://secret/store"])
def test_other_uris_are_refused_and_not_repeated(opened, uri):
    with pytest.raises(InputError, match="s3://BUCKET/KEY") as refusal:
        locations.Location.of(uri)
    assert "secret" not in str(refusal.value)
    assert opened == []
