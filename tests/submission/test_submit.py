"""What is refused before a cluster is asked, and what a node checks. No address here is used."""

import io
import json
from zipfile import ZipFile

import pytest

from cqbench import Columns
from cqbench.core.errors import InputError
from cqbench.inputs.sources import find_sources
from cqbench.submission.packing import pack_sweep
from cqbench.submission.submit import submit
from tests.support import STARTER, cqbench, in_process, write_rows

MODEL = str(STARTER / "baselines/hurried.jsonl")


@pytest.fixture
def options(tmp_path, monkeypatch):
    monkeypatch.setattr("cqbench.submission.jobs_api.urlopen", pytest.fail)
    monkeypatch.setenv("RAY_AUTH_MODE", "disabled")
    unset = dict.fromkeys(["--rules", "--mappings", "--structural-only", "--rescore-baselines"])
    unset |= {"--id-column": "task_id", "--code-column": None, "--reply-column": None}
    return {"--benchmark": "starter", "--store": str(tmp_path / "store"), **unset}


@pytest.mark.parametrize(
    ("address", "model", "changed", "variables", "message"),
    [
        ("head:6379", MODEL, {}, [], "http://HEAD:8265"),
        ("http://head", "absent.jsonl", {}, [], "no such file"),
        ("http://head", MODEL, {"--rules": "absent.yaml"}, [], "no such file"),
        ("http://head", MODEL, {"--mappings": MODEL}, [], "not a folder"),
        ("http://head", MODEL, {"--store": str(STARTER)}, [], "another folder"),
        ("http://head", MODEL, {}, ["KEY=value"], "without its value"),
    ],
)
def test_bad_input(options, tmp_path, address, model, changed, variables, message):
    with pytest.raises(InputError, match=message):
        submit(address, pack_sweep([model], options | changed), variables)
    assert not (tmp_path / "store").exists()


def naming(arguments):
    return [(each.given_name, each.label) for each in find_sources(arguments, Columns())]


def test_models_keep_their_names_on_the_cluster(options, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("grid/model=a/t=1/part.jsonl", "grid/model=b/t=1/part.jsonl", "x=y.jsonl"):
        write_rows(tmp_path / name, [{}])
    (tmp_path / "link.jsonl").symlink_to(MODEL)
    given = ["grid", "grid/model=a/t=1", "named=grid/model=b", "x=y.jsonl", "link.jsonl"]
    models = naming(given)
    packed = io.BytesIO()
    pack_sweep(given, options).write(packed, None)
    ZipFile(packed).extractall("cluster")
    monkeypatch.chdir("cluster")
    arguments = json.loads(ZipFile(packed).read("arguments.json"))
    assert naming(arguments[-len(given) :]) == models


@pytest.mark.parametrize(
    ("address", "message"), [("http://head:8265", "cqbench submit"), ("head", "HOST:PORT")]
)
def test_sweep_refuses_what_is_no_ray_address(tmp_path, address, message):
    flags = ["--benchmark=starter", "--no-cache", "--store", tmp_path, "--address", address]
    assert message in cqbench("sweep", MODEL, *flags, status=2).stderr


def test_a_sweep_without_a_benchmark_takes_its_default_rules_along(options, tmp_path):
    rows = write_rows(tmp_path / "rows.jsonl", [{"code": "print(1)", "language": "python"}])
    packed = io.BytesIO()
    pack_sweep([str(rows)], options | {"--benchmark": None}).write(packed, None)
    ZipFile(packed).extractall(tmp_path / "cluster")
    arguments = json.loads(ZipFile(packed).read("arguments.json"))
    assert "uploaded" in next(each for each in arguments if each.endswith("semgrep.yaml"))
    done = in_process("sweep", "--structural-only", *arguments[1:], cwd=tmp_path / "cluster")
    assert "1 model, 1 task, 1 sample" in done.stderr
