"""`make reference-data` against a loopback server, and the skips of those who lack the data."""

import hashlib
import json
import os
import subprocess
import sys

import pytest

from cqbench.core.locations import Location
from cqbench.inputs.releases import has_digest
from perf.reference_data import PUBLIC, download
from tests.mirror import serving
from tests.needs import reference
from tests.support import ROOT, read_rows

TASKS = "cqbench-v1/benchmark/tasks.jsonl"
PREDICTIONS = "cqbench-v1/experiments/claude-opus-4-8/predictions.jsonl"


def rows(task_ids):
    return "\n".join(json.dumps({"task_id": each}) for each in task_ids).encode()


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """It has made-up files under the real names."""
    files = dict.fromkeys(PUBLIC.digests, rows("dcba")) | {PREDICTIONS: rows("db")}
    with serving(files, tmp_path, monkeypatch) as server:
        digests = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
        urls = {name: f"{server.url}/{name}" for name in files}
        server.release = PUBLIC._replace(digests=digests, urls=urls)
        yield server


def files_in(data):
    return {file.relative_to(data).as_posix() for file in data.rglob("*") if file.is_file()}


def test_the_release_is_cut_to_the_experiments_tasks(mirror, tmp_path):
    data = tmp_path / "data"
    for _ in range(2):
        assert download(data, None, mirror.release) == []
    assert len(mirror.asked) == len(PUBLIC.digests)
    assert files_in(data) == set(PUBLIC.digests)
    assert read_rows(data / TASKS) == [{"task_id": "b"}, {"task_id": "d"}]
    assert (data / "ds1000/ds1000.jsonl.gz").read_bytes() == rows("dcba")


def test_a_wrong_or_absent_file_costs_only_what_needs_it(mirror, tmp_path):
    altered = "kuberay-v1.7.0/ray.io_rayjobs.yaml"
    mirror.files[altered] = b"other"
    del mirror.files[PREDICTIONS]
    absent, wrong = download(tmp_path / "data", None, mirror.release)
    assert "404" in absent
    assert f"{altered} has the wrong digest" in wrong
    cut = {name for name in PUBLIC.digests if name.startswith("cqbench-v1/benchmark/")}
    assert set(PUBLIC.digests) - files_in(tmp_path / "data") == {altered, PREDICTIONS, *cut}


@pytest.mark.parametrize(
    "part", ["cqbench-v1/experiments", "ds1000", "human-eval", "kuberay-v1.7.0"]
)
def test_the_digests_are_those_of_the_files_that_the_tests_read(part):
    digests = {name: digest for name, digest in PUBLIC.digests.items() if name.startswith(part)}
    assert digests
    assert [n for n in digests if not has_digest(Location.of(reference(n)), digests[n])] == []


@pytest.mark.parametrize("ci", ["", "true"])
@pytest.mark.slow
def test_a_lack_is_explained_and_fails_under_ci(tmp_path, ci):
    tests = [
        "tests/submission/test_deployment.py::test_manifests_fit_kuberays_definitions",
        "tests/benchmarks/test_fetch.py::test_the_pin_is_the_releases",
    ]
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-n0", "-p", "no:cacheprovider", *tests],
        env=os.environ | {"CQBENCH_REFERENCE_DATA": str(tmp_path), "CI": ci},
        cwd=ROOT,
        capture_output=True,
        text=True,
        check=False,
    )
    assert ("3 failed" if ci else "3 skipped") in done.stdout
    assert f"ray.io_rayjobs.yaml in {tmp_path}/data: `make reference-data` gets it" in done.stdout
    assert f"release.json in {tmp_path}/data: it has no public source" in done.stdout
