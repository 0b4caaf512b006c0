"""The lock file, and what follows it: installs, prefixes, cache keys and manifests."""

import asyncio
import io
import json
import tarfile
import tomllib

import pytest
from rattler import BuildString, MatchSpec, PackageRecord

import cqbench as api
from cqbench.analyzers.protocols import CORRECTED
from cqbench.core.errors import InputError, ToolError
from cqbench.doctor import locking
from cqbench.doctor.environments import every_environment
from cqbench.execution.trials import Trials
from cqbench.scoring.analysis import Analysis
from cqbench.suites import storing
from cqbench.suites.problems import EXAMPLE
from cqbench.toolchain.environment import Environment
from cqbench.toolchain.install import ensure, verify
from cqbench.toolchain.lock import LOCK_FILE, Locked, lock_text, read_lock
from cqbench.toolchain.shipping import shipped_package
from tests.support import CAREFUL, quick_sweep, write_rows

TOOL = Environment("tool", ("tool=1",))


@pytest.mark.parametrize("environment", every_environment(suites=True), ids=lambda each: each.name)
def test_the_top_pins_are_in_the_lock(environment):
    top, packages = read_lock().get(environment.name, Locked([], []))
    assert top == list(environment.conda), "run `make pins`"
    records = [
        PackageRecord(name, version, BuildString(build), 0, "linux-64")
        for name, version, build in (pin.split("=") for pin in packages)
    ]
    assert [pin for pin in top if not any(map(MatchSpec(pin).matches, records))] == []


def test_the_lock_is_as_generated_and_goes_to_nodes():
    text = shipped_package()[f"cqbench/toolchain/{LOCK_FILE.name}"].decode()
    assert text == lock_text(read_lock())
    assert set(read_lock()) == {each.name for each in every_environment(suites=True)}


def test_another_pmd_moves_no_other_pin():
    usual, other = (
        {pin for each in analysis.environments(["java"]) for pin in each.conda_pins}
        for analysis in (
            Analysis(CORRECTED),
            Analysis(CORRECTED, other_versions={"java": "7.99.0"}),
        )
    )
    assert other - usual == {"pmd=7.99.0"}
    assert [pin.split("=")[0] for pin in usual - other] == ["pmd"]


def add_a_dependency(monkeypatch, name):
    top, packages = read_lock()[name]
    monkeypatch.setitem(read_lock(), name, Locked(top, [*packages, "extra=1=0"]))


@pytest.mark.parametrize(
    ("job", "partition", "name"),
    [(Analysis(CORRECTED), "c", "clang"), (Trials({}, {}), "pytorch", "pytorch")],
)
def test_a_dependency_moves_the_prefix_and_the_cache_key(monkeypatch, job, partition, name):
    [environment] = (each for each in job.environments([partition]) if each.name == name)
    before = environment.prefix, job.fingerprint(partition), environment.versions
    add_a_dependency(monkeypatch, name)
    assert environment.prefix != before[0]
    assert job.fingerprint(partition) != before[1]
    assert environment.versions == before[2]


def manifest_of(store):
    return json.loads((store / "manifest.json").read_text())


def test_a_models_entry_records_the_pins(tmp_path, monkeypatch):
    def entry(store):
        options = {"method": api.Method(), "resources": api.Resources(workers=1)}
        quick_sweep({"m": CAREFUL}, store, **options).close()
        return manifest_of(store)["models"]["m"]

    before = entry(tmp_path / "before")
    add_a_dependency(monkeypatch, "clang")
    after = entry(tmp_path / "after")
    assert {key for key in before if before[key] != after[key]} - {"folder"} == {"pins_digest"}


@pytest.mark.parametrize(("recorded", "is_stale"), [("other", True), (None, False)])
def test_a_suites_result_with_other_pins_is_stale(tmp_path, monkeypatch, recorded, is_stale):
    file = write_rows(tmp_path / "m.jsonl", [{"instance_id": 0, "extracted_code": "pass"}])

    def pins_after_a_run():
        api.judge_correctness(
            file, problems=EXAMPLE / "problems.jsonl", store=tmp_path / "s"
        ).close()
        return manifest_of(tmp_path / "s")["suites"]["runs"][0]["pins_digest"]

    with monkeypatch.context() as patch:
        patch.setattr(storing, "PINS_DIGEST", recorded)
        assert pins_after_a_run() == recorded
    assert pins_after_a_run() == (storing.PINS_DIGEST if is_stale else recorded)


class LocalChannel:
    """A conda channel in a folder, with a lock file of its own."""

    def __init__(self, folder, monkeypatch):
        self._folder, self._monkeypatch, self._packages = folder, monkeypatch, {}
        (folder / "noarch").mkdir()
        monkeypatch.setenv("CQBENCH_HOME", str(folder / "home"))
        monkeypatch.setenv("CQBENCH_CONDA_CHANNEL", folder.as_uri())
        monkeypatch.setattr(locking, "LOCK_FILE", folder / "lock.toml")

    def release(self, name, version, build="0", depends=()):
        record = {"name": name, "version": version, "build": build, "depends": depends}
        record |= {"build_number": int(build), "subdir": "noarch"}
        file = f"{name}-{version}-{build}.tar.bz2"
        contents = {"index": record, "paths": {"paths": [], "paths_version": 1}}
        with tarfile.open(self._folder / "noarch" / file, "w:bz2") as archive:
            for stem, content in contents.items():
                member, data = tarfile.TarInfo(f"info/{stem}.json"), json.dumps(content).encode()
                member.size = len(data)
                archive.addfile(member, io.BytesIO(data))
        self._packages[file] = record
        (self._folder / "noarch/repodata.json").write_text(json.dumps({"packages": self._packages}))

    def lock(self, *upgraded):
        asyncio.run(locking.refresh([TOOL], upgraded))
        table = tomllib.loads(locking.LOCK_FILE.read_text())[TOOL.name]
        self._monkeypatch.setitem(read_lock(), TOOL.name, Locked(**table))
        return TOOL.conda_pins


@pytest.fixture
def channel(tmp_path, monkeypatch):
    made = LocalChannel(tmp_path, monkeypatch)
    made.release("library", "1")
    made.release("tool", "1", depends=["library"])
    assert made.lock() == ["library=1=0", "tool=1=0"]
    return made


def installed(environment):
    return sorted(file.stem for file in ensure(environment).prefix.glob("conda-meta/*.json"))


def test_a_release_changes_nothing_until_an_upgrade(channel):
    channel.release("library", "2")
    channel.release("tool", "1", "1", depends=["library"])
    assert installed(TOOL) == ["library-1-0", "tool-1-0"]
    assert channel.lock() == ["library=1=0", "tool=1=0"]
    assert channel.lock("tool") == ["library=2=0", "tool=1=1"]
    assert installed(TOOL) == ["library-2-0", "tool-1-1"]
    with pytest.raises(InputError, match="There are: tool"):
        channel.lock("tol")


def test_another_top_pin_installs_with_the_locked_dependencies(channel):
    channel.release("library", "2")
    channel.release("tool", "2", depends=["library"])
    other = Environment("tool", ("tool=2",))
    assert installed(other) == ["library-1-0", "tool-2-0"]
    verify(other)


def test_an_upgrade_takes_builds_that_run_on_old_and_plain_machines(channel):
    for version, needed in enumerate(["__glibc >=2.28", "__archspec 1 x86_64_v2", "__cuda"], 2):
        channel.release("library", str(version), depends=[needed])
    assert channel.lock("tool") == ["library=1=0", "tool=1=0"]


def test_another_build_is_found_out(channel):
    record = ensure(TOOL).prefix / "conda-meta/library-1-0.json"
    verify(TOOL)
    record.rename(record.with_name("library-1-01.json"))
    with pytest.raises(ToolError, match=r"does not hold library 1 0\."):
        verify(TOOL)


def test_a_build_that_the_channel_lacks_is_named(channel, monkeypatch):
    monkeypatch.setitem(read_lock(), "tool", Locked(["tool=1"], ["library=1=7", "tool=1=0"]))
    with pytest.raises(ToolError, match="does not have library=1=7"):
        ensure(TOOL)
