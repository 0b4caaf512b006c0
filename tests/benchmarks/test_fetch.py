"""`fetch`, against a small release on a loopback server."""

import hashlib
import json

import pytest

from cqbench.benchmarks import release
from cqbench.core.errors import CqbenchError, InputError
from cqbench.core.locations import Location
from cqbench.inputs import fetching
from cqbench.scoring.benchmark import Benchmark, fetched_release
from tests.mirror import serving
from tests.needs import reference
from tests.support import cqbench, evaluate, read_rows, write_rows

FILES = {"benchmark/a.jsonl": b"hello\n", "benchmark/b.jsonl": bytes(range(256)) * 4}
DIGESTS = {
    "benchmark/a.jsonl": "ce013625030ba8dba906f756967f9e9ca394464a",  # from `git hash-object`
    "benchmark/b.jsonl": hashlib.sha256(FILES["benchmark/b.jsonl"]).hexdigest(),
}
RELEASE = release.CQBENCH._replace(digests=DIGESTS)


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    with serving(FILES, tmp_path, monkeypatch) as server:
        yield server


def fetched():
    root = Location.of(fetched_release())
    return {file.relative_to(root): file.read_bytes() for file in root.files()}


def test_fetches_once(mirror):
    for _ in range(2):
        fetching.fetch(mirror.url, RELEASE)
    assert fetched() == FILES
    assert len(mirror.asked) == 2


@pytest.mark.parametrize(("ranges", "start"), [(True, 400), (False, 0)])
def test_resumes_after_cut_off_bodies(mirror, ranges, start):
    mirror.cut = 100
    with pytest.raises(CqbenchError, match=r"b\.jsonl could not be downloaded: .*cut off"):
        fetching.fetch(mirror.url, RELEASE)
    assert not fetched_release().exists()
    mirror.cut, mirror.asked, mirror.ranges = None, [], ranges
    fetching.fetch(mirror.url, RELEASE)
    assert mirror.asked == [("benchmark/b.jsonl", start)]
    assert fetched() == FILES


@pytest.mark.parametrize("size", [1000, 5000])
def test_a_wrong_part_from_another_source_is_discarded(mirror, size):
    mirror.cut, mirror.files["benchmark/b.jsonl"] = size // 5, b"x" * size
    with pytest.raises(CqbenchError):
        fetching.fetch(mirror.url, RELEASE)
    mirror.cut, mirror.files = None, FILES
    fetching.fetch(mirror.url, RELEASE)
    assert fetched() == FILES


@pytest.mark.parametrize("name", FILES)
def test_wrong_digest(mirror, name):
    mirror.files[name] = b"something else"
    with pytest.raises(InputError, match=f"{name} has the wrong digest"):
        fetching.fetch(mirror.url, RELEASE)
    assert not fetched_release().exists()


def test_not_found(mirror):
    message = cqbench("fetch", "--source", mirror.url, status=2).stderr
    assert "404" in message
    assert "--source" in message
    assert not fetched_release().exists()


def test_a_changed_file_is_replaced_only_when_asked(mirror):
    changed = fetching.fetch(mirror.url, RELEASE) / "benchmark/a.jsonl"
    changed.write_text("mine")
    with pytest.raises(InputError, match="--overwrite"):
        fetching.fetch(mirror.url, RELEASE)
    assert changed.read_text() == "mine"
    fetching.fetch(mirror.url, RELEASE, overwrite=True)
    assert fetched() == FILES


def test_the_pin_is_the_releases():
    stated = json.loads(reference("cqbench-v1/release.json").read_text())
    assert stated["commit"] == release.COMMIT
    assert sum(stated["tasks"].values()) == release.TASK_COUNT
    assert {
        f["path"]: f.get("sha256", f["git_blob_sha1"]) for f in stated["files"]
    } == release.FILES


def test_official_tasks_score_after_a_fetch_from_a_checkout(
    official, private_home, tmp_path, monkeypatch
):
    audit = reference("cqbench-v1/audit")
    monkeypatch.setenv("CQBENCH_HOME", str(tmp_path))
    (tmp_path / "tools").symlink_to(private_home / "tools")
    present = [name for name in release.FILES if (official / name).exists()]
    fetching.fetch(
        str(official),
        RELEASE._replace(digests={n: Location.of(official / n).sha256() for n in present}),
    )
    assert len(Benchmark.find("cqbench-v1").tasks) == 600

    elsewhere = tmp_path / "one-task"
    for name in ("tasks", "references", "baselines/human"):
        write_rows(elsewhere / f"{name}.jsonl", read_rows(audit / f"{name}.jsonl")[:1])
    [row] = evaluate(elsewhere, elsewhere / "baselines/human.jsonl", tmp_path / "results.jsonl")
    expected = read_rows(audit / "expected/corrected.jsonl")[0]
    assert [found["check"] for found in row["defect_findings"]] == expected["defect_rules"]


def test_ds1000_is_the_default_once_fetched(tmp_path):
    reference("ds1000/seaborn-data")
    source = reference("ds1000/ds1000.jsonl.gz").parent
    home = {"CQBENCH_HOME": tmp_path / "home"}
    verdict = {"instance_id": 519, "sample": 0, "test_idx": 0, "ref_pass": True}
    load = [
        "suites",
        "import",
        write_rows(tmp_path / "m.jsonl", [verdict]),
        "--store",
        tmp_path / "s",
    ]
    assert "cqbench fetch ds1000" in cqbench(*load, status=2, env=home).stderr
    cqbench("fetch", "ds1000", "--source", source, env=home)
    assert "1.000" in cqbench(*load, env=home).stdout
